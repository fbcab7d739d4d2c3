/* Compares the inputs and outputs of a resource of a Lua type, value by value. A secret is compared by its
 * digest, and a value at an ignored path is never a change. */
#include "core/providers/lua/changes.h"
#include "core/model/diff/path.h"
#include "core/support/value.h"
#include <string.h>

struct walk {
  const struct az_seal *seal;
  const json_t *ignored, *replace_on, *outputs, *shared;
  bool importing, failed;
  json_t *changes;
};

static bool is_hidden(const json_t *value) {
  return az_mark_of(value) == AZ_SECRET || az_mark_of(value) == AZ_DIGEST;
}

/* Making a value secret, or plain, does not change it. */
static bool same(struct walk *walk, const json_t *a, const json_t *b) {
  if (!a || !b) return a == b;
  if (is_hidden(a) || is_hidden(b)) {
    char first[AZ_DIGEST_SIZE + 1] = "", second[AZ_DIGEST_SIZE + 1] = "";
    if (!az_seal_digest(walk->seal, a, first) || !az_seal_digest(walk->seal, b, second)) return false;
    return strcmp(first, second) == 0;
  }

  if (json_is_array(a) && json_is_array(b)) {
    AZ_EACH_ITEM (a, item)
      if (!same(walk, item, json_array_get(b, item_index))) return false;
    return json_array_size(a) == json_array_size(b);
  }
  if (az_is_object(a) && az_is_object(b)) {
    AZ_EACH_MEMBER (a, key, member)
      if (!same(walk, member, json_object_get(b, key))) return false;
    return json_object_size(a) == json_object_size(b);
  }
  return az_json_equal(a, b);
}

static const json_t *member_of(const json_t *value, const char *key) {
  return az_is_object(value) ? json_object_get(value, key) : NULL;
}

static struct az_sides sides_at(const struct az_sides *sides, const char *key) {
  return (struct az_sides){member_of(sides->applied, key), member_of(sides->declared, key),
                           member_of(sides->baseline, key), member_of(sides->live, key)};
}

/* What a value is held against: an input, an output, or an output in which others have items too. */
enum side { INPUT, OUTPUT, SHARED };

static bool covers(struct walk *walk, const json_t *have, const json_t *wanted, enum side side);

/* Each search goes on from the last match, so lists in the same order take one pass. */
static bool covers_items(struct walk *walk, const json_t *have, const json_t *wanted, enum side side) {
  size_t size = json_array_size(have), at = 0;
  AZ_EACH_ITEM (wanted, item) {
    size_t tried = 0;
    for (; tried < size && !covers(walk, json_array_get(have, at), item, side); tried++) at = (at + 1) % size;
    if (tried == size) return false;
  }
  return side == SHARED || size == json_array_size(wanted);
}

static bool is_guid(const json_t *value) {
  enum { GUID_SIZE = 36 };
  return json_string_length(value) == GUID_SIZE &&
         strspn(json_string_value(value), "0123456789abcdefABCDEF-") == GUID_SIZE;
}

/* An output leaves out what is null, false or empty, and the items of a shared list what is write-only. */
static bool covers(struct walk *walk, const json_t *have, const json_t *wanted, enum side side) {
  if (is_hidden(have) || is_hidden(wanted)) return same(walk, have, wanted);
  if (side == INPUT && (!have || !wanted)) return have == wanted;
  if (json_is_array(wanted)) return covers_items(walk, have, wanted, side);
  if (az_is_object(wanted)) {
    AZ_EACH_MEMBER (wanted, key, member) {
      if (side == SHARED && !member_of(have, key)) continue;
      if (!covers(walk, member_of(have, key), member, side)) return false;
    }
    return true;
  }

  if (!have || json_is_null(have)) {
    bool is_empty = json_is_false(wanted) || (json_is_string(wanted) && json_string_length(wanted) == 0);
    return !wanted || json_is_null(wanted) || (side != INPUT && is_empty);
  }
  return is_guid(wanted) ? az_text_same(json_string_value(have), json_string_value(wanted))
                         : az_json_equal(have, wanted);
}

bool az_lua_covers(const json_t *live, const json_t *wanted) {
  return covers(&(struct walk){0}, live, wanted, OUTPUT);
}

