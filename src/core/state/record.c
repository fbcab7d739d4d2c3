/* Copies, compares, encodes and decodes records. Every operation goes over one table of fields, so a new
 * field is one line there. A copy made for the state holds digests wherever the original held secrets. */
#include "core/state/record.h"
#include "core/model/diff/likeness.h"
#include "core/model/id/id.h"
#include "core/state/keys.h"
#include "core/state/owners.h"
#include "core/support/text.h"
#include "core/support/value.h"
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

enum kind { TEXT, FLAG, NUMBER, STATUS, KEY, OBJECT, OBJECTS, TEXTS, TEXT_MAP, PATTERNS, OWNERS };
enum trait { PLAIN = 0, SEALED = 1, REQUIRED = 2 };

#define FIELD(name, member, kind, traits)                                                                    \
  { name, offsetof(struct az_record, member), kind, traits }

static const struct field {
  const char *name;
  size_t offset;
  enum kind kind;
  unsigned traits;
} FIELDS[] = {
    FIELD("id", id, TEXT, REQUIRED),
    FIELD("name", name, TEXT, REQUIRED),
    FIELD("type", type, TEXT, REQUIRED),
    FIELD("apiVersion", api_version, TEXT, REQUIRED),
    FIELD("provider", provider, TEXT, PLAIN),
    FIELD("component", component, TEXT, PLAIN),
    FIELD("status", status, STATUS, REQUIRED),
    FIELD("automatic", automatic, FLAG, PLAIN),
    FIELD("builtIn", built_in, FLAG, PLAIN),
    FIELD("protect", protect, FLAG, PLAIN),
    FIELD("retain", retain, FLAG, PLAIN),
    FIELD("purge", purge, FLAG, PLAIN),
    FIELD("since", since, NUMBER, PLAIN),
    FIELD("granted", granted, NUMBER, PLAIN),
    FIELD("declared", declared, OBJECT, SEALED | REQUIRED),
    FIELD("baseline", baseline, OBJECT, SEALED),
    FIELD("seen", seen, OBJECT, SEALED),
    FIELD("accepted", accepted, OBJECT, SEALED),
    FIELD("acceptedChildren", accepted_children, OBJECT, SEALED),
    FIELD("attempted", attempted, OBJECTS, SEALED),
    FIELD("key", seal, KEY, PLAIN),
    FIELD("dependencies", dependencies, TEXTS, PLAIN),
    FIELD("secretOutputs", secret_outputs, PATTERNS, PLAIN),
    FIELD("owners", owners, OWNERS, PLAIN),
    FIELD("handles", handles, TEXTS, PLAIN),
    FIELD("heldBy", held_by, TEXTS, PLAIN),
    FIELD("derived", derived, OBJECT, PLAIN),
    FIELD("moves", moves, OBJECTS, PLAIN),
    FIELD("client", client, TEXT_MAP, PLAIN),
    FIELD("deleteQuery", delete_query, TEXT_MAP, PLAIN),
    FIELD("retryOn", retry_on, TEXTS, PLAIN),
    FIELD("deleteTimeout", delete_timeout, NUMBER, PLAIN),
};

#define EACH_FIELD(field)                                                                                    \
  for (const struct field *field = FIELDS; field < FIELDS + sizeof FIELDS / sizeof *FIELDS; field++)
#define AT(type, record, field) (*(type *)((char *)(record) + (field)->offset))

static const char *const STATUSES[] = {"ready", "creating", "updating", "deleting", "failed", NULL};

const char *az_status_name(enum az_status status) { return STATUSES[status]; }

static bool is_json(const struct field *field) { return field->kind >= OBJECT; }

/* An empty list or map says nothing, and is not kept. An empty body is still a body. */
static const json_t *json_of(const struct az_record *record, const struct field *field) {
  const json_t *value = AT(const json_t *, record, field);
  bool empty = json_array_size(value) == 0 && json_object_size(value) == 0;
  return json_is_null(value) || (empty && field->kind != OBJECT) ? NULL : value;
}

static const char *key_of(const struct az_record *record) {
  return record->seal ? record->seal->stored : NULL;
}

void az_record_free(struct az_record *record) {
  if (!record) return;
  EACH_FIELD (field) {
    if (is_json(field)) json_decref(AT(json_t *, record, field));
    if (field->kind == TEXT || field->kind == KEY) free(AT(void *, record, field));
  }
  free(record->line);
  free(record);
}

