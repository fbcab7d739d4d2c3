#include "core/support/json.h"
#include "core/support/text.h"
#include "core/support/value.h"
#include <errno.h>
#include <math.h>
#include <string.h>

/* At least the size of the longest token. */
static size_t longest_token(const char *text, size_t size) {
  size_t longest = 0, start = 0;
  bool quoted = false;
  for (size_t at = 0; at < size; at++) {
    if (text[at] == '\\')
      at++;
    else if (text[at] == '"')
      quoted = !quoted;
    else if (!quoted && (text[at] == ',' || text[at] == ':'))
      start = at;
    if (at - start > longest) longest = at - start;
  }
  return longest + 1;
}

enum { FIRST_PART_AFTER_NUMBER = 2, PART_COUNT = 5 };

/* jansson 2.14 carries on when its token buffer cannot grow: a string loses a byte, the heap is overrun or an
 * assertion fails. So the text is fed to it as `[0.000...,\n text]`. The buffer does all of its growing in
 * that first number, and the feed ends there if memory ran out. */
struct feed {
  struct {
    const char *bytes; /* NULL for zeros */
    size_t size;
  } parts[PART_COUNT];
  size_t at;
  bool starved;
};

static size_t feed_next(void *out, size_t room, void *context) {
  struct feed *feed = context;
  while (feed->at < PART_COUNT && !feed->parts[feed->at].size) feed->at++;
  feed->starved |= feed->at <= FIRST_PART_AFTER_NUMBER && errno == ENOMEM;
  if (feed->starved || feed->at == PART_COUNT) return 0;
  const char **bytes = &feed->parts[feed->at].bytes;
  size_t *left = &feed->parts[feed->at].size, size = *left < room ? *left : room;
  if (*bytes) {
    memcpy(out, *bytes, size);
    *bytes += size;
  } else {
    for (size_t i = 0; i < size; i++) ((char *)out)[i] = '0';
  }
  *left -= size;
  return size;
}

/* Gives the array of the number and the text's values. A failure with no message is for want of memory. */
static json_t *load_primed(const char *text, size_t size, size_t flags, json_error_t *problem) {
  size_t zeros = 16; /* the buffer doubles, so a number just past a power of two leaves the most room */
  for (size_t longest = longest_token(text, size); zeros * 2 < longest + 16;) zeros *= 2;
  struct feed feed = {.parts = {{"[0.", 3}, {NULL, zeros}, {",\n", 2}, {text, size}, {"]", 1}}};
  errno = 0;
  json_t *values = json_load_callback(feed_next, &feed, flags | JSON_ALLOW_NUL, problem);
  if (!values && (feed.starved || errno == ENOMEM)) *problem = (json_error_t){0};
  return values;
}

json_t *az_json_decode(const char *text, size_t size, struct az_error *err) {
  static const char mark[] = "\xEF\xBB\xBF";
  size_t skip = size >= 3 && memcmp(text, mark, 3) == 0 ? 3 : 0;
  text = text ? text + skip : "";
  size -= skip;
  json_error_t problem;
  json_auto_t *values = load_primed(text, size, 0, &problem);
  /* A malloc that succeeds at its second attempt leaves ENOMEM behind too. */
  if (!values && !problem.text[0]) values = load_primed(text, size, 0, &problem);
  /* Azure has unsigned 64-bit fields; an answer with such a number is still worth reading. */
  if (!values && json_error_code(&problem) == json_error_numeric_overflow)
    values = load_primed(text, size, JSON_DECODE_INT_AS_REAL, &problem);
  if (json_array_size(values) == 2) return json_incref(json_array_get(values, 1));
  if (values) return az_error_set(err, AZ_USAGE, "not JSON: a list of values needs brackets"), NULL;
  if (!problem.text[0]) return az_fail_memory(err), NULL;
  char *quotation = strstr(problem.text, " near "); /* which might be part of a secret */
  if (quotation) *quotation = '\0';
  /* The bracket that jansson misses may be our own. */
  const char *fault = strcmp(problem.text, "']' expected") == 0 ? "unexpected token" : problem.text;
  az_error_set(err, AZ_USAGE, "not JSON: %s (line %d, column %d)", fault, problem.line - 1, problem.column);
  return NULL;
}

