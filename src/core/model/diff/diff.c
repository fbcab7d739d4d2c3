#include "core/model/diff/diff.h"
#include "core/model/diff/fixed.h"
#include "core/model/diff/likeness.h"
#include "core/model/diff/path.h"
#include "core/support/text.h"
#include "core/support/value.h"

struct differ {
  const struct az_diff_options *options;
  struct az_comparer comparer;
  json_t *changes;
  const struct az_rules *rules;
  struct az_pattern_set *ignored, *ordered, *replace_on;
};

/* What the walk knows about a place, besides its values. */
struct spot {
  const struct az_trail *trail;
  const struct az_schema *schema; /* NULL where the types say nothing */
  const char *key;                /* of the nearest member */
  bool write_only;
  bool in_applied_list; /* it is a list that was declared before, or an item of one */
};

static void compare(struct differ *d, struct spot spot, struct az_sides sides);

struct az_side_finders az_side_finders_of(const struct az_sides *sides) {
  return (struct az_side_finders){{.within = sides->applied},
                                  {.within = sides->declared},
                                  {.within = sides->baseline},
                                  {.within = sides->live}};
}

void az_side_finders_free(struct az_side_finders *finders) {
  az_finder_free(&finders->applied);
  az_finder_free(&finders->declared);
  az_finder_free(&finders->baseline);
  az_finder_free(&finders->live);
}

static bool is_top(const struct spot *spot, const char *key) {
  return spot->trail && !spot->trail->outer && az_text_same(spot->trail->key, key);
}

static bool reaches(const struct spot *spot, const json_t *patterns) {
  return az_trail_relation(spot->trail, patterns) >= AZ_BELOW;
}

static bool is_ignored(const struct differ *d, const struct spot *spot) {
  return az_pattern_set_relation(d->ignored, spot->trail) >= AZ_BELOW;
}

static bool is_marked_ordered(const struct differ *d, const struct spot *spot) {
  return az_pattern_set_relation(d->ordered, spot->trail) == AZ_AT ||
         az_trail_relation(spot->trail, d->rules->ordered.patterns) == AZ_AT;
}

/* Whether the user's reordering is an edit. In free-form JSON, such as a template, nothing says it is not. */
static bool is_sequence(const struct differ *d, const struct spot *spot) {
  static const char *const sequences[] = {"args", "arguments", "command", "commands", "dnsServers", NULL};
  bool free_form = d->options->type->schema_version && spot->schema && spot->schema->kind == AZ_SCHEMA_ANY;
  return free_form || az_text_among(spot->key, sequences) || is_marked_ordered(d, spot);
}

static bool differ_in_case(const json_t *a, const json_t *b) {
  return az_text_same(json_string_value(a), json_string_value(b));
}

static const char *why_replaced(const struct differ *d, const struct spot *spot,
                                const struct az_sides *sides) {
  if (az_value_holds(sides->declared, AZ_UNKNOWN)) return NULL;
  if (az_pattern_set_relation(d->replace_on, spot->trail) != AZ_APART) return "is listed in replaceOnChanges";
  if (differ_in_case(sides->applied, sides->declared)) return NULL;

  bool was_declared = !az_is_absent(sides->applied) || spot->in_applied_list,
       is_shown = !az_is_absent(sides->live);
  if (is_top(spot, "location") && !az_is_absent(sides->declared) && (was_declared || is_shown))
    return "cannot be changed after creation";
  return az_fixed_refusal(d->rules, spot->trail, sides, was_declared || (is_shown && d->options->importing));
}

static void report(struct differ *d, const struct spot *spot, const struct az_sides *sides, bool edited,
                   bool drift) {
  const json_t *before = drift || az_is_absent(sides->applied) ? sides->live : sides->applied;
  const json_t *after = sides->declared;
  AZ_AUTO_BUF path = {0};
  bool ok = az_trail_text(spot->trail, &path);
  /* A value that takes a secret's place, or had it, is not shown either. */
  json_auto_t *shown = az_secrets_mirror(az_is_absent(before) ? NULL : before, after);
  json_t *change =
      json_pack("{s:s, s:o, s:O*, s:O*, s:b, s:s*}", "path", az_buf_text(&path), "pattern",
                az_trail_pattern(spot->trail), "before", shown, "after", az_is_absent(after) ? NULL : after,
                "drift", drift, "replaces", edited ? why_replaced(d, spot, sides) : NULL);
  ok = json_array_append_new(d->changes, change) == 0 && ok && (shown || az_is_absent(before));
  d->comparer.failed |=
      !ok || (edited && why_replaced(d, spot, sides) && !json_object_get(change, "replaces"));
}

