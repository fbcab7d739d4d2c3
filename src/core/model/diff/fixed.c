#include "core/model/diff/fixed.h"
#include "core/model/diff/likeness.h"
#include "core/model/diff/rewrite.h"
#include "core/support/text.h"
#include "core/support/value.h"

static bool is_less(const json_t *a, const json_t *b) {
  return json_is_number(a) && json_is_number(b) && json_number_value(a) < json_number_value(b);
}

/* Whether both are the start of one day, with or without a time of zeros. */
static bool are_one_day(const json_t *a, const json_t *b) {
  enum { DAY_SIZE = sizeof "2027-01-01" - 1 };
  const char *texts[] = {json_string_value(a), json_string_value(b)};
  for (size_t i = 0; i < 2; i++) {
    if (!texts[i] || strspn(texts[i], "0123456789-") != DAY_SIZE) return false;
    const char *time = texts[i] + DAY_SIZE;
    if (time[strspn(time, "T0:.Z+")]) return false;
  }
  return strncmp(texts[0], texts[1], DAY_SIZE) == 0;
}

bool az_fixed_keys(const struct az_rules *rules, const struct az_trail *trail) {
  return trail && az_trail_relation(trail, rules->add_only.patterns) == AZ_AT;
}

const char *az_fixed_refusal(const struct az_rules *rules, const struct az_trail *trail,
                             const struct az_sides *sides, bool had_value) {
  if (!had_value || !trail || are_one_day(sides->declared, sides->live)) return NULL;
  if (az_is_absent(sides->declared)) {
    /* Elsewhere we only stop owning the value, and Azure keeps it. */
    bool loses_key = az_fixed_keys(rules, trail->outer) && !az_is_absent(sides->live);
    return loses_key ? "cannot be removed once it has been added" : NULL;
  }

  if (az_trail_relation(trail, rules->create_only.patterns) >= AZ_BELOW)
    return "cannot be changed after creation";
  /* A value that Azure or someone else has raised further is no reason to start afresh. */
  bool shrinks = is_less(sides->declared, sides->live) &&
                 (az_is_absent(sides->applied) || is_less(sides->declared, sides->applied));
  return shrinks && az_trail_relation(trail, rules->grow_only.patterns) == AZ_AT ? "can only grow" : NULL;
}

/* Whether the trail spells the first `size` bytes of a dotted path. */
static bool spells(const struct az_trail *trail, const char *path, size_t size) {
  if (!trail || trail->position) return false;
  size_t start = size;
  while (start > 0 && path[start - 1] != '.') start--;
  if (strlen(trail->key) != size - start || !az_text_same_start(trail->key, path + start, size - start))
    return false;
  return start == 0 ? !trail->outer : spells(trail->outer, path, start - 1);
}

static bool is_absent_or(const json_t *value, const json_t *implied) {
  return az_is_absent(value) || az_json_equal(value, implied) ||
         az_text_same(json_string_value(value), json_string_value(implied));
}

bool az_only_implied(const struct az_rules *rules, const struct az_trail *trail,
                     const struct az_sides *sides) {
  if (!az_is_absent(sides->live)) return false;
  AZ_EACH_MEMBER (rules->implied, path, implied)
    if (spells(trail, path, strlen(path)))
      return is_absent_or(sides->declared, implied) && is_absent_or(sides->applied, implied) &&
             is_absent_or(sides->baseline, implied);
  return false;
}

bool az_is_appended(const struct az_rules *rules, const struct az_trail *trail, const json_t *item) {
  AZ_EACH_MEMBER (rules->appended, path, marks) {
    if (!spells(trail, path, strlen(path))) continue;
    AZ_EACH_MEMBER (marks, key, value)
      if (!az_json_equal(az_json_member(item, key), value)) return false;
    return true;
  }
  return false;
}

json_t *az_without_implied(const struct az_rules *rules, const json_t *body, const json_t *answer) {
  json_t *result = az_json_share(body);
  AZ_EACH_MEMBER (rules->implied, path, implied) {
    const json_t *given = az_json_at(result, path);
    if (!given || !is_absent_or(given, implied) || !az_is_absent(az_json_at(answer, path))) continue;
    json_auto_t *before = result;
    result = az_rewrite_without(before, path);
  }
  return result;
}

static bool covers(const struct az_paths *paths, const json_t *change) {
  AZ_EACH_ITEM (paths->patterns, pattern)
    if (az_pattern_covers(pattern, json_object_get(change, "pattern"))) return true;
  return false;
}

bool az_change_is_doubtful(const struct az_rules *rules, const json_t *change) {
  const json_t *after = json_object_get(change, "after");
  if (!after || az_value_holds(after, AZ_UNKNOWN) || are_one_day(after, json_object_get(change, "before")))
    return false;
  return covers(&rules->likely_create_only, change) || covers(&rules->create_only, change) ||
         (covers(&rules->grow_only, change) && is_less(after, json_object_get(change, "before")));
}

static bool holds_any(const char *text, const char *const phrases[]) {
  for (; *phrases; phrases++)
    if (strcasestr(text, *phrases)) return true;
  return false;
}

bool az_says_fixed(const struct az_error *refusal) {
  static const char *const CODES[] = {"CannotBeChanged",   "CannotBeModified",   "CannotBeUpdated",
                                      "CannotChange",      "ChangeNotAllowed",   "ImmutableProperty",
                                      "PropertyImmutable", "UpdateNotPermitted", NULL};
  static const char *const FOR_GOOD[] = {"cannot be changed",
                                         "can not be changed",
                                         "can't be changed",
                                         "can't be modified",
                                         "cannot be modified",
                                         "cannot be updated",
                                         "cannot change",
                                         "changing property",
                                         "is immutable",
                                         "are immutable",
                                         NULL};
  static const char *const FOR_NOW[] = {" while ",   " until ",  " when ", "in progress",
                                        "currently", "terminal", " state", " busy",
                                        "try again", " retry",   " lock",  NULL};
  bool says = holds_any(refusal->code, CODES) || holds_any(refusal->message, FOR_GOOD) ||
              (az_text_starts(refusal->code, "Changing") && strcasestr(refusal->code, "NotAllowed"));
  return says && !holds_any(refusal->message, FOR_NOW);
}