/* Whether fewer than 17 digits could change how it is written. The times in a record are whole. */
static bool is_fraction(double number) { return number != trunc(number) || fabs(number) >= 1e15; }

static bool check_encodable(const json_t *value, bool *out_has_fraction, struct az_error *err) {
  if (az_mark_of(value))
    return az_fail(err, AZ_USAGE, "a secret, or a value that is not known yet, is not JSON");
  *out_has_fraction |= json_is_real(value) && is_fraction(json_real_value(value));
  AZ_EACH_ITEM (value, item)
    if (!check_encodable(item, out_has_fraction, err)) return false;
  AZ_EACH_MEMBER (value, key, member)
    if (!check_encodable(member, out_has_fraction, err)) return false;
  return true;
}

static int append_chunk(const char *chunk, size_t size, void *out) {
  return az_buf_append(out, chunk, size) ? 0 : -1;
}

static bool append_shortest(const char *number, size_t size, struct az_buf *out) {
  struct az_error err;
  json_auto_t *value = az_json_decode(number, size, &err);
  for (int digits = 15; value && digits < 17; digits++) {
    char text[40];
    size_t text_size = json_dumpb(value, text, sizeof text, JSON_ENCODE_ANY | JSON_REAL_PRECISION(digits));
    json_auto_t *again = az_json_decode(text, text_size, &err);
    if (json_equal(value, again)) return az_buf_append(out, text, text_size);
    if (!again && (err.kind == AZ_MEMORY || text_size == 0)) return false;
  }
  return value && az_buf_append(out, number, size);
}

/* jansson has one precision for a whole document, and at 17 digits 0.1 is 0.10000000000000001. */
static bool shorten_fractions(const char *text, struct az_buf *out) {
  while (*text) {
    size_t size = strspn(text, "-0123456789") ? strspn(text, "-+0123456789.e") : 0;
    bool fraction = size > strspn(text, "-0123456789");
    if (*text == '"')
      for (size = 2; text[size - 1] != '"';) size += text[size - 1] == '\\' ? 2 : 1;
    if (size == 0) size = strcspn(text, "\"-0123456789");
    if (!(fraction ? append_shortest(text, size, out) : az_buf_append(out, text, size))) return false;
    text += size;
  }
  return true;
}

bool az_json_encode(const json_t *value, int indent, struct az_buf *out, struct az_error *err) {
  bool has_fraction = false;
  if (!check_encodable(value, &has_fraction, err)) return false;
  size_t flags = JSON_ENCODE_ANY | JSON_SORT_KEYS | (indent ? JSON_INDENT(indent) : JSON_COMPACT);
  AZ_AUTO_BUF draft = {0};
  struct az_buf *target = has_fraction ? &draft : out;
  bool ok = json_dump_callback(value, append_chunk, target, flags) == 0 && !target->failed &&
            (!has_fraction || shorten_fractions(az_buf_text(&draft), out));
  return ok || az_fail_memory(err);
}

bool az_json_equal(const json_t *a, const json_t *b) {
  if (a == b) return true;
  if (json_is_real(a) && json_is_integer(b)) return az_json_equal(b, a);
  if (json_is_integer(a) && json_is_real(b)) return (long double)json_integer_value(a) == json_real_value(b);
  if (json_is_array(a) && json_is_array(b)) {
    AZ_EACH_ITEM (a, item)
      if (!az_json_equal(item, json_array_get(b, item_index))) return false;
    return json_array_size(a) == json_array_size(b);
  }
  if (json_is_object(a) && json_is_object(b)) {
    AZ_EACH_MEMBER (a, key, member)
      if (!az_json_equal(member, json_object_get(b, key))) return false;
    return json_object_size(a) == json_object_size(b);
  }
  return json_equal(a, b);
}