/* Tags and the members of a collection are shown by every API version. */
static bool is_always_shown(const struct differ *d, const struct spot *spot) {
  const struct az_trail *outer = spot->trail ? spot->trail->outer : NULL;
  AZ_EACH_COLLECTION (d->rules, collection)
    if (az_trail_relation_to(spot->trail, collection->pattern) == AZ_AT ||
        az_trail_relation_to(outer, collection->pattern) == AZ_AT)
      return true;
  return is_top(spot, "tags") || is_top(&(struct spot){.trail = outer}, "tags");
}

static bool has_drifted(struct differ *d, const struct spot *spot, const struct az_sides *sides) {
  bool is_one_sided = az_is_absent(sides->baseline) || az_is_absent(sides->live);
  if (d->options->other_version && is_one_sided && !is_always_shown(d, spot)) return false;
  return !az_alike(&d->comparer, sides->baseline, sides->live, spot->key, is_marked_ordered(d, spot));
}

static bool is_default(struct differ *d, const struct spot *spot, const json_t *declared) {
  AZ_AUTO_BUF path = {0};
  d->comparer.failed |= !az_trail_text(spot->trail, &path);
  return az_json_equal(az_json_member(d->rules->defaults, az_buf_text(&path)), declared);
}

/* Whether Azure's answer may lack this value although the resource has it. */
static bool may_go_unshown(struct differ *d, const struct spot *spot, const json_t *declared) {
  bool is_tag = spot->trail && is_top(&(struct spot){.trail = spot->trail->outer}, "tags");
  return spot->write_only || reaches(spot, d->rules->withheld.patterns) ||
         (az_mark_of(declared) == AZ_SECRET && !is_tag) || is_default(d, spot, declared);
}

static void compare_whole(struct differ *d, const struct spot *spot, const struct az_sides *sides) {
  if (az_value_holds(sides->declared, AZ_UNKNOWN)) {
    bool presumed = az_unknowns_presumed(sides->declared) && !az_is_absent(sides->applied);
    if (!presumed) report(d, spot, sides, true, false);
    return;
  }
  if (d->options->importing && az_is_absent(sides->live) && may_go_unshown(d, spot, sides->declared)) return;
  bool in_order = is_sequence(d, spot) || az_mark_of(sides->declared) == AZ_SECRET;
  if (az_alike(&d->comparer, sides->declared, sides->live, spot->key, in_order)) return;
  bool edited = !az_alike(&d->comparer, sides->applied, sides->declared, spot->key, in_order);
  bool drift = has_drifted(d, spot, sides);
  if (edited || drift) {
    report(d, spot, sides, edited, drift);
    return;
  }

  if (!d->options->unconfirmed) return;

  /* What no answer shows came with the create, unless that only got as far as recovering a deleted one. */
  bool is_hidden = az_is_absent(sides->live) && may_go_unshown(d, spot, sides->declared);
  if (!is_hidden || (d->rules->soft_delete.given && az_mark_of(sides->declared) == AZ_SECRET))
    report(d, spot, &(struct az_sides){.declared = sides->declared, .live = sides->live}, false, false);
}

static struct spot member_spot(const struct spot *outer, const struct az_trail *trail, const json_t *object,
                               bool *out_named) {
  struct spot spot = {trail, NULL, trail->key, outer->write_only, false};
  const struct az_schema *schema = outer->schema;
  const struct az_property *property = NULL;
  if (schema && (schema->kind == AZ_SCHEMA_OBJECT || schema->kind == AZ_SCHEMA_VARIANTS)) {
    const struct az_schema *variant =
        schema->kind == AZ_SCHEMA_VARIANTS ? az_schema_variant(schema, object) : NULL;
    property = variant ? az_schema_property(variant, trail->key) : NULL;
    if (!property) property = az_schema_property(schema, trail->key);
    spot.schema = property ? property->schema : schema->item;
  } else if (schema && schema->kind == AZ_SCHEMA_ANY) {
    spot.schema = schema;
  }
  spot.write_only |= property && (property->flags & AZ_WRITE_ONLY);
  *out_named = property || is_top(outer, "tags") || az_text_starts(trail->key, "/subscriptions/");
  return spot;
}

