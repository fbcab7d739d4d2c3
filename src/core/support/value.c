#include "core/support/value.h"
#include <string.h>

enum { MARK_BYTE = 0xFF };

enum az_mark az_mark_of_object(const json_t *object) {
  if (json_object_size(object) != 1) return AZ_PLAIN;
  const char *key = json_object_iter_key(json_object_iter((json_t *)object));
  return (unsigned char)key[0] == MARK_BYTE ? (enum az_mark)key[1] : AZ_PLAIN;
}

json_t *az_mark_new(enum az_mark mark, const json_t *content) { return az_mark_labelled(mark, "", content); }

json_t *az_mark_labelled(enum az_mark mark, const char *label, const json_t *content) {
  char key[2 + AZ_LABEL_SIZE] = {(char)MARK_BYTE, (char)mark};
  memccpy(key + 2, label, '\0', AZ_LABEL_SIZE - 1);
  json_auto_t *object = json_object();
  if (json_object_set_nocheck(object, key, content ? (json_t *)content : json_null()) != 0) return NULL;
  return json_incref(object);
}

const char *az_mark_label(const json_t *mark) {
  return json_object_iter_key(json_object_iter((json_t *)mark)) + 2;
}

json_t *az_mark_content(const json_t *mark) {
  return json_object_iter_value(json_object_iter((json_t *)mark));
}

json_t *az_value_secret(const json_t *value) {
  return !value || az_mark_of(value) == AZ_SECRET ? az_json_share(value) : az_mark_new(AZ_SECRET, value);
}

json_t *az_value_open(const json_t *value) {
  while (az_mark_of(value) == AZ_SECRET) value = az_mark_content(value);
  return (json_t *)value;
}

bool az_value_holds(const json_t *value, enum az_mark mark) {
  if (!az_json_has_parts(value)) return false;
  enum az_mark own = az_mark_of(value);
  if (own) return own == mark || (own == AZ_SECRET && az_value_holds(az_mark_content(value), mark));
  AZ_EACH_ITEM (value, item)
    if (az_value_holds(item, mark)) return true;
  AZ_EACH_MEMBER (value, key, member)
    if (az_value_holds(member, mark)) return true;
  return false;
}

static unsigned mark_bits(const json_t *value) {
  enum az_mark own = az_mark_of(value);
  if (own == AZ_SECRET) return 1U << own | mark_bits(az_mark_content(value));
  if (own) return 1U << own;

  unsigned bits = 0;
  AZ_EACH_ITEM (value, item) bits |= mark_bits(item);
  AZ_EACH_MEMBER (value, key, member) bits |= mark_bits(member);
  return bits;
}

struct az_marks az_value_marks(const json_t *value) {
  return (struct az_marks){mark_bits(value)};
}

json_t *az_value_map(const json_t *value, az_value_change *change, void *context) {
  if (!az_json_has_parts(value) || az_mark_of(value)) return az_json_share(value);
  json_auto_t *copy = NULL;
  AZ_EACH_ITEM (value, item) {
    json_auto_t *changed = change(item, NULL, context);
    if (changed == item) continue;
    if (!copy) copy = az_json_copy(value);
    if (json_array_set(copy, item_index, changed) != 0) return NULL;
  }
  AZ_EACH_MEMBER (value, key, member) {
    json_auto_t *changed = change(member, key, context);
    if (changed == member) continue;
    if (!copy) copy = az_json_copy(value);
    if (json_object_set_nocheck(copy, key, changed) != 0) return NULL;
  }
  return az_json_share(copy ? copy : value);
}

static bool is_withheld(const json_t *value) { return az_mark_of(az_value_open(value)) == AZ_WITHHELD; }

static json_t *reveal(const json_t *value, const char *key, void *context) {
  (void)key;
  value = az_value_open(value);
  if (az_mark_of(value) == AZ_EMPTY) return json_object();
  json_auto_t *kept = NULL;
  for (size_t i = json_array_size(value); i-- > 0;) {
    if (!is_withheld(json_array_get(value, i))) continue;
    if (!kept && !(kept = az_json_copy(value))) return NULL;
    json_array_remove(kept, i);
  }
  AZ_EACH_MEMBER (value, name, member) {
    if (!is_withheld(member)) continue;
    if (!kept && !(kept = az_json_copy(value))) return NULL;
    json_object_del(kept, name);
  }
  return az_value_map(kept ? kept : value, reveal, context);
}

json_t *az_value_reveal(const json_t *value) { return reveal(value, NULL, NULL); }

static json_t *mask(const json_t *value, const char *key, void *context) {
  (void)key;
  switch (az_mark_of(value)) {
  case AZ_PLAIN: return az_value_map(value, mask, context);
  case AZ_EMPTY: return json_object();
  case AZ_OUTPUT:
  case AZ_UNKNOWN: return json_string(AZ_UNKNOWN_TEXT);
  default: return json_string(AZ_SECRET_TEXT);
  }
}

json_t *az_value_mask(const json_t *value) { return mask(value, NULL, NULL); }

json_t *az_unknown_new(bool presumed) { return az_mark_new(AZ_UNKNOWN, json_boolean(presumed)); }

bool az_unknowns_presumed(const json_t *value) {
  value = az_value_open(value);
  if (az_mark_of(value)) return az_mark_of(value) != AZ_UNKNOWN || json_is_true(az_mark_content(value));
  AZ_EACH_ITEM (value, item)
    if (!az_unknowns_presumed(item)) return false;
  AZ_EACH_MEMBER (value, key, member)
    if (!az_unknowns_presumed(member)) return false;
  return true;
}
