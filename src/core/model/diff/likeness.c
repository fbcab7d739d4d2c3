#include "core/model/diff/likeness.h"
#include "core/support/finder.h"
#include "core/support/text.h"
#include "core/support/value.h"
#include <stdlib.h>
#include <string.h>

static bool looks_like_id(const char *text) {
  return az_text_starts(text, "/subscriptions/") || az_text_starts(text, "/providers/");
}

/* A role is known by its GUID. Azure takes its id under any scope or none, and answers with one of its own.
 */
static const char *without_role_scope(const char *id, const char *key) {
  static const char ROLES[] = "/providers/Microsoft.Authorization/roleDefinitions/";
  const char *role = az_text_same(key, "roleDefinitionId") ? strcasestr(id, ROLES) : NULL;
  return role ? role : id;
}

static bool texts_alike(const json_t *a, const json_t *b, const char *key) {
  static const char *const places[] = {"location", "locations", "locationName", NULL};
  const char *first = json_string_value(a), *second = json_string_value(b);
  if (json_equal(a, b)) return true;
  if (looks_like_id(first))
    return az_text_same(without_role_scope(first, key), without_role_scope(second, key));
  return az_text_among(key, places) && az_location_same(first, second);
}

static bool digests_alike(struct az_comparer *comparer, const json_t *a, const json_t *b) {
  char first[AZ_DIGEST_SIZE + 1], second[AZ_DIGEST_SIZE + 1];
  if (az_seal_digest(comparer->seal, a, first) && az_seal_digest(comparer->seal, b, second))
    return strcmp(first, second) == 0;
  comparer->failed = true;
  return false;
}

static const json_t *field(const json_t *item, const char *key) {
  return az_json_member(az_value_open(item), key);
}

static const char *identity_key(const json_t *item, const char *curated) {
  const char *keys[] = {curated, "name", "id"};
  for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
    const json_t *value = az_value_open(field(item, keys[i]));
    if (!az_is_absent(value) && az_mark_of(value) != AZ_UNKNOWN) return keys[i];
  }
  return NULL;
}

/* The search for one item of a list in another. */
struct match {
  struct az_comparer *comparer;
  const json_t *item, *list;
  const char *key;
  size_t refused; /* a place that has been tried already */
};

static bool is_alike_at(void *context, size_t place) {
  const struct match *match = context;
  if (place == match->refused) return false;
  return az_alike(match->comparer, match->item, json_array_get(match->list, place), match->key, false);
}

static bool lists_alike(struct az_comparer *comparer, const json_t *a, const json_t *b, const char *key,
                        bool in_order) {
  size_t size = json_array_size(a), start = 0;
  if (size != json_array_size(b)) return false;
  while (start < size &&
         az_alike(comparer, json_array_get(a, start), json_array_get(b, start), key, in_order))
    start++;
  if (start == size || in_order) return start == size;

  bool *taken = calloc(size, sizeof *taken);
  comparer->failed |= !taken;
  if (!taken) return false;
  memset(taken, true, start);

  AZ_AUTO_CANDIDATES candidates = {.seal = comparer->seal, .sought = a, .list = b, .taken = taken};
  size_t place = 0;
  for (size_t i = start; place != AZ_UNPAIRED && i < size; i++) {
    /* Trying the pair at `start` again would double the work at each level of nesting. */
    struct match match = {comparer, json_array_get(a, i), b, key, i == start ? start : AZ_UNPAIRED};
    struct az_wanted wanted = {.item = match.item, .by_value = true, .fits = is_alike_at, .context = &match};
    place = az_candidates_find(&candidates, &wanted, start);
    if (place != AZ_UNPAIRED) taken[place] = true;
  }
  comparer->failed |= candidates.failed;
  free(taken);
  return place != AZ_UNPAIRED;
}

/* The mark for {} is an object whose one member is null, so it is like any empty object. */
static bool objects_alike(struct az_comparer *comparer, const json_t *a, const json_t *b, bool in_order) {
  AZ_AUTO_FINDER in_a = {.within = a};
  AZ_AUTO_FINDER in_b = {.within = b};
  AZ_EACH_MEMBER (a, name, member)
    if (!az_alike(comparer, member, az_finder_member(&in_b, name), name, in_order)) return false;
  AZ_EACH_MEMBER (b, name, member)
    if (!az_is_absent(member) && !az_finder_member(&in_a, name)) return false;
  return true;
}

bool az_alike(struct az_comparer *comparer, const json_t *a, const json_t *b, const char *key,
              bool in_order) {
  a = az_value_open(a);
  b = az_value_open(b);
  if (az_is_absent(a) || az_is_absent(b)) return az_is_absent(a) && az_is_absent(b);
  if (az_mark_of(a) == AZ_UNKNOWN || az_mark_of(b) == AZ_UNKNOWN) return false;
  if (az_mark_of(a) == AZ_DIGEST || az_mark_of(b) == AZ_DIGEST) return digests_alike(comparer, a, b);
  if (json_is_string(a) && json_is_string(b)) return texts_alike(a, b, key);
  if (json_is_array(a) && json_is_array(b)) return lists_alike(comparer, a, b, key, in_order);
  if (!json_is_object(a) || !json_is_object(b)) return az_json_equal(a, b);
  return objects_alike(comparer, a, b, in_order);
}