static json_t *member_in(struct az_finder *finder, const char *key, bool ignores_case) {
  return ignores_case ? az_finder_member(finder, key) : json_object_get(finder->within, key);
}

static void compare_member(struct differ *d, const struct spot *outer, struct az_side_finders *in,
                           const char *key, bool only_if_removed) {
  struct az_trail trail = {outer->trail, key, 0};
  const json_t *object = in->declared.within ? in->declared.within : in->applied.within;
  bool ignores_case; /* the keys of a user's own map do not */
  struct spot spot = member_spot(outer, &trail, object, &ignores_case);
  ignores_case |= az_fixed_keys(d->rules, outer->trail);

  struct az_sides inner = {.declared = member_in(&in->declared, key, ignores_case)};
  if (only_if_removed && inner.declared) return;
  inner.applied = member_in(&in->applied, key, ignores_case);
  inner.baseline = az_finder_member(&in->baseline, key);
  inner.live = member_in(&in->live, key, ignores_case || inner.applied || d->options->importing);
  compare(d, spot, inner);
}

static void compare_objects(struct differ *d, const struct spot *spot, const struct az_sides *sides) {
  AZ_AUTO_SIDE_FINDERS finders = az_side_finders_of(sides);
  AZ_EACH_MEMBER (sides->declared, key, member) compare_member(d, spot, &finders, key, false);
  AZ_EACH_MEMBER (sides->applied, key, member) compare_member(d, spot, &finders, key, true);
}

/* The field that identifies a member, if this list is one that others may add to. */
static const char *collection_key(const struct differ *d, const struct spot *spot) {
  AZ_EACH_COLLECTION (d->rules, collection)
    if (az_trail_relation_to(spot->trail, collection->pattern) == AZ_AT) return collection->key;
  return NULL;
}

/* How the four lists line up. */
struct lists {
  struct az_pairing declared_applied, declared_baseline, baseline_live, declared_live;
};

static void lists_free(struct lists *lists) {
  az_pairing_free(&lists->declared_applied);
  az_pairing_free(&lists->declared_baseline);
  az_pairing_free(&lists->baseline_live);
  az_pairing_free(&lists->declared_live);
}

/* For each item of the baseline, the declared item that it answers; null for one that Azure added. */
static json_t *guides_for(const struct az_sides *sides, const struct az_pairing *declared_baseline) {
  json_auto_t *guides = json_array();
  AZ_EACH_ITEM (sides->baseline, item)
    if (json_array_append(guides, json_null()) != 0) return NULL;
  AZ_EACH_ITEM (sides->declared, item) json_array_set(guides, declared_baseline->partner[item_index], item);
  return json_incref(guides);
}

static bool line_up(struct differ *d, const struct az_sides *sides, const char *key, struct lists *out) {
  struct az_comparer *comparer = &d->comparer;
  /* Azure may have respelt the names in a list that nobody has edited since. */
  bool respelt = !key && az_alike(comparer, sides->applied, sides->declared, NULL, false);
  struct az_pairing_rules answers = {.key = key, .by_own_fields = true, .despite_identity = respelt};
  if (!az_pair(comparer, sides->declared, sides->applied, &(struct az_pairing_rules){.key = key},
               &out->declared_applied) ||
      !az_pair(comparer, sides->declared, sides->baseline, &answers, &out->declared_baseline))
    return false;
  answers.despite_identity = false;
  json_auto_t *guides = guides_for(sides, &out->declared_baseline);
  comparer->failed |= !guides;
  return az_pair(comparer, sides->declared, sides->live, &answers, &out->declared_live) &&
         az_pair(comparer, sides->baseline, sides->live,
                 &(struct az_pairing_rules){.key = key, .guides = guides}, &out->baseline_live);
}

static bool is_shuffled(const struct az_pairing *pairing, const json_t *first) {
  size_t next = 0;
  AZ_EACH_ITEM (first, item) {
    if (pairing->partner[item_index] == AZ_UNPAIRED) continue;
    if (pairing->partner[item_index] < next) return true;
    next = pairing->partner[item_index] + 1;
  }
  return false;
}