static bool copy_field(struct az_record *copy, const struct az_record *record, const struct field *field,
                       const struct az_seal *seal) {
  switch (field->kind) {
  case FLAG: AT(bool, copy, field) = AT(bool, record, field); return true;
  case NUMBER: AT(double, copy, field) = AT(double, record, field); return true;
  case STATUS: copy->status = record->status; return true;
  case TEXT: {
    const char *text = AT(const char *, record, field);
    AT(char *, copy, field) = text ? strdup(text) : NULL;
    return !text || AT(char *, copy, field);
  }
  case KEY: {
    struct az_seal *own = record->seal ? malloc(sizeof *own) : NULL;
    if (own) *own = *record->seal;
    copy->seal = own;
    return !record->seal || own;
  }
  default: {
    const json_t *value = json_of(record, field);
    bool seals = value && seal && (field->traits & SEALED);
    AT(json_t *, copy, field) = seals ? az_seal_value(seal, value) : az_json_share(value);
    return !value || AT(json_t *, copy, field);
  }
  }
}

struct az_record *az_record_copy(const struct az_record *record, const struct az_seal *seal) {
  struct az_record *copy = calloc(1, sizeof *copy);
  if (!copy) return NULL;
  EACH_FIELD (field) {
    if (copy_field(copy, record, field, seal)) continue;
    az_record_free(copy);
    return NULL;
  }
  return copy;
}

static bool texts_equal(const char *a, const char *b) { return a && b ? strcmp(a, b) == 0 : a == b; }

static bool fields_equal(const struct az_record *a, const struct az_record *b, const struct field *field) {
  switch (field->kind) {
  case TEXT: return texts_equal(AT(const char *, a, field), AT(const char *, b, field));
  case FLAG: return AT(bool, a, field) == AT(bool, b, field);
  case NUMBER: return AT(double, a, field) == AT(double, b, field);
  case STATUS: return a->status == b->status;
  case KEY: return texts_equal(key_of(a), key_of(b));
  default: return az_json_equal(json_of(a, field), json_of(b, field));
  }
}

bool az_record_equal(const struct az_record *a, const struct az_record *b) {
  if (!a || !b) return a == b;
  EACH_FIELD (field)
    if (!fields_equal(a, b, field)) return false;
  return true;
}

bool az_record_has_digests(const struct az_record *record) {
  EACH_FIELD (field)
    if ((field->traits & SEALED) && az_value_holds(json_of(record, field), AZ_DIGEST)) return true;
  return false;
}

/* A body's shape may have changed a text's case, or made a text of a number. */
static bool has_scalar(const json_t *body, const json_t *scalar) {
  AZ_EACH_ITEM (body, item)
    if (has_scalar(item, scalar)) return true;
  AZ_EACH_MEMBER (body, key, member)
    if (has_scalar(member, scalar)) return true;

  const char *text = json_string_value(body);
  if (text && json_is_integer(scalar)) return strtoll(text, NULL, 10) == json_integer_value(scalar);
  return json_equal(body, scalar) || az_text_same(text, json_string_value(scalar));
}

static bool holds(const json_t *body, const json_t *digests, const struct az_seal *seal,
                  const json_t *value) {
  value = az_value_open(value);
  AZ_EACH_ITEM (value, item)
    if (!holds(body, digests, seal, item)) return false;
  AZ_EACH_MEMBER (value, key, member)
    if (!holds(body, digests, seal, member)) return false;
  if ((!json_string_length(value) && !json_is_number(value)) || has_scalar(body, value)) return true;

  char digest[AZ_DIGEST_SIZE + 1];
  return json_object_size(digests) && az_seal_digest(seal, value, digest) && json_object_get(digests, digest);
}

bool az_record_holds(const struct az_record *record, const struct az_seal *seal, const json_t *value,
                     bool *out) {
  json_auto_t *digests = json_object();
  if (!digests || (*seal->key && !az_seal_collect(record->declared, digests))) return false;
  *out = holds(record->declared, digests, seal, value);
  return true;
}

