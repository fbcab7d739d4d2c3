#include "core/state/format.h"
#include "core/model/id.h"
#include "core/model/likeness.h"
#include "core/support/text.h"
#include "core/support/value.h"
#include <string.h>

#define SNAPSHOT_FORMAT "lua-azure state"
#define JOURNAL_FORMAT "lua-azure journal"
enum { VERSION = 1 };

/* A digest is stored as {"$secret": text}. A user's own {"$secret": x}, or {"$$secret": x}, gains a '$'. */
static const char *reserved_key(const json_t *value) {
  const char *key =
      json_object_size(value) == 1 ? json_object_iter_key(json_object_iter((json_t *)value)) : "";
  return *key == '$' && strcmp(key + strspn(key, "$"), "secret") == 0 ? key : NULL;
}

static json_t *to_stored(const json_t *value, const char *key, void *context) {
  if (az_mark_of(value) == AZ_DIGEST) return json_pack("{s:O}", "$secret", az_mark_content(value));
  if (!(key = reserved_key(value))) return az_value_map(value, to_stored, context);
  return json_pack("{s+:o}", "$", key, to_stored(json_object_get(value, key), NULL, context));
}

static json_t *from_stored(const json_t *value, const char *key, void *context) {
  if (!(key = reserved_key(value))) return az_value_map(value, from_stored, context);
  json_t *content = json_object_get(value, key);
  if (key[1] == '$') return json_pack("{s:o}", key + 1, from_stored(content, NULL, context));
  return json_is_string(content) ? az_mark_new(AZ_DIGEST, content) : az_json_share(value);
}

static bool write_value(const json_t *value, struct az_buf *out, struct az_error *err) {
  json_auto_t *stored = to_stored(value, NULL, NULL);
  return stored ? az_json_encode(stored, 0, out, err) : az_fail_memory(err);
}

static bool all_of_type(const json_t *array, json_type type) {
  AZ_EACH_ITEM (array, item)
    if (json_typeof(item) != type) return false;
  return !array || json_is_array(array);
}

static bool is_record(const json_t *record) {
  static const char *const texts[] = {"id", "name", "type", "apiVersion", "status", NULL};
  static const char *const statuses[] = {"ready", "creating", "updating", "deleting", "failed", NULL};
  for (size_t i = 0; texts[i]; i++) {
    const json_t *text = json_object_get(record, texts[i]);
    if (!json_is_string(text) || strlen(json_string_value(text)) != json_string_length(text)) return false;
  }
  AZ_EACH_ITEM (json_object_get(record, "secretOutputs"), pattern)
    if (!all_of_type(pattern, JSON_STRING)) return false;
  AZ_EACH_MEMBER (json_object_get(record, "deleteQuery"), key, value)
    if (!json_is_string(value)) return false;
  return az_id_valid(az_json_text(record, "id")) && az_text_among(az_json_text(record, "status"), statuses) &&
         json_is_object(json_object_get(record, "declared")) &&
         all_of_type(json_object_get(record, "dependencies"), JSON_STRING) &&
         all_of_type(json_object_get(record, "retryOn"), JSON_STRING) &&
         all_of_type(json_object_get(record, "attempted"), JSON_OBJECT);
}

bool az_records_apply(json_t *records, const json_t *entry) {
  AZ_AUTO_TEXT *key =
      az_text_lower(json_string_value(json_is_string(entry) ? entry : json_object_get(entry, "id")));
  if (!key) return false;
  if (!json_is_string(entry)) return json_object_set(records, key, (json_t *)entry) == 0;
  json_object_del(records, key);
  return true;
}

static bool load_entry(struct az_state *state, const json_t *stored, struct az_error *err) {
  json_auto_t *entry = from_stored(stored, NULL, NULL);
  if (entry && !json_is_string(entry) && !is_record(entry))
    return az_fail(err, AZ_STATE, "is damaged: a resource's record is incomplete");
  json_t *baseline = json_object_get(entry, "baseline");
  if (baseline && json_object_set_new(entry, "baseline",
                                      az_share_common(baseline, json_object_get(entry, "declared"))) != 0)
    return az_fail_memory(err);
  return (entry && az_records_apply(state->records, entry)) || az_fail_memory(err);
}

static bool check_header(const json_t *header, const char *format, struct az_error *err) {
  json_int_t version = json_integer_value(json_object_get(header, "version"));
  if (version > VERSION)
    return az_fail(err, AZ_STATE,
                   "has format version %lld, from a newer release of lua-azure; this one reads %d", version,
                   VERSION);
  json_int_t serial = json_integer_value(json_object_get(header, "serial"));
  if (version < 1 || serial < 1 || serial > 1LL << 53 ||
      !az_text_same(az_json_text(header, "format"), format))
    return az_fail(err, AZ_STATE, "is damaged: it does not start as a %s does", format);
  return true;
}