static struct az_trail item_trail(const struct spot *list, const char *key, const json_t *item,
                                  size_t index) {
  struct az_trail trail = az_trail_item(list->trail, item, index);
  if (key && az_json_text(item, key)) trail.key = az_json_text(item, key);
  return trail;
}

static struct spot item_spot(const struct spot *list, const struct az_trail *trail) {
  const struct az_schema *schema = list->schema;
  if (schema && schema->kind != AZ_SCHEMA_ANY) schema = schema->item;
  return (struct spot){trail, schema, list->key, list->write_only, list->in_applied_list};
}

static void compare_declared_items(struct differ *d, const struct spot *list, const struct az_sides *sides,
                                   const char *key, struct lists *lists) {
  AZ_EACH_ITEM (sides->declared, item) {
    const json_t *applied = json_array_get(sides->applied, lists->declared_applied.partner[item_index]);
    size_t baseline = lists->declared_baseline.partner[item_index],
           live = lists->declared_live.partner[item_index];
    /* An item that Azure answered is followed through that answer; a new one is sought directly. */
    if (applied && baseline != AZ_UNPAIRED)
      live = lists->baseline_live.partner[baseline];
    else if (live != AZ_UNPAIRED)
      lists->baseline_live.taken[live] = true;
    const json_t *now = json_array_get(sides->live, live);
    struct az_trail trail = item_trail(list, key, item, item_index);
    compare(d, item_spot(list, &trail),
            (struct az_sides){applied, item, applied ? json_array_get(sides->baseline, baseline) : now, now});
  }
}

/* Reports the items of `items` that are not `taken`: the write removes them. If no baseline has shown what
 * Azure adds to our list, they are `unjudged`, and the rules tell. */
static void report_left_out(struct differ *d, const struct spot *list, const char *key, const json_t *items,
                            const bool *taken, bool drift, bool unjudged) {
  AZ_EACH_ITEM (items, item) {
    struct az_trail trail = item_trail(list, key, item, item_index);
    struct spot spot = item_spot(list, &trail);
    if (!taken[item_index] && !is_ignored(d, &spot) &&
        !(unjudged && az_is_appended(d->rules, list->trail, item)))
      report(d, &spot, &(struct az_sides){.applied = item, .live = item}, !drift, drift);
  }
}

static void compare_lists(struct differ *d, const struct spot *spot, const struct az_sides *sides) {
  const char *key = collection_key(d, spot);
  __attribute__((cleanup(lists_free))) struct lists lists = {0};
  if (!line_up(d, sides, key, &lists)) return;
  bool reordered = is_sequence(d, spot) && is_shuffled(&lists.declared_applied, sides->declared);
  if (reordered || (is_marked_ordered(d, spot) && is_shuffled(&lists.baseline_live, sides->baseline))) {
    compare_whole(d, spot, sides);
    return;
  }
  compare_declared_items(d, spot, sides, key, &lists);
  report_left_out(d, spot, key, sides->applied, lists.declared_applied.taken, false, false);
  if (key || (d->options->other_version && !sides->baseline)) return;
  /* The list is ours as a whole, so the write would also remove what others have put in it, or what it had
   * before a delete if our create got only as far as recovering it. */
  if (az_is_absent(sides->applied) || (d->options->unconfirmed && d->rules->soft_delete.given))
    report_left_out(d, spot, key, sides->live, lists.declared_live.taken, false, true);
  else
    report_left_out(d, spot, key, sides->live, lists.baseline_live.taken, true, !sides->baseline);
}

static bool is_empty(const json_t *value) {
  return json_is_array(value) ? json_array_size(value) == 0
                              : az_is_object(value) && json_object_size(value) == 0;
}

/* Whether each side is absent or a plain value of that type, so that the walk can go into it. */
static bool all_are(const struct az_sides *sides, json_type type) {
  const json_t *values[] = {sides->applied, sides->declared, sides->baseline, sides->live};
  for (size_t i = 0; i < sizeof values / sizeof *values; i++)
    if (values[i] && (json_typeof(values[i]) != type || az_mark_of(values[i]))) return false;
  return true;
}

/* Saying nothing and saying "none" are the same to Azure, but for a block that is there to be present. */
static bool says_nothing(const struct spot *spot, const json_t *value) {
  return !value ||
         (is_empty(value) && (json_is_array(value) || is_top(spot, "tags") || is_top(spot, "properties")));
}

