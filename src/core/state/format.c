/* Reads and writes the snapshot and the journal. Every format version that was ever released is read, and
 * only the newest is written. What cannot be read whole is refused, never repaired by a guess. */
#include "core/state/format.h"
#include "core/model/schema/lua_type.h"
#include "core/state/keys.h"
#include "core/state/owners.h"
#include "core/support/text.h"
#include "core/support/value.h"
#include <string.h>

#define SNAPSHOT_FORMAT "lua-azure state"
#define JOURNAL_FORMAT "lua-azure journal"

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

static bool write_record(const struct az_record *record, struct az_buf *out, struct az_error *err) {
  json_auto_t *object = az_record_encode(record);
  return object ? write_value(object, out, err) : az_fail_memory(err);
}

bool az_records_add(struct az_state *state, struct az_record *record, struct az_error *err) {
  if (!az_vector_add(&state->kept, record, err)) {
    az_record_free(record);
    return false;
  }
  if (record->seal) ((struct az_seal *)record->seal)->cache = state->digest_cache;
  bool is_new = !az_map_get(&state->records, record->id);
  if (!az_map_put(&state->records, record->id, record, err)) return false;
  state->record_count += is_new;
  return true;
}

bool az_records_drop(struct az_state *state, const char *id, struct az_error *err) {
  if (!az_map_get(&state->records, id)) return true;
  state->record_count--;
  return az_map_put(&state->records, id, NULL, err);
}

/* Formats 1 and 2 tell a resource written in Lua only by its API version. */
static bool name_provider(json_t *stored, struct az_error *err) {
  json_t *version = json_object_get(stored, "apiVersion");
  if (!az_text_same(json_string_value(version), AZ_LUA_PROVIDER)) return true;
  return json_object_set(stored, "provider", version) == 0 || az_fail_memory(err);
}

static bool load_record(struct az_state *state, const json_t *stored, struct az_error *err) {
  json_auto_t *object = from_stored(stored, NULL, NULL);
  if (!object) return az_fail_memory(err);
  if (state->version < 3 && !(az_owners_migrate(object, err) && name_provider(object, err))) return false;
  struct az_record *record = az_record_decode(object, err);
  return record && az_records_add(state, record, err);
}

static bool is_ascii(const char *text) {
  while (*text && (unsigned char)*text < 0x80) text++;
  return !*text;
}

/* Records that follow each other are mostly alike, so one copy of what they repeat serves both. `value` has
 * just been decoded, and has no other owner. */
static void share_repeats(json_t *value, const json_t *previous) {
  if (!json_is_object(previous)) return;
  for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
    json_t *member = json_object_iter_value(at), *twin = json_object_get(previous, json_object_iter_key(at));
    if (json_equal(member, twin))
      json_object_iter_set(value, at, twin);
    else
      share_repeats(member, twin);
  }
}

/* Version 1 took an id in another case of a letter such as É for another resource. Then the later one counts.
 */
static bool load_records(struct az_state *state, const json_t *records, struct az_error *err) {
  AZ_EACH_ITEM (records, record) {
    size_t before = state->record_count;
    if (state->version >= 3) share_repeats(record, json_array_get(records, record_index - 1));
    if (!load_record(state, record, err)) return false;
    bool excused = state->version == 1 && !is_ascii(az_json_text(record, "id"));
    if (state->record_count == before && !excused)
      return az_fail(err, AZ_STATE, "is damaged: two records have one id");
  }
  return true;
}

static bool load_entry(struct az_state *state, const json_t *entry, struct az_error *err) {
  const char *id = json_string_value(entry);
  if (!id) return load_record(state, entry, err);

  const struct az_record *record = az_state_record(state, id);
  bool of_another_spelling = state->version == 1 && record && !is_ascii(id) && strcmp(record->id, id) != 0;
  return of_another_spelling || az_records_drop(state, id, err);
}

static bool check_header(const json_t *header, const char *format, bool *out_newer, struct az_error *err) {
  json_int_t version = json_integer_value(json_object_get(header, "version"));
  *out_newer = version > AZ_STATE_VERSION;
  if (*out_newer)
    return az_fail(err, AZ_STATE,
                   "has format version %lld, from a newer release of lua-azure; this one reads %d", version,
                   AZ_STATE_VERSION);
  json_int_t serial = json_integer_value(json_object_get(header, "serial"));
  if (version < 1 || serial < 1 || serial > 1LL << 53 ||
      !az_text_same(az_json_text(header, "format"), format))
    return az_fail(err, AZ_STATE, "is damaged: it does not start as a %s does", format);
  return true;
}

/* A member that is absent, null or of that type. */
static bool read_optional(const json_t *snapshot, const char *name, json_type type, json_t **out) {
  json_t *value = json_object_get(snapshot, name);
  if (!value || json_is_null(value)) return true;
  json_decref(*out);
  *out = json_incref(value);
  return json_typeof(value) == type;
}