bool az_snapshot_read(struct az_state *state, const struct az_buf *text, struct az_error *err) {
  json_auto_t *snapshot = az_json_decode(text->data, text->size, err);
  if (!snapshot)
    return err->kind == AZ_MEMORY ? false : az_fail(err, AZ_STATE, "is damaged: %s", err->message);
  if (!check_header(snapshot, SNAPSHOT_FORMAT, err)) return false;
  const json_t *key = json_object_get(snapshot, "key"), *records = json_object_get(snapshot, "resources");
  json_t *outputs = json_object_get(snapshot, "outputs"),
         *subscription = json_object_get(snapshot, "subscription");
  if (json_string_length(key) != AZ_SEAL_KEY_SIZE ||
      strspn(json_string_value(key), "0123456789abcdef") != AZ_SEAL_KEY_SIZE || !records ||
      !all_of_type(records, JSON_OBJECT) || !json_is_object(outputs) ||
      !(json_is_string(subscription) || json_is_null(subscription)))
    return az_fail(err, AZ_STATE, "is damaged: a part of its snapshot is missing");
  AZ_EACH_ITEM (records, record)
    if (!load_entry(state, record, err)) return false;
  if (json_object_size(state->records) != json_array_size(records))
    return az_fail(err, AZ_STATE, "is damaged: two records have one id");
  memcpy(state->seal.key, json_string_value(key), sizeof state->seal.key);
  state->serial = json_integer_value(json_object_get(snapshot, "serial"));
  state->subscription = json_is_string(subscription) ? json_incref(subscription) : NULL;
  json_decref(state->outputs);
  state->outputs = json_incref(outputs);
  return true;
}

/* One record to a line, so that two snapshots compare well as text. */
bool az_snapshot_write(const struct az_state *state, json_int_t serial, struct az_buf *out,
                       struct az_error *err) {
  az_buf_printf(out, "{\"format\":\"" SNAPSHOT_FORMAT "\",\"version\":%d,\"serial\":%lld,\n\"key\":", VERSION,
                serial);
  json_auto_t *key = json_string(state->seal.key);
  if (!write_value(key, out, err)) return false;
  az_buf_puts(out, ",\n\"subscription\":");
  if (!write_value(state->subscription ? state->subscription : json_null(), out, err)) return false;
  az_buf_puts(out, ",\n\"outputs\":");
  if (!az_json_encode(state->outputs, 0, out, err)) return false;
  az_buf_puts(out, ",\n\"resources\":[");
  const char *separator = "\n";
  AZ_EACH_MEMBER (state->records, id, record) {
    az_buf_puts(out, separator);
    separator = ",\n";
    if (!write_value(record, out, err)) return false;
  }
  return az_buf_puts(out, "\n]}\n") || az_fail_memory(err);
}

bool az_journal_write_header(json_int_t serial, struct az_buf *out) {
  return az_buf_printf(out, "{\"format\":\"" JOURNAL_FORMAT "\",\"version\":%d,\"serial\":%lld}\n", VERSION,
                       serial);
}

bool az_journal_write_entry(const json_t *entry, struct az_buf *out, struct az_error *err) {
  return write_value(entry, out, err) && (az_buf_puts(out, "\n") || az_fail_memory(err));
}

/* A crash can tear the end of the journal. No write was sent for a line that is not whole, since each waits
 * for its line to be synced. A bad line before a good one is damage. */
bool az_journal_replay(struct az_state *state, const struct az_buf *text, struct az_error *err) {
  const char *line = az_buf_text(text), *end = line + text->size;
  size_t number = 1, first_bad = 0;
  for (const char *stop; (stop = memchr(line, '\n', (size_t)(end - line))); line = stop + 1, number++) {
    json_auto_t *entry = az_json_decode(line, (size_t)(stop - line), err);
    if (!entry && err->kind == AZ_MEMORY) return false;
    if (!json_is_object(entry) && !json_is_string(entry)) {
      if (!first_bad) first_bad = number;
    } else if (first_bad) {
      return az_fail(err, AZ_STATE, "is damaged: line %zu of its journal cannot be read", first_bad);
    } else if (number == 1) {
      if (!check_header(entry, JOURNAL_FORMAT, err)) return false;
      /* The snapshot was written, and the run ended before it could start the journal afresh. */
      if (json_integer_value(json_object_get(entry, "serial")) < state->serial) return true;
    } else {
      if (!load_entry(state, entry, err)) return false;
      state->changed = true;
    }
  }
  return true;
}