static void note(struct walk *walk, const struct az_trail *trail, const json_t *before, const json_t *after,
                 bool drift) {
  AZ_AUTO_BUF path = {0};
  json_auto_t *pattern = az_trail_pattern(trail);
  json_auto_t *shown = before ? az_secrets_mirror(before, after) : NULL;
  if (!az_trail_text(trail, &path) || !pattern || (before && !shown)) {
    walk->failed = true;
    return;
  }

  bool replaces = az_trail_relation(trail, walk->replace_on) != AZ_APART;
  json_t *change =
      json_pack("{s:s, s:O, s:O*, s:O*, s:b, s:s*}", "path", path.data, "pattern", pattern, "before", shown,
                "after", after, "drift", drift, "replaces", replaces ? "cannot be changed in place" : NULL);
  walk->failed |= json_array_append_new(walk->changes, change) != 0;
}

static bool lies_in_an_output(const struct walk *walk, const struct az_trail *trail) {
  while (trail->outer) trail = trail->outer;
  return json_object_get(walk->outputs, trail->key);
}

/* Declaring a value that the resource has already is no change. */
static void compare_loosely(struct walk *walk, const struct az_trail *trail, const struct az_sides *sides) {
  const json_t *applied = sides->applied, *declared = sides->declared, *live = sides->live;
  bool is_shared = !trail->outer && az_json_lists(walk->shared, trail->key);
  bool holds = covers(walk, live, declared, is_shared ? SHARED : OUTPUT);
  if (!applied) {
    if (!holds) note(walk, trail, live, declared, false);
  } else if (!covers(walk, applied, declared, INPUT) || !covers(walk, declared, applied, INPUT)) {
    /* An edit of a shared list also changes whose its items are. */
    bool is_made_already = holds && !is_shared && !covers(walk, live, applied, OUTPUT);
    if (!is_made_already) note(walk, trail, applied, declared, false);
  } else if (!holds && !same(walk, sides->baseline, live)) {
    note(walk, trail, live, declared, true);
  }
}

static void compare_leaf(struct walk *walk, const struct az_trail *trail, const struct az_sides *sides) {
  const json_t *declared = sides->declared, *live = sides->live;
  if (az_value_holds(declared, AZ_UNKNOWN)) {
    bool is_new_input = !walk->importing && !sides->applied;
    if (is_new_input || !az_unknowns_presumed(declared))
      note(walk, trail, walk->importing ? live : sides->applied, declared, false);
  } else if (walk->shared) {
    compare_loosely(walk, trail, sides);
  } else if (walk->importing) {
    /* An input with no output of its name is taken on trust, and so is a secret that an output leaves out. */
    bool is_missing = !live && lies_in_an_output(walk, trail) && !az_value_holds(declared, AZ_SECRET);
    if (is_missing || (live && !same(walk, live, declared))) note(walk, trail, live, declared, false);
  } else if (!same(walk, sides->applied, declared)) {
    note(walk, trail, sides->applied, declared, false);
  } else if (!same(walk, sides->baseline, live) && !same(walk, declared, live)) {
    note(walk, trail, live, declared, true);
  }
}

static void compare(struct walk *walk, const struct az_trail *trail, const struct az_sides *sides);

static void compare_member(struct walk *walk, const struct az_trail *outer, const struct az_sides *sides,
                           const char *key) {
  struct az_sides inner = sides_at(sides, key);
  compare(walk, &(struct az_trail){.outer = outer, .key = key}, &inner);
}

static void compare(struct walk *walk, const struct az_trail *trail, const struct az_sides *sides) {
  if (trail && az_trail_relation(trail, walk->ignored) >= AZ_BELOW) return;

  bool is_open = az_is_object(sides->declared) && (walk->importing || az_is_object(sides->applied));
  if (trail && (!is_open || is_hidden(sides->baseline) || is_hidden(sides->live))) {
    compare_leaf(walk, trail, sides);
    return;
  }

  AZ_EACH_MEMBER (sides->declared, key, member) compare_member(walk, trail, sides, key);
  AZ_EACH_MEMBER (sides->applied, key, member)
    if (!json_object_get(sides->declared, key)) compare_member(walk, trail, sides, key);
}

json_t *az_lua_changes(const struct az_lua_type *type, const struct az_seal *seal,
                       const struct az_sides *sides, const json_t *ignored, const json_t *replace_on) {
  json_auto_t *changes = json_array();
  struct walk walk = {seal,         ignored,         replace_on, sides->live,
                      type->shared, !sides->applied, !changes,   changes};
  compare(&walk, NULL, sides);
  return walk.failed ? NULL : json_incref(changes);
}