/* `name` is the first `size` bytes. Gives jansson's iterator. */
static void *find_ignoring_case(const json_t *object, const char *name, size_t size) {
  json_t *members = (json_t *)object;
  for (void *at = json_object_iter(members); at; at = json_object_iter_next(members, at)) {
    if (json_object_iter_key_len(at) != size) continue;
    if (az_text_same_start(json_object_iter_key(at), name, size)) return at;
  }
  return NULL;
}

json_t *az_json_member_sized(const json_t *object, const char *name, size_t size) {
  json_t *exact = json_object_getn(object, name, size);
  return exact ? exact : json_object_iter_value(find_ignoring_case(object, name, size));
}

json_t *az_json_member(const json_t *object, const char *name) {
  return name ? az_json_member_sized(object, name, strlen(name)) : NULL;
}

const char *az_json_key(const json_t *object, const char *name) {
  void *exact = json_object_iter_at((json_t *)object, name);
  return json_object_iter_key(exact ? exact : find_ignoring_case(object, name, strlen(name)));
}

json_t *az_json_folded(const json_t *object, const char *id, size_t size) {
  char key[2048];
  if (size > sizeof key) return az_json_member_sized(object, id, size);
  az_text_fold(id, size, key);
  return json_object_getn(object, key, size);
}

json_t *az_json_at(const json_t *value, const char *dotted_path) {
  size_t size = az_text_span_to(dotted_path, '.');
  json_t *member = az_json_member_sized(value, dotted_path, size);
  return member && dotted_path[size] ? az_json_at(member, dotted_path + size + 1) : member;
}

const char *az_json_text(const json_t *value, const char *dotted_path) {
  return json_string_value(az_json_at(value, dotted_path));
}

bool az_json_put(json_t *object, const char *dotted_path, json_t *value) {
  size_t size = az_text_span_to(dotted_path, '.');
  void *at =
      json_object_getn(object, dotted_path, size) ? NULL : find_ignoring_case(object, dotted_path, size);
  const char *key = at ? json_object_iter_key(at) : dotted_path;
  if (!dotted_path[size]) return json_object_setn_new(object, key, size, value) == 0;
  /* The objects on the way may be shared with other values, so they are copied. */
  json_t *old = json_object_getn(object, key, size);
  json_t *inner = az_is_object(old) ? az_json_copy(old) : json_object();
  if (json_object_setn_new(object, key, size, inner) == 0)
    return az_json_put(inner, dotted_path + size + 1, value);
  json_decref(value);
  return false;
}

json_t *az_json_copy(const json_t *value) {
  json_auto_t *copy = json_is_array(value) ? json_array() : json_object();
  AZ_EACH_ITEM (value, item)
    if (json_array_append(copy, item) != 0) return NULL;
  AZ_EACH_MEMBER (value, key, member)
    if (json_object_set_nocheck(copy, key, member) != 0) return NULL;
  return json_incref(copy);
}

bool az_json_set(json_t **field, json_t *value, struct az_error *err) {
  if (!value) return az_fail_memory(err);
  json_decref(*field);
  *field = value;
  return true;
}

bool az_json_unshare(json_t **field, struct az_error *err) {
  return (*field && (*field)->refcount == 1) || az_json_set(field, az_json_copy(*field), err);
}

bool az_json_append(json_t **array, json_t *item, struct az_error *err) {
  if (!*array) *array = json_array();
  if (json_array_append_new(*array, item) != 0) return az_fail_memory(err);
  return true;
}

bool az_json_lists(const json_t *array, const char *text) {
  AZ_EACH_ITEM (array, item)
    if (az_text_same(json_string_value(item), text)) return true;
  return false;
}

json_t *az_json_lenient_string(const char *text, size_t size) {
  if (size && az_utf8_span(text, size) == size) return json_stringn_nocheck(text, size);

  AZ_AUTO_BUF valid = {0};
  for (size_t done = 0; done < size;) {
    size_t run = az_utf8_span(text + done, size - done);
    az_buf_append(&valid, text + done, run);
    if (done + run < size) az_buf_puts(&valid, "?");
    done += run + 1;
  }
  return valid.failed ? NULL : json_stringn_nocheck(az_buf_text(&valid), valid.size);
}
