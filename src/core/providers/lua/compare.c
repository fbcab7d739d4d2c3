/* What a write to a resource of a Lua type would change, what it leaves to others, and what it sends. */
#include "core/model/diff/ignored.h"
#include "core/providers/lua/changes.h"
#include "core/providers/lua/methods.h"

static bool give_reason(const struct az_subject *subject, struct az_comparison *comparison,
                        struct az_error *err) {
  bool updates = az_lua_own_type(subject)->updates;
  AZ_EACH_ITEM (comparison->changes, change) {
    const char *path = az_json_text(change, "path"), *why = az_json_text(change, "replaces");
    if (az_value_holds(json_object_get(change, "after"), AZ_UNKNOWN)) continue; /* it may prove the same */
    if (why) return az_text_set(&comparison->reason, err, "%s %s", path, why);
    if (!updates)
      return az_text_set(&comparison->reason, err, "%s changes, and %s has no update", path,
                         subject->type->name);
  }
  return true;
}

/* For a function that tells what stays although it is not declared. It needs no secret for that. */
static enum az_outcome ask_foreign(struct az_job *job, const struct az_subject *subject, const char *function,
                                   const json_t *answer, struct az_error *err) {
  json_auto_t *inputs = subject->body ? az_value_mask(subject->body) : json_object();
  if (!inputs) return az_no_memory(err);
  return az_lua_call(job, subject, (struct az_host_call){.function = function, .id = subject->id}, inputs,
                     answer, err);
}

/* The answer's `foreign` has a `path` for each, and an `id` if it could be a resource of its own. */
static bool take_foreign(const struct az_job *job, const json_t *answer, struct az_comparison *out,
                         struct az_error *err) {
  AZ_EACH_ITEM (json_object_get(answer, "foreign"), entry) {
    const char *id = az_json_text(entry, "id");
    if (id && az_view_stands_alone(az_lua_provider_of(job->provider)->view, id)) continue;
    if (!az_json_append(&out->foreign, json_incref(json_object_get(entry, "path")), err)) return false;
  }
  return true;
}

/* This takes requests, so only an update is worth it. */
static enum az_outcome find_foreign(struct az_job *job, const struct az_subject *subject,
                                    const struct az_read_result *read, struct az_comparison *out,
                                    struct az_error *err) {
  if (!az_lua_own_type(subject)->handles || !subject->id || read->source != AZ_READ) return AZ_DONE;
  if (!job->work) {
    json_auto_t *masked = az_value_mask(read->answer);
    return masked ? ask_foreign(job, subject, "foreign", masked, err) : az_no_memory(err);
  }

  json_auto_t *answer = NULL;
  if (az_host_calls_finish(job, &answer, err) == AZ_DONE)
    return az_done_if(take_foreign(job, answer, out, err));
  return az_done_if(err->kind == AZ_HTTP &&
                    az_warn(az_lua_provider_of(job->provider)->view->notes, err,
                            "%s: others' members stay, but cannot be listed: %s", subject->id, err->message));
}

/* The output "@leftover" has what the provider itself has written for a while, in the form of a body. */
static bool add_remains(const struct az_subject *subject, const struct az_seal *seal,
                        const struct az_sides *sides, json_t *changes) {
  const struct az_lua_type *type = az_lua_own_type(subject);
  const struct az_record *record = subject->record;
  const json_t *ignored = subject->resource ? subject->resource->ignored : NULL;

  /* A user's `update` is given all the inputs, and so takes out those that it is not given. */
  bool undoes_attempts = record && (az_lua_knows_past(type) || az_is_lua_key(record->id));
  AZ_EACH_ITEM (undoes_attempts ? record->attempted : NULL, attempt)
    if (!az_lua_add_remains(type, seal, sides, attempt, ignored, changes)) return false;
  if (!az_lua_knows_past(type)) return true;

  const json_t *first_attempt = record && !record->baseline ? record->declared : NULL;
  return az_lua_add_remains(type, seal, sides, first_attempt, ignored, changes) &&
         az_lua_add_remains(type, seal, sides, json_object_get(sides->live, "@leftover"), NULL, changes);
}