static void compare_removed(struct differ *d, const struct spot *spot, const struct az_sides *sides) {
  if (says_nothing(spot, sides->applied) || (sides->baseline && !sides->live)) return;
  bool is_fixed_key = spot->trail && az_fixed_keys(d->rules, spot->trail->outer);
  if (all_are(sides, JSON_OBJECT) && !is_empty(sides->applied) && !is_fixed_key)
    compare_objects(d, spot, sides);
  else
    report(d, spot, sides, true, false);
}

static bool is_at_rest(const struct az_diff_options *options, const struct az_sides *sides) {
  if (options->unconfirmed) return false;
  return az_json_equal(sides->applied, sides->declared) && az_json_equal(sides->baseline, sides->live);
}

/* An update sends an ignored value as it was applied, if no answer has ever shown it. */
static bool is_sent_again(const struct differ *d, const struct az_sides *sides) {
  return d->options->unconfirmed && !sides->live && sides->applied &&
         !az_value_holds(sides->applied, AZ_DIGEST);
}

static void compare(struct differ *d, struct spot spot, struct az_sides sides) {
  const json_t **values[] = {&sides.applied, &sides.declared, &sides.baseline, &sides.live};
  for (size_t i = 0; i < sizeof values / sizeof *values; i++)
    if (json_is_null(*values[i])) *values[i] = NULL;
  if (az_mark_of(az_value_open(sides.declared)) == AZ_WITHHELD) return;
  if (is_ignored(d, &spot)) {
    if (!is_sent_again(d, &sides)) return;
    sides.declared = sides.applied;
  }
  if (spot.schema && spot.schema->kind == AZ_SCHEMA_ENUM) {
    if (differ_in_case(sides.live, sides.declared)) return;
    if (differ_in_case(sides.applied, sides.declared)) sides.applied = sides.declared;
    if (differ_in_case(sides.baseline, sides.live)) sides.baseline = sides.live;
  }
  if (is_at_rest(d->options, &sides) || az_only_implied(d->rules, spot.trail, &sides)) return;
  spot.in_applied_list |= json_is_array(sides.applied);
  if (!sides.declared) {
    compare_removed(d, &spot, &sides);
    return;
  }
  if (!sides.applied && !sides.live && says_nothing(&spot, sides.declared)) return;
  /* A list item, or an empty block, that has come or gone is one change. */
  bool unit = !sides.live && (spot.trail && (spot.trail->position || is_empty(sides.declared)));
  bool whole = unit && (!sides.applied || sides.baseline) && !says_nothing(&spot, sides.declared);
  if (!whole && all_are(&sides, JSON_OBJECT))
    compare_objects(d, &spot, &sides);
  else if (!whole && all_are(&sides, JSON_ARRAY))
    compare_lists(d, &spot, &sides);
  else
    compare_whole(d, &spot, &sides);
}

json_t *az_diff(const struct az_diff_options *options, const struct az_sides *sides) {
  if (is_at_rest(options, sides)) return json_array();
  json_auto_t *changes = json_array();
  if (!changes) return NULL;

  AZ_AUTO_PATTERN_SET ignored = {.patterns = options->ignored};
  AZ_AUTO_PATTERN_SET ordered = {.patterns = options->ordered};
  AZ_AUTO_PATTERN_SET replace_on = {.patterns = options->replace_on};
  struct differ d = {options,    {.seal = options->seal}, changes, options->type->rules, &ignored, &ordered,
                     &replace_on};
  compare(&d, (struct spot){.schema = options->type->body}, *sides);
  return d.comparer.failed ? NULL : json_incref(changes);
}

json_t *az_diff_ineffective(const struct az_seal *seal, const json_t *changes, const json_t *answer) {
  struct az_comparer comparer = {.seal = seal};
  json_auto_t *ineffective = json_array();
  AZ_AUTO_PATHFINDER in_answer = {.root = answer};
  AZ_EACH_ITEM (changes, change) {
    const json_t *before = json_object_get(change, "before");
    const json_t *now = before ? az_pathfinder_find(&in_answer, json_object_get(change, "pattern")) : NULL;
    bool kept = before && az_alike(&comparer, before, now, NULL, true);
    if (kept && json_array_append(ineffective, change) != 0) return NULL;
  }
  return comparer.failed || in_answer.failed ? NULL : json_incref(ineffective);
}