static json_t *share_member(const json_t *member, const char *key, void *model) {
  return key ? az_share_common(member, json_object_get(model, key)) : az_json_share(member);
}

json_t *az_share_common(const json_t *value, const json_t *model) {
  if (json_equal(value, model)) return az_json_share(model);
  return model ? az_value_map(value, share_member, (void *)model) : az_json_share(value);
}

/* Like az_alike, within the fields that `guide` has. */
static bool agree(struct az_comparer *comparer, const json_t *guide, const json_t *a, const json_t *b,
                  const char *key) {
  guide = az_value_open(guide);
  a = az_value_open(a);
  b = az_value_open(b);
  if (!az_is_object(guide) || !az_is_object(a) || !az_is_object(b))
    return az_alike(comparer, a, b, key, false);

  AZ_AUTO_FINDER in_a = {.within = a};
  AZ_AUTO_FINDER in_b = {.within = b};
  AZ_EACH_MEMBER (guide, name, member)
    if (!az_is_absent(member) &&
        !agree(comparer, member, az_finder_member(&in_a, name), az_finder_member(&in_b, name), name))
      return false;
  return true;
}

static bool same_identity(struct az_comparer *comparer, const json_t *a, const json_t *b) {
  const char *first = json_string_value(az_value_open(a)), *second = json_string_value(az_value_open(b));
  return first && second ? az_text_same(first, second)
                         : !az_is_absent(a) && az_alike(comparer, a, b, NULL, false);
}

struct pairer {
  struct az_comparer *comparer;
  const struct az_pairing_rules *rules;
  struct az_pairing *pairing;
  struct az_candidates *candidates;
  struct az_wanted wanted; /* the item whose partner is being sought */
};

static bool fits(void *context, size_t place) {
  const struct pairer *pairer = context;
  const struct az_wanted *wanted = &pairer->wanted;
  const json_t *other = json_array_get(pairer->candidates->list, place);
  if (wanted->key &&
      !same_identity(pairer->comparer, field(wanted->item, wanted->key), field(other, wanted->key)))
    return false;
  return !wanted->by_value || agree(pairer->comparer, wanted->guide, wanted->item, other, NULL);
}

/* Pairs the items that fit by their identity, and by their value too if `by_value`. */
static void pair_fitting(struct pairer *pairer, bool by_value) {
  const struct az_pairing_rules *rules = pairer->rules;
  size_t next = 0; /* lists mostly keep their order, so each search starts after the last find */
  AZ_EACH_ITEM (pairer->candidates->sought, item) {
    if (pairer->pairing->partner[item_index] != AZ_UNPAIRED) continue;
    const char *key = identity_key(item, rules->key);
    if (!key && !by_value) continue;

    const json_t *guide = rules->by_own_fields ? item : json_array_get(rules->guides, item_index);
    pairer->wanted = (struct az_wanted){item, key, by_value, guide, fits, pairer};
    size_t place = az_candidates_find(pairer->candidates, &pairer->wanted, next);
    if (place == AZ_UNPAIRED) continue;

    pairer->pairing->partner[item_index] = place;
    pairer->pairing->taken[place] = true;
    next = place + 1;
  }
}

static void pair_left_over(const json_t *first, size_t size, const struct az_pairing_rules *rules,
                           struct az_pairing *pairing) {
  size_t place = 0;
  AZ_EACH_ITEM (first, item) {
    if (pairing->partner[item_index] != AZ_UNPAIRED) continue;
    if (!rules->despite_identity && identity_key(item, rules->key)) continue;

    while (place < size && pairing->taken[place]) place++;
    if (place == size) return;
    pairing->partner[item_index] = place;
    pairing->taken[place] = true;
  }
}

bool az_pair(struct az_comparer *comparer, const json_t *first, const json_t *second,
             const struct az_pairing_rules *rules, struct az_pairing *out) {
  size_t size = json_array_size(second);
  out->partner = calloc(json_array_size(first) + 1, sizeof *out->partner);
  out->taken = calloc(size + 1, sizeof *out->taken);
  comparer->failed |= !out->partner || !out->taken;
  if (comparer->failed) return false;
  AZ_EACH_ITEM (first, item) out->partner[item_index] = AZ_UNPAIRED;

  AZ_AUTO_CANDIDATES candidates = {
      .seal = comparer->seal, .sought = first, .list = second, .taken = out->taken};
  struct pairer pairer = {.comparer = comparer, .rules = rules, .pairing = out, .candidates = &candidates};
  pair_fitting(&pairer, true);
  pair_fitting(&pairer, false);
  pair_left_over(first, size, rules, out);
  comparer->failed |= candidates.failed;
  return !comparer->failed;
}

void az_pairing_free(struct az_pairing *pairing) {
  free(pairing->partner);
  free(pairing->taken);
}