static enum az_outcome compare_absent(struct az_job *job, const struct az_subject *subject,
                                      const struct az_read_result *read, struct az_comparison *out,
                                      struct az_error *err) {
  if (!az_lua_own_type(subject)->recovers || !subject->id || read->source != AZ_READ) return AZ_DONE;
  if (!job->work) return ask_foreign(job, subject, "recoverable", az_lua_last_answer(subject->record), err);

  json_auto_t *deleted = NULL;
  AZ_TRY(az_host_calls_finish(job, &deleted, err));
  out->recovers = deleted != NULL;
  return az_done_if(take_foreign(job, deleted, out, err));
}

enum az_outcome az_lua_compare(struct az_job *job, const struct az_subject *subject,
                               const struct az_read_result *read, struct az_comparison *out,
                               struct az_error *err) {
  const struct az_record *record = subject->record;
  const struct az_resource *resource = subject->resource;
  az_comparison_clear(out);
  if (record && subject->id && !az_lua_own_id(subject)) return az_lua_refuse_untraceable(record, err);
  if (!read->exists) return compare_absent(job, subject, read, out, err);

  struct az_sides sides = {.declared = subject->body, .live = read->answer};
  if (record && record->baseline) {
    sides.applied = record->declared;
    sides.baseline = record->baseline;
  }

  const struct az_seal *seal = az_state_seal(az_lua_provider_of(job->provider)->view->state, record);
  out->changes = az_lua_changes(az_lua_own_type(subject), seal, &sides, resource ? resource->ignored : NULL,
                                resource ? resource->replace_on : NULL);
  if (!out->changes || !add_remains(subject, seal, &sides, out->changes)) return az_no_memory(err);
  if (json_array_size(out->changes) == 0) return AZ_DONE;
  AZ_TRY(find_foreign(job, subject, read, out, err));

  json_auto_t *others =
      az_lua_undeclared(az_lua_own_type(subject), seal, &sides, resource ? resource->ignored : NULL);
  if (!others) return az_no_memory(err);
  AZ_EACH_ITEM (others, change)
    if (!az_json_append(&out->carried, json_incref(json_object_get(change, "path")), err)) return AZ_FAIL;
  return az_done_if(give_reason(subject, out, err));
}

json_t *az_lua_drift(struct az_provider *provider, const struct az_subject *subject, const json_t *answer) {
  const struct az_record *record = subject->record;
  struct az_sides sides = {.declared = record->declared,
                           .baseline = record->accepted ? record->accepted : record->baseline,
                           .live = answer};
  const struct az_seal *seal = az_state_seal(az_lua_provider_of(provider)->view->state, record);
  const json_t *ignored = subject->resource ? subject->resource->ignored : NULL;
  return json_pack("{so sO*}", "changes", az_lua_undeclared(az_lua_own_type(subject), seal, &sides, ignored),
                   "writable", az_lua_own_type(subject)->settings ? answer : NULL);
}

/* What is written is the inputs, with the outputs that the resource has now. */
bool az_lua_compose(struct az_provider *provider, const struct az_subject *subject,
                    const struct az_read_result *read, const struct az_comparison *shown,
                    struct az_composition *out, struct az_error *err) {
  (void)shown;
  const struct az_record *record = read->exists ? subject->record : NULL;
  const struct az_seal *seal = az_state_seal(az_lua_provider_of(provider)->view->state, record);
  const json_t *ignored = subject->resource->ignored;
  az_composition_clear(out);

  /* The record holds what was sent, so that a value that is no longer ignored shows as an edit. */
  struct az_sides sides = {record ? record->declared : NULL, subject->body, record ? record->baseline : NULL,
                           read->answer};
  out->own = read->exists && ignored ? az_ignored_for_update(seal, &sides, ignored, err)
                                     : az_json_share(subject->body);
  if (!out->own) return false;

  out->wraps = true;
  out->whole = json_pack("{s:O, s:O*}", "inputs", out->own, "outputs", read->answer);
  return out->whole ? true : az_fail_memory(err);
}
