#include "core/model/likeness.h"
#include "core/support/text.h"
#include "core/support/value.h"
#include <stdlib.h>
#include <string.h>

static bool looks_like_id(const char *text) {
  return az_text_starts(text, "/subscriptions/") || az_text_starts(text, "/providers/");
}

static bool texts_alike(const json_t *a, const json_t *b, const char *key) {
  static const char *const places[] = {"location", "locations", "locationName", NULL};
  const char *first = json_string_value(a), *second = json_string_value(b);
  if (json_equal(a, b)) return true;
  if (looks_like_id(first)) return az_text_same(first, second);
  return az_text_among(key, places) && az_location_same(first, second);
}

static bool digests_alike(struct az_comparer *comparer, const json_t *a, const json_t *b) {
  char first[AZ_DIGEST_SIZE + 1], second[AZ_DIGEST_SIZE + 1];
  if (az_seal_digest(comparer->seal, a, first) && az_seal_digest(comparer->seal, b, second))
    return strcmp(first, second) == 0;
  comparer->failed = true;
  return false;
}

static bool lists_alike(struct az_comparer *comparer, const json_t *a, const json_t *b, const char *key,
                        bool in_order) {
  size_t size = json_array_size(a), start = 0;
  if (size != json_array_size(b)) return false;
  while (start < size &&
         az_alike(comparer, json_array_get(a, start), json_array_get(b, start), key, in_order))
    start++;
  if (start == size || in_order) return start == size;
  bool *taken = calloc(size, sizeof *taken), found = taken != NULL;
  comparer->failed |= !taken;
  for (size_t i = start; found && i < size; i++) {
    size_t j = start;
    while (j < size &&
           (taken[j] || !az_alike(comparer, json_array_get(a, i), json_array_get(b, j), key, false)))
      j++;
    found = j < size;
    if (found) taken[j] = true;
  }
  free(taken);
  return found;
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
  /* The mark for {} is an object whose one member is null, so it is like any empty object. */
  AZ_EACH_MEMBER (a, name, member)
    if (!az_alike(comparer, member, az_json_member(b, name), name, in_order)) return false;
  AZ_EACH_MEMBER (b, name, member)
    if (!az_is_absent(member) && !az_json_member(a, name)) return false;
  return true;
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
  AZ_EACH_MEMBER (guide, name, member)
    if (!az_is_absent(member) &&
        !agree(comparer, member, az_json_member(a, name), az_json_member(b, name), name))
      return false;
  return true;
}

static bool same_identity(struct az_comparer *comparer, const json_t *a, const json_t *b) {
  const char *first = json_string_value(az_value_open(a)), *second = json_string_value(az_value_open(b));
  return first && second ? az_text_same(first, second)
                         : !az_is_absent(a) && az_alike(comparer, a, b, NULL, false);
}

static const json_t *field(const json_t *item, const char *key) {
  return az_json_member(az_value_open(item), key);
}

const json_t *az_list_find(struct az_comparer *comparer, const json_t *list, const char *key,
                           const json_t *identity) {
  AZ_EACH_ITEM (az_value_open(list), item)
    if (same_identity(comparer, identity, field(item, key))) return item;
  return NULL;
}

static const char *identity_key(const json_t *item, const char *curated) {
  const char *keys[] = {curated, "name", "id"};
  for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
    const json_t *value = az_value_open(field(item, keys[i]));
    if (!az_is_absent(value) && az_mark_of(value) != AZ_UNKNOWN) return keys[i];
  }
  return NULL;
}

enum pass { BY_IDENTITY_AND_VALUE, BY_IDENTITY, LEFT_OVER, PASS_COUNT };

static bool fits(struct az_comparer *comparer, enum pass pass, const struct az_pairing_rules *rules,
                 size_t index, const json_t *a, const json_t *b) {
  const char *key = identity_key(a, rules->key);
  if (pass == LEFT_OVER) return !key || rules->despite_identity;
  if (key && !same_identity(comparer, field(a, key), field(b, key))) return false;
  if (pass == BY_IDENTITY) return key != NULL;
  return agree(comparer, rules->by_own_fields ? a : json_array_get(rules->guides, index), a, b, NULL);
}

bool az_pair(struct az_comparer *comparer, const json_t *first, const json_t *second,
             const struct az_pairing_rules *rules, struct az_pairing *out) {
  size_t size = json_array_size(second);
  out->partner = calloc(json_array_size(first) + 1, sizeof *out->partner);
  out->taken = calloc(size + 1, sizeof *out->taken);
  comparer->failed |= !out->partner || !out->taken;
  if (comparer->failed) return false;
  AZ_EACH_ITEM (first, item) out->partner[item_index] = AZ_UNPAIRED;
  for (enum pass pass = 0; pass < PASS_COUNT; pass++) {
    size_t next = 0; /* lists mostly keep their order, so each search starts after the last find */
    AZ_EACH_ITEM (first, item) {
      for (size_t tried = 0; tried < size && out->partner[item_index] == AZ_UNPAIRED; tried++) {
        size_t at = (next + tried) % size;
        if (out->taken[at] || !fits(comparer, pass, rules, item_index, item, json_array_get(second, at)))
          continue;
        out->partner[item_index] = at;
        out->taken[at] = true;
        next = at + 1;
      }
    }
  }
  return !comparer->failed;
}

void az_pairing_free(struct az_pairing *pairing) {
  free(pairing->partner);
  free(pairing->taken);
}