static json_t *map_bodies(const json_t *bodies, json_t *(*change)(const json_t *value, void *context),
                          void *context) {
  json_auto_t *changed = json_array();
  AZ_EACH_ITEM (bodies, body)
    if (json_array_append_new(changed, change(body, context)) != 0) return NULL;
  return json_incref(changed);
}

bool az_record_map_sealed(struct az_record *record, json_t *(*change)(const json_t *value, void *context),
                          void *context, json_t *holder) {
  EACH_FIELD (field) {
    const json_t *value = field->traits & SEALED ? json_of(record, field) : NULL;
    if (!value) continue;
    json_t *changed = field->kind == OBJECTS ? map_bodies(value, change, context) : change(value, context);
    if (json_array_append_new(holder, changed) != 0) return false;
    AT(const json_t *, record, field) = changed;
  }
  return true;
}

/* Null if the field is absent. */
static json_t *encode_field(const struct az_record *record, const struct field *field) {
  const char *text = field->kind == TEXT ? AT(const char *, record, field) : NULL;
  switch (field->kind) {
  case TEXT: return text ? json_string(text) : json_null();
  case FLAG: return AT(bool, record, field) ? json_true() : json_null();
  case NUMBER: return AT(double, record, field) ? json_real(AT(double, record, field)) : json_null();
  case STATUS: return json_string(STATUSES[record->status]);
  case KEY: return record->seal ? json_string(key_of(record)) : json_null();
  default: return json_of(record, field) ? az_json_share(json_of(record, field)) : json_null();
  }
}

json_t *az_record_encode(const struct az_record *record) {
  json_auto_t *object = json_object();
  EACH_FIELD (field) {
    json_t *value = encode_field(record, field);
    if (!json_is_null(value) && json_object_set_new_nocheck(object, field->name, value) != 0) return NULL;
  }
  return json_incref(object);
}

static bool is_of_kind(const json_t *value, enum kind kind) {
  enum kind inner = kind == OBJECTS ? OBJECT : kind == PATTERNS ? TEXTS : TEXT;
  switch (kind) {
  case TEXT:
  case STATUS:
  case KEY: return json_is_string(value) && strlen(json_string_value(value)) == json_string_length(value);
  case FLAG: return json_is_boolean(value);
  case NUMBER: return json_is_number(value);
  case OBJECT: return json_is_object(value);
  case OWNERS: return az_owners_valid(value);
  case TEXT_MAP:
    AZ_EACH_MEMBER (value, key, member)
      if (!is_of_kind(member, TEXT)) return false;
    return json_is_object(value);
  default:
    AZ_EACH_ITEM (value, item)
      if (!is_of_kind(item, inner)) return false;
    return json_is_array(value);
  }
}

/* The field borrows from `value`, or from `seal`. */
static bool decode_field(struct az_record *record, const struct field *field, const json_t *value,
                         struct az_seal *seal) {
  if (!value) return !(field->traits & REQUIRED);
  if (!is_of_kind(value, field->kind)) return false;

  switch (field->kind) {
  case TEXT: AT(const char *, record, field) = json_string_value(value); return true;
  case FLAG: AT(bool, record, field) = json_is_true(value); return true;
  case NUMBER: AT(double, record, field) = json_number_value(value); return true;
  case KEY: record->seal = seal; return az_key_read(seal, json_string_value(value));
  case STATUS:
    while (STATUSES[record->status] && !az_text_same(STATUSES[record->status], json_string_value(value)))
      record->status++;
    return STATUSES[record->status] != NULL;
  default: AT(const json_t *, record, field) = value; return true;
  }
}

struct az_record *az_record_decode(const json_t *object, struct az_error *err) {
  struct az_record borrowed = {0};
  struct az_seal seal;
  bool whole = true;
  EACH_FIELD (field)
    if (!decode_field(&borrowed, field, json_object_get(object, field->name), &seal)) whole = false;
  if (!whole || !az_id_valid(borrowed.id)) {
    az_error_set(err, AZ_STATE, "is damaged: a resource's record is incomplete");
    return NULL;
  }

  json_auto_t *baseline = az_share_common(borrowed.baseline, borrowed.declared);
  bool shared = baseline || !borrowed.baseline;
  borrowed.baseline = baseline;
  struct az_record *record = shared ? az_record_copy(&borrowed, NULL) : NULL;
  if (!record) az_fail_memory(err);
  return record;
}
