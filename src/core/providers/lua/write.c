/* The calls that change a resource of a Lua type. Only the gate makes these. */
#include "core/providers/lua/methods.h"

static bool note_holder(struct az_lua_provider *self, const char *key, const char *id, struct az_error *err) {
  return !id || az_map_append(&self->holders, id, (void *)key, err);
}

static bool learn_holders(struct az_lua_provider *self, struct az_error *err) {
  if (self->holders_known) return true;
  self->holders_known = true;

  for (size_t i = 0; i < az_view_count(self->view); i++) {
    struct az_declared declared = az_view_at(self->view, i);
    if (!declared.id || !az_is_lua_key(declared.id)) continue;
    const char *id = az_lua_recorded_id(az_state_record(self->view->state, declared.id));
    if (!note_holder(self, declared.id, id ? id : json_string_value(declared.resource->import), err))
      return false;
  }
  return true;
}

/* The declared resource, if any, that has this record's own id. A rename with no alias makes one: its create
 * gives the same id again, and deleting the old one would delete the new. */
static const struct az_resource *other_holder(const struct az_lua_provider *self,
                                              const struct az_record *record) {
  const char *id = az_lua_recorded_id(record);
  struct az_vector holders = az_map_items(&self->holders, id);
  AZ_EACH (holders, const char, key) {
    struct az_declared other = az_view_written(self->view, key);
    const char *its = az_lua_recorded_id(az_state_record(self->view->state, key));
    bool is_other =
        other.id && !az_text_same(key, record->id) && az_text_same(other.type->name, record->type);
    if (is_other && its && strcmp(its, id) == 0) return other.resource;
  }
  return NULL;
}

/* A function that has ended, however badly, has said all that it knows. One that was given up has not. */
static enum az_outcome finish_change(struct az_job *job, json_t **out_answer, struct az_receipt *out,
                                     struct az_error *err) {
  if (az_host_calls_finish(job, out_answer, err) == AZ_DONE) return AZ_DONE;
  bool given_up = err->kind == AZ_TIMEOUT || err->kind == AZ_CANCELLED || err->kind == AZ_MEMORY;
  out->effect = given_up ? AZ_UNCLEAR : AZ_OVER;
  return AZ_FAIL;
}

static enum az_outcome finish_write(struct az_job *job, const struct az_subject *subject,
                                    const struct az_change *change, struct az_receipt *out,
                                    struct az_error *err) {
  struct az_lua_provider *self = az_lua_provider_of(job->provider);
  json_auto_t *answer = NULL;
  if (finish_change(job, &answer, out, err) == AZ_FAIL) {
    /* A create that gave an id has made the resource, whatever is wrong with its outputs. */
    if (answer && az_lua_take_answer(job, subject, answer, &out->read, err) == AZ_DONE) out->effect = AZ_MADE;
    return AZ_FAIL;
  }
  if (!change->creates && !az_lua_keep_unread_secrets(answer, subject->record)) return az_no_memory(err);

  const char *key = az_view_written(self->view, subject->id).id;
  if (key && !note_holder(self, key, json_string_value(json_object_get(answer, "id")), err)) return AZ_FAIL;
  if (subject->type->traits.grants_access) out->causes_removed |= AZ_ACCESS_GRANTED;
  return az_lua_take_answer(job, subject, answer, &out->read, err);
}

enum az_outcome az_lua_write(struct az_job *job, const struct az_subject *subject,
                             const struct az_change *change, struct az_receipt *out, struct az_error *err) {
  if (job->work) return finish_write(job, subject, change, out, err);

  const json_t *inputs = json_object_get(change->body, "inputs"),
               *outputs = json_object_get(change->body, "outputs");
  const struct az_resource *resource = subject->resource;
  if (change->creates) {
    const char *id = az_is_lua_key(subject->id) ? NULL : subject->id;
    struct az_host_call call = {
        .function = "create", .id = id, .timeout = resource->create_timeout, .recovers = change->recovers};
    return az_lua_call(job, subject, call, inputs, az_lua_last_answer(subject->record), err);
  }

  /* With no update, any change is a replacement; so this only settles a record that a run has left
   * unfinished. */
  if (!az_lua_own_type(subject)->updates) return az_lua_take_answer(job, subject, outputs, &out->read, err);
  struct az_host_call call = {
      .function = "update", .id = az_lua_own_id(subject), .timeout = resource->update_timeout};
  return az_lua_call(job, subject, call, inputs, outputs, err);
}

enum az_outcome az_lua_remove(struct az_job *job, const struct az_subject *subject,
                              const struct az_change *change, struct az_receipt *out, struct az_error *err) {
  (void)change;
  if (job->work) return finish_change(job, NULL, out, err);

  struct az_lua_provider *self = az_lua_provider_of(job->provider);
  const struct az_record *record = subject->record;
  struct az_host_call call = {
      .function = "delete", .id = az_lua_own_id(subject), .timeout = record->delete_timeout};
  out->effect = AZ_NO_EFFECT;
  if (!call.id) return az_lua_refuse_untraceable(record, err);
  if (!learn_holders(self, err)) return AZ_FAIL;

  const struct az_resource *holder = az_is_lua_key(record->id) ? other_holder(self, record) : NULL;
  if (holder)
    return az_done_if(az_warn(self->view->notes, err,
                              "%s is forgotten, not deleted: '%s' has the same id, %s", record->name,
                              holder->name, call.id));

  out->effect = AZ_UNCLEAR;
  return az_lua_call(job, subject, call, NULL,
                     az_lua_last_answer(record) ? az_lua_last_answer(record) : record->declared, err);
}

/* The only action of a Lua type is the one for a one-time secret. */
enum az_outcome az_lua_act(struct az_job *job, const struct az_subject *subject,
                           const struct az_change *change, struct az_receipt *out, struct az_error *err) {
  if (job->work) return finish_change(job, NULL, out, err);
  struct az_host_call call = {.function = change->action, .id = az_lua_own_id(subject)};
  return az_lua_call(job, subject, call, NULL, az_lua_last_answer(subject->record), err);
}
