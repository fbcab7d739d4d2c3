#include "fuzz.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

void fuzz_fail(const char *condition, const char *file, int line) {
  fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
  abort();
}

struct fuzz_text fuzz_take(struct fuzz_text *rest, const char *separator) {
  const char *end = memmem(rest->data, rest->size, separator, strlen(separator));
  struct fuzz_text taken = {rest->data, end ? (size_t)(end - rest->data) : rest->size};
  size_t used = taken.size + (end ? strlen(separator) : 0);
  *rest = (struct fuzz_text){rest->data + used, rest->size - used};
  return taken;
}

char *fuzz_line(struct fuzz_text *rest) {
  struct fuzz_text line = fuzz_take(rest, "\n");
  return strndup(line.data, line.size);
}

json_t *fuzz_json(struct fuzz_text *rest) {
  struct fuzz_text line = fuzz_take(rest, "\n");
  struct az_error err;
  return az_json_decode(line.data, line.size, &err);
}

const struct az_type *fuzz_type(const char *name) {
  static struct az_catalog *catalog;
  struct az_error err;
  json_auto_t *rules = json_object();
  if (!catalog) catalog = az_catalog_open((const char *[]){FUZZ_CATALOG}, 1, rules, &err);
  fuzz_require(catalog);
  return az_catalog_type(catalog, name, "2024-01-01", &err);
}

/* Changed bytes seldom leave JSON valid, so most mutations change one value of one line instead. */

static size_t below(unsigned *seed, size_t bound) { return bound ? (size_t)rand_r(seed) % bound : 0; }

/* Lists each value within `value` as [container, key or index, value]. */
static void list_places(json_t *value, json_t *places) {
  AZ_EACH_ITEM (value, item) {
    json_array_append_new(places, json_pack("[O,I,O]", value, (json_int_t)item_index, item));
    list_places(item, places);
  }
  AZ_EACH_MEMBER (value, key, member) {
    json_array_append_new(places, json_pack("[O,s,O]", value, key, member));
    list_places(member, places);
  }
}

static json_t *mutated_text(const json_t *text) {
  char bytes[1024] = "";
  size_t size = json_string_length(text) < sizeof bytes ? json_string_length(text) : 0;
  memcpy(bytes, size ? json_string_value(text) : "", size);
  return az_json_lenient_string(bytes, LLVMFuzzerMutate((uint8_t *)bytes, size, sizeof bytes));
}

static json_t *replacement(json_t *old, const json_t *other, unsigned *seed) {
  static const char *const odd[] = {"null",  "true",
                                    "false", "0",
                                    "-1",    "1.5",
                                    "1e308", "9223372036854775807",
                                    "\"\"",  "[]",
                                    "{}",    "[0]",
                                    "[{}]",  "-9223372036854775808"};
  switch (below(seed, 8)) {
  case 0: return json_loads(odd[below(seed, sizeof odd / sizeof *odd)], JSON_DECODE_ANY, NULL);
  case 1:
  case 2: return json_deep_copy(other);
  case 3: return json_pack("[o,o]", json_deep_copy(old), json_deep_copy(other));
  default: return json_is_integer(old) ? json_integer((json_int_t)below(seed, 16)) : mutated_text(old);
  }
}

static void mutate_value(json_t *root, unsigned *seed) {
  json_auto_t *places = json_array();
  list_places(root, places);
  const json_t *place = json_array_get(places, below(seed, json_array_size(places))),
               *other = json_array_get(places, below(seed, json_array_size(places)));
  json_t *container = json_array_get(place, 0), *key = json_array_get(place, 1);
  json_auto_t *value = replacement(json_array_get(place, 2), json_array_get(other, 2), seed);
  json_auto_t *new_key = below(seed, 2) ? mutated_text(key) : json_incref(json_array_get(other, 1));
  size_t index = (size_t)json_integer_value(key);
  /* Of each pair, the call for the other kind of container does nothing. */
  switch (below(seed, 6)) {
  case 0: json_array_remove(container, index), json_object_del(container, json_string_value(key)); break;
  case 1:
    json_array_insert(container, index, value), json_object_set(container, json_string_value(new_key), value);
    break;
  default: json_array_set(container, index, value), json_object_set(container, json_string_value(key), value);
  }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
  size_t start = below(&seed, size);
  while (start && data[start - 1] != '\n') start--;
  struct fuzz_text rest = {(char *)data + start, size - start};
  json_auto_t *value = below(&seed, 4) ? fuzz_json(&rest) : NULL;
  if (!json_array_size(value) && !json_object_size(value)) return LLVMFuzzerMutate(data, size, room);
  mutate_value(value, &seed);
  AZ_AUTO_TEXT *line = json_dumps(value, JSON_COMPACT);
  AZ_AUTO_BUF out = {0};
  az_buf_append(&out, data, start);
  az_buf_printf(&out, "%s\n", line ? line : "");
  if (!az_buf_append(&out, rest.data, rest.size) || out.size > room)
    return LLVMFuzzerMutate(data, size, room);
  memcpy(data, out.data, out.size);
  return out.size;
}
