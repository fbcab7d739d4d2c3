/* What a function of the host is told of a resource: its own id, and its values as plain JSON. */
#include "core/providers/lua/methods.h"
#include "core/support/refusal.h"
#include <assert.h>

const json_t *az_lua_last_answer(const struct az_record *record) {
  if (!record) return NULL;
  return record->seen ? record->seen : record->baseline;
}

const char *az_lua_recorded_id(const struct az_record *record) {
  return record ? json_string_value(json_object_get(record->baseline, "id")) : NULL;
}

const char *az_lua_own_id(const struct az_subject *subject) {
  if (!az_is_lua_key(subject->id)) return subject->id;
  if (subject->record && subject->record->baseline) return az_lua_recorded_id(subject->record);
  return subject->resource ? json_string_value(subject->resource->import) : NULL;
}

enum az_outcome az_lua_refuse_untraceable(const struct az_record *record, struct az_error *err) {
  if (record->baseline)
    return az_refuse(
        err, AZ_STATE,
        "its id holds a secret, so the state does not have it. Deal with the %s yourself, then run "
        "`azlua state remove %s`",
        record->type, record->name);
  return az_refuse(
      err, AZ_CONFLICT,
      "an earlier run was cut short while creating this %s, so it may exist, under an id that is not "
      "known. If it does, declare it with import = \"<its id>\"; if not, run `azlua state remove %s`",
      record->type, record->name);
}

bool az_lua_knows_past(const struct az_lua_type *type) {
  return type->type.traits.own_ids || type->sets_back;
}

static json_t *without_digests(const json_t *value, const char *key, void *unused) {
  (void)key;
  if (az_mark_of(value) == AZ_DIGEST) return az_mark_new(AZ_WITHHELD, NULL);
  return az_value_map(value, without_digests, unused);
}

/* The state has only the digest of a secret output, so the host is given the others. */
static json_t *plain_outputs(const json_t *answer) {
  json_auto_t *known = without_digests(answer, NULL, NULL);
  return known ? az_value_reveal(known) : NULL;
}

enum az_outcome az_lua_call(struct az_job *job, const struct az_subject *subject, struct az_host_call call,
                            const json_t *inputs, const json_t *answer, struct az_error *err) {
  struct az_lua_provider *self = az_lua_provider_of(job->provider);
  json_auto_t *plain_inputs = inputs ? az_value_reveal(inputs) : NULL;
  json_auto_t *outputs = answer ? plain_outputs(answer) : NULL;
  if ((inputs && !plain_inputs) || (answer && !outputs)) return az_no_memory(err);

  const struct az_record *record = subject->record;
  assert(record || subject->resource);
  bool tells_past =
      record && (az_lua_knows_past(az_lua_own_type(subject)) || strcmp(call.function, "update") == 0);
  json_auto_t *past = tells_past ? json_pack("[O?O?]", record->declared, record->attempted) : NULL;
  json_auto_t *masked = past ? az_value_mask(past) : NULL;
  if (tells_past && !masked) return az_no_memory(err);

  call.applied = tells_past && record->declared ? json_array_get(masked, 0) : NULL;
  call.attempted = tells_past && record->attempted ? json_array_get(masked, 1) : NULL;
  call.since = record ? record->since : 0;
  call.import_id = subject->resource ? json_string_value(subject->resource->import) : NULL;
  call.type_name = subject->type->name;
  call.name = subject->resource ? subject->resource->name : subject->record->name;
  call.inputs = plain_inputs;
  call.outputs = outputs;
  call.client = subject->client;
  call.importing = !subject->record && subject->resource && subject->resource->import;
  call.access_granted = self->view->notes->causes_removed & AZ_ACCESS_IS_NEW;
  return az_host_calls_start(&self->calls, job, call, subject->type->traits.on_data_plane, err);
}