static bool has_item(struct walk *walk, const json_t *list, const json_t *wanted, enum side side) {
  AZ_EACH_ITEM (list, item)
    if (covers(walk, item, wanted, side)) return true;
  return false;
}

/* Several attempts may have left the same thing. */
static void note_removal(struct walk *walk, const struct az_trail *trail, const json_t *value) {
  size_t last = json_array_size(walk->changes);
  note(walk, trail, value, NULL, false);
  for (size_t i = 0; i < last; i++)
    if (az_json_equal(json_array_get(walk->changes, i), json_array_get(walk->changes, last)))
      json_array_remove(walk->changes, last);
}

static void find_remaining_items(struct walk *walk, const struct az_trail *trail,
                                 const struct az_sides *sides, const json_t *attempt) {
  json_auto_t *items = json_array();
  AZ_EACH_ITEM (attempt, item) {
    if (has_item(walk, sides->declared, item, INPUT) || has_item(walk, sides->applied, item, INPUT)) continue;
    if (has_item(walk, sides->live, item, SHARED)) walk->failed |= json_array_append(items, item) != 0;
  }
  if (json_array_size(items) > 0) note_removal(walk, trail, items);
}

static void find_remains(struct walk *walk, const struct az_trail *outer, const struct az_sides *whole,
                         const json_t *attempt) {
  AZ_EACH_MEMBER (attempt, key, value) {
    struct az_trail trail = {.outer = outer, .key = key};
    struct az_sides sides = sides_at(whole, key);
    if (az_trail_relation(&trail, walk->ignored) >= AZ_BELOW) continue;

    bool is_untold = !sides.declared && !sides.applied;
    if (!outer && az_json_lists(walk->shared, key))
      find_remaining_items(walk, &trail, &sides, value);
    else if (az_is_object(value) && (is_untold || az_is_object(sides.declared)))
      find_remains(walk, &trail, &sides, value);
    else if (is_untold && (same(walk, sides.live, value) || !covers(walk, NULL, sides.live, OUTPUT)))
      note_removal(walk, &trail, value);
  }
}

bool az_lua_add_remains(const struct az_lua_type *type, const struct az_seal *seal,
                        const struct az_sides *sides, const json_t *attempt, const json_t *ignored,
                        json_t *changes) {
  struct walk walk = {.seal = seal, .ignored = ignored, .shared = type->shared, .changes = changes};
  find_remains(&walk, NULL, sides, attempt);
  return !walk.failed;
}

static void find_undeclared(struct walk *walk, const struct az_trail *outer, const struct az_sides *whole,
                            const char *key) {
  struct az_trail trail = {.outer = outer, .key = key};
  struct az_sides sides = sides_at(whole, key);
  bool is_declared =
      (sides.declared && !az_is_object(sides.declared)) || (sides.applied && !az_is_object(sides.applied));
  if (is_declared || az_trail_relation(&trail, walk->ignored) >= AZ_BELOW) return;

  if (!az_is_object(sides.baseline) && !az_is_object(sides.live)) {
    if (!covers(walk, sides.live, sides.baseline, OUTPUT) ||
        !covers(walk, sides.baseline, sides.live, OUTPUT))
      note(walk, &trail, sides.baseline, sides.live, true);
    return;
  }
  AZ_EACH_MEMBER (az_is_object(sides.live) ? sides.live : NULL, name, member)
    find_undeclared(walk, &trail, &sides, name);
  AZ_EACH_MEMBER (az_is_object(sides.baseline) ? sides.baseline : NULL, name, member)
    if (!member_of(sides.live, name)) find_undeclared(walk, &trail, &sides, name);
}

json_t *az_lua_undeclared(const struct az_lua_type *type, const struct az_seal *seal,
                          const struct az_sides *sides, const json_t *ignored) {
  json_auto_t *changes = json_array();
  struct walk walk = {.seal = seal, .ignored = ignored, .failed = !changes, .changes = changes};
  AZ_EACH_ITEM (sides->baseline ? type->settings : NULL, name)
    find_undeclared(&walk, NULL, sides, json_string_value(name));
  return walk.failed ? NULL : json_incref(changes);
}