bool az_snapshot_read(struct az_state *state, const struct az_buf *text, bool *out_newer,
                      struct az_error *err) {
  json_auto_t *snapshot = az_json_decode(text->data, text->size, err);
  if (!snapshot)
    return err->kind == AZ_MEMORY ? false : az_fail(err, AZ_STATE, "is damaged: %s", err->message);
  if (!check_header(snapshot, SNAPSHOT_FORMAT, out_newer, err)) return false;
  state->serial = json_integer_value(json_object_get(snapshot, "serial"));
  state->version = (int)json_integer_value(json_object_get(snapshot, "version"));

  const json_t *records = json_object_get(snapshot, "resources");
  bool whole = json_is_array(records) && json_is_object(json_object_get(snapshot, "outputs")) &&
               json_object_get(snapshot, "subscription");
  whole &= az_key_read(&state->seal, json_string_value(json_object_get(snapshot, "key")));
  whole &= read_optional(snapshot, "outputs", JSON_OBJECT, &state->outputs);
  whole &= read_optional(snapshot, "subscription", JSON_STRING, &state->subscription);
  whole &= read_optional(snapshot, "endpoint", JSON_STRING, &state->endpoint);
  whole &= read_optional(snapshot, "actions", JSON_OBJECT, &state->actions);
  whole &= read_optional(snapshot, "outputSources", JSON_OBJECT, &state->output_sources);
  whole &= read_optional(snapshot, "lastRun", JSON_OBJECT, &state->last_run);
  whole &= read_optional(snapshot, "references", JSON_OBJECT, &state->references);
  if (!whole) return az_fail(err, AZ_STATE, "is damaged: a part of its snapshot is missing");
  return load_records(state, records, err);
}

static bool write_member(const char *name, const json_t *value, struct az_buf *out, struct az_error *err) {
  az_buf_printf(out, ",\n\"%s\":", name);
  return az_json_encode(value ? value : json_null(), 0, out, err);
}

/* One record to a line, so that two snapshots compare well as text. */
bool az_snapshot_write(const struct az_state *state, json_int_t serial, struct az_buf *out,
                       struct az_error *err) {
  az_buf_printf(out, "{\"format\":\"" SNAPSHOT_FORMAT "\",\"version\":%d,\"serial\":%lld,\n\"key\":\"%s\"",
                AZ_STATE_VERSION, serial, state->seal.stored);
  if (!write_member("subscription", state->subscription, out, err)) return false;
  if (!write_member("endpoint", state->endpoint, out, err)) return false;
  if (!write_member("actions", state->actions, out, err)) return false;
  if (!write_member("lastRun", state->last_run, out, err)) return false;
  if (!write_member("outputs", state->outputs, out, err)) return false;
  if (!write_member("outputSources", state->output_sources, out, err)) return false;
  if (state->references && !write_member("references", state->references, out, err)) return false;

  az_buf_puts(out, ",\n\"resources\":[");
  const char *separator = "\n";
  AZ_EACH_RECORD (state, record) {
    az_buf_puts(out, separator);
    separator = ",\n";
    if (record->line)
      az_buf_puts(out, record->line);
    else if (!write_record(record, out, err))
      return false;
  }
  return az_buf_puts(out, "\n]}\n") || az_fail_memory(err);
}

bool az_journal_write_header(json_int_t serial, struct az_buf *out) {
  return az_buf_printf(out, "{\"format\":\"" JOURNAL_FORMAT "\",\"version\":%d,\"serial\":%lld}\n",
                       AZ_STATE_VERSION, serial);
}

static bool end_line(struct az_buf *out, struct az_error *err) {
  return az_buf_puts(out, "\n") || az_fail_memory(err);
}

/* A record that is ready is likely to be the last of its id. */
bool az_journal_write_record(struct az_record *record, struct az_buf *out, struct az_error *err) {
  size_t start = out->size;
  if (!write_record(record, out, err)) return false;
  if (record->status == AZ_READY && !(record->line = strdup(out->data + start))) return az_fail_memory(err);
  return end_line(out, err);
}

bool az_journal_write_removal(const char *id, struct az_buf *out, struct az_error *err) {
  json_auto_t *entry = json_string(id);
  return write_value(entry, out, err) && end_line(out, err);
}

/* A crash can tear the end of the journal. No write was sent for a line that is not whole, since each waits
 * for its line to be synced. A bad line before a good one is damage. */
bool az_journal_replay(struct az_state *state, const struct az_buf *text, bool *out_newer,
                       struct az_error *err) {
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
      if (!check_header(entry, JOURNAL_FORMAT, out_newer, err)) return false;
      /* The snapshot was written, and the run ended before it could start the journal afresh. */
      if (json_integer_value(json_object_get(entry, "serial")) < state->serial) return true;
    } else {
      if (!load_entry(state, entry, err)) return false;
      state->changed = true;
    }
  }
  return true;
}
