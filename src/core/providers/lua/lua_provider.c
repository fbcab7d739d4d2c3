/* The provider for resources of Lua types: it turns each of the engine's questions and changes into a call of
 * the host's functions. An answer has its secrets marked before the engine sees it, and a record whose own id
 * is lost is refused, never made again or dropped. */
#include "core/providers/lua/lua_provider.h"
#include "core/model/diff/ignored.h"
#include "core/model/id/id.h"
#include "core/providers/lua/calls.h"
#include "core/providers/lua/changes.h"
#include "core/state/owners.h"
#include "core/support/refusal.h"
#include <stdlib.h>

struct lua_provider {
  struct az_provider provider;
  const struct az_run_view *view;
  struct az_host_calls calls;
  struct az_map holders; /* by own id, the keys of the declared resources that have it */
  bool holders_known;
};

static struct lua_provider *provider_of(const struct az_provider *provider) {
  return (struct lua_provider *)provider;
}

/* Identifying */

static const struct az_lua_type *own_type(const struct az_subject *subject) {
  return (const struct az_lua_type *)subject->type;
}

static const struct az_type *find_type(struct az_provider *provider, const struct az_record *record,
                                       struct az_error *err) {
  const struct az_host *host = &provider_of(provider)->calls.host;
  const struct az_lua_type *self = host->find(host->context, record->type, err);
  return self ? &self->type : NULL;
}

static bool is_built_in(const struct az_subject *subject, const struct az_subject *parent) {
  (void)parent;
  return own_type(subject)->comes_with_container;
}

static bool action_changes(const char *action) {
  (void)action;
  return false;
}

static const json_t *last_answer(const struct az_record *record) {
  if (!record) return NULL;
  return record->seen ? record->seen : record->baseline;
}

static const char *recorded_id(const struct az_record *record) {
  return record ? json_string_value(json_object_get(record->baseline, "id")) : NULL;
}

/* The id that the host's functions know the resource by, or NULL if it has none yet. */
static const char *own_id(const struct az_subject *subject) {
  if (!az_is_lua_key(subject->id)) return subject->id;
  if (subject->record && subject->record->baseline) return recorded_id(subject->record);
  return subject->resource ? json_string_value(subject->resource->import) : NULL;
}

/* For a record whose own id is lost. Making another, or dropping the record, would leave the first behind. */
static enum az_outcome refuse_untraceable(const struct az_record *record, struct az_error *err) {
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

/* Calling */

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

/* Such a type is told of the writes that were cut short, and takes out what they have left. */
static bool knows_past(const struct az_lua_type *type) {
  return type->type.traits.own_ids || type->sets_back;
}

/* `call` brings the function, the id and the timeout. */
static enum az_outcome start(struct az_job *job, const struct az_subject *subject, struct az_host_call call,
                             const json_t *inputs, const json_t *answer, struct az_error *err) {
  struct lua_provider *self = provider_of(job->provider);
  json_auto_t *plain_inputs = inputs ? az_value_reveal(inputs) : NULL;
  json_auto_t *outputs = answer ? plain_outputs(answer) : NULL;
  if ((inputs && !plain_inputs) || (answer && !outputs)) return az_no_memory(err);

  const struct az_record *record = subject->record;
  bool tells_past = record && (knows_past(own_type(subject)) || strcmp(call.function, "update") == 0);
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

/* Reading */

/* An output is secret if it is listed so, has the place of a secret input, or echoes any secret. */
static json_t *conceal(struct az_provider *provider, const struct az_subject *subject, const json_t *answer) {
  const struct az_record *record = subject->record;
  struct az_redactor *redactor = provider_of(provider)->view->notes->redactor;
  const json_t *listed = record ? record->secret_outputs : NULL;
  if (subject->resource) listed = subject->resource->secret_outputs;

  json_t *marked = az_secrets_at(answer, listed);
  const json_t *models[] = {subject->body, record ? record->declared : NULL,
                            record ? record->baseline : NULL};
  for (size_t i = 0; marked && i < sizeof models / sizeof *models; i++) {
    json_auto_t *before = marked;
    marked = az_secrets_mirror(before, models[i]);
  }

  json_auto_t *by_place = marked;
  if (!by_place || !az_redactor_learn(redactor, by_place)) return NULL;
  return az_secrets_echoed(by_place, redactor);
}

/* A secret that only `create` could give is not lost because `read` leaves it out. */
static bool keep_unread_secrets(json_t *answer, const struct az_record *record) {
  AZ_EACH_MEMBER (last_answer(record), key, value) {
    if (az_mark_of(value) != AZ_DIGEST || json_object_get(answer, key)) continue;
    if (json_object_set(answer, key, value) != 0) return false;
  }
  return true;
}

static enum az_outcome sight(struct az_job *job, const struct az_subject *subject, const json_t *answer,
                             struct az_read_result *out, struct az_error *err) {
  az_read_result_clear(out);
  *out = (struct az_read_result){.source = AZ_READ, .exists = answer != NULL};
  if (!answer) return AZ_DONE;
  return az_done_if(az_json_set(&out->answer, conceal(job->provider, subject, answer), err));
}

static enum az_outcome read_resource(struct az_job *job, const struct az_subject *subject, enum az_look look,
                                     struct az_read_result *out, struct az_error *err) {
  const struct az_record *record = subject->record;
  json_auto_t *answer = NULL;
  if (job->work) {
    AZ_TRY(az_host_calls_finish(job, &answer, err));
    if (answer && !keep_unread_secrets(answer, record)) return az_no_memory(err);
    /* An answer that has not changed shares the record's memory. */
    bool is_same = json_is_true(answer) || json_equal(answer, last_answer(record));
    return sight(job, subject, is_same ? last_answer(record) : answer, out, err);
  }

  const char *id = own_id(subject);
  if (!id && record) return refuse_untraceable(record, err);
  if (id && own_type(subject)->reads) {
    /* The host is not given the secrets among the outputs, so it could not give those back. */
    bool may_list = look == AZ_GLANCE && !provider_of(job->provider)->view->settings->avoids_listings &&
                    last_answer(record) && !az_value_holds(last_answer(record), AZ_DIGEST);
    struct az_host_call call = {.function = "read", .id = id, .may_list = may_list};
    return start(job, subject, call, NULL, last_answer(record), err);
  }

  /* With no way to look, the record is believed, and so is an import. */
  if (id) answer = last_answer(record) ? az_json_share(last_answer(record)) : json_pack("{s:s}", "id", id);
  if (id && !answer) return az_no_memory(err);
  return sight(job, subject, answer, out, err);
}

/* An answer is always read whole, so what it lacks cannot be had by asking again. */
static enum az_outcome ask(struct az_provider *provider, struct az_task *task,
                           const struct az_subject *subject, const char *action, const json_t *body,
                           const char *occasion, const json_t **out, struct az_error *err) {
  (void)provider, (void)task, (void)body, (void)occasion;
  *out = NULL;
  return action ? az_refuse(err, AZ_PROGRAM, "azure.invoke: %s has no actions", subject->type->name)
                : AZ_DONE;
}

/* A holder is asked which of the resources that the stack has let go of in it are still there. */
static enum az_outcome ask_holder(struct az_job *job, const struct az_subject *subject,
                                  const struct az_inquiry *inquiry, struct az_error *err) {
  json_auto_t *inputs = json_pack("{s:[]}", "released");
  if (!inputs) return az_no_memory(err);
  AZ_EACH_MEMBER (inquiry->owners, key, entry) {
    const char *id = az_released_id(entry);
    if (!id || inquiry->is_ours(inquiry->context, id)) continue;
    if (json_array_append_new(json_object_get(inputs, "released"), json_string(id)) != 0)
      return az_no_memory(err);
  }
  return start(job, subject, (struct az_host_call){.function = "contents", .id = own_id(subject)}, inputs,
               last_answer(subject->record), err);
}

/* The names that the host lists are told apart by their letter case. */
static enum az_outcome contents(struct az_job *job, const struct az_subject *subject,
                                const struct az_inquiry *inquiry, json_t **out, struct az_error *err) {
  bool is_holder = own_type(subject)->handles;
  if (!subject->type->traits.has_contents && !is_holder) return AZ_DONE;
  if (!job->work && is_holder) return ask_holder(job, subject, inquiry, err);
  if (!job->work)
    return start(job, subject, (struct az_host_call){.function = "contents", .id = own_id(subject)}, NULL,
                 NULL, err);

  json_auto_t *answer = NULL;
  AZ_TRY(az_host_calls_finish(job, &answer, err));
  AZ_EACH_ITEM (json_object_get(answer, "ids"), item) {
    AZ_AUTO_BUF id = {0};
    if (az_buf_puts(&id, json_string_value(item)))
      az_view_tell_case_apart(provider_of(job->provider)->view, &id);
    if (id.failed) return az_no_memory(err);
    if (!inquiry->is_ours(inquiry->context, id.data) && !az_json_append(out, json_string(id.data), err))
      return AZ_FAIL;
  }
  return AZ_DONE;
}

/* Comparing */

static bool give_reason(const struct az_subject *subject, struct az_comparison *comparison,
                        struct az_error *err) {
  bool updates = own_type(subject)->updates;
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
  return start(job, subject, (struct az_host_call){.function = function, .id = subject->id}, inputs, answer,
               err);
}

/* The answer's `foreign` has a `path` for each, and an `id` if it could be a resource of its own. */
static bool take_foreign(const struct az_job *job, const json_t *answer, struct az_comparison *out,
                         struct az_error *err) {
  AZ_EACH_ITEM (json_object_get(answer, "foreign"), entry) {
    const char *id = az_json_text(entry, "id");
    if (id && az_view_stands_alone(provider_of(job->provider)->view, id)) continue;
    if (!az_json_append(&out->foreign, json_incref(json_object_get(entry, "path")), err)) return false;
  }
  return true;
}

/* This takes requests, so only an update is worth it. */
static enum az_outcome find_foreign(struct az_job *job, const struct az_subject *subject,
                                    const struct az_read_result *read, struct az_comparison *out,
                                    struct az_error *err) {
  if (!own_type(subject)->handles || !subject->id || read->source != AZ_READ) return AZ_DONE;
  if (!job->work) {
    json_auto_t *masked = az_value_mask(read->answer);
    return masked ? ask_foreign(job, subject, "foreign", masked, err) : az_no_memory(err);
  }

  json_auto_t *answer = NULL;
  if (az_host_calls_finish(job, &answer, err) == AZ_DONE)
    return az_done_if(take_foreign(job, answer, out, err));
  return az_done_if(err->kind == AZ_HTTP &&
                    az_warn(provider_of(job->provider)->view->notes, err,
                            "%s: others' members stay, but cannot be listed: %s", subject->id, err->message));
}

/* The output "@leftover" has what the provider itself has written for a while, in the form of a body. */
static bool add_remains(const struct az_subject *subject, const struct az_seal *seal,
                        const struct az_sides *sides, json_t *changes) {
  const struct az_lua_type *type = own_type(subject);
  const struct az_record *record = subject->record;
  const json_t *ignored = subject->resource ? subject->resource->ignored : NULL;

  /* A user's `update` is given all the inputs, and so takes out those that it is not given. */
  bool undoes_attempts = record && (knows_past(type) || az_is_lua_key(record->id));
  AZ_EACH_ITEM (undoes_attempts ? record->attempted : NULL, attempt)
    if (!az_lua_add_remains(type, seal, sides, attempt, ignored, changes)) return false;
  if (!knows_past(type)) return true;

  const json_t *first_attempt = record && !record->baseline ? record->declared : NULL;
  return az_lua_add_remains(type, seal, sides, first_attempt, ignored, changes) &&
         az_lua_add_remains(type, seal, sides, json_object_get(sides->live, "@leftover"), NULL, changes);
}

static enum az_outcome compare_absent(struct az_job *job, const struct az_subject *subject,
                                      const struct az_read_result *read, struct az_comparison *out,
                                      struct az_error *err) {
  if (!own_type(subject)->recovers || !subject->id || read->source != AZ_READ) return AZ_DONE;
  if (!job->work) return ask_foreign(job, subject, "recoverable", last_answer(subject->record), err);

  json_auto_t *deleted = NULL;
  AZ_TRY(az_host_calls_finish(job, &deleted, err));
  out->recovers = deleted != NULL;
  return az_done_if(take_foreign(job, deleted, out, err));
}

static enum az_outcome compare(struct az_job *job, const struct az_subject *subject,
                               const struct az_read_result *read, struct az_comparison *out,
                               struct az_error *err) {
  const struct az_record *record = subject->record;
  const struct az_resource *resource = subject->resource;
  az_comparison_clear(out);
  if (record && subject->id && !own_id(subject)) return refuse_untraceable(record, err);
  if (!read->exists) return compare_absent(job, subject, read, out, err);

  struct az_sides sides = {.declared = subject->body, .live = read->answer};
  if (record && record->baseline) {
    sides.applied = record->declared;
    sides.baseline = record->baseline;
  }

  const struct az_seal *seal = az_state_seal(provider_of(job->provider)->view->state, record);
  out->changes = az_lua_changes(own_type(subject), seal, &sides, resource ? resource->ignored : NULL,
                                resource ? resource->replace_on : NULL);
  if (!out->changes || !add_remains(subject, seal, &sides, out->changes)) return az_no_memory(err);
  if (json_array_size(out->changes) == 0) return AZ_DONE;
  AZ_TRY(find_foreign(job, subject, read, out, err));

  json_auto_t *others =
      az_lua_undeclared(own_type(subject), seal, &sides, resource ? resource->ignored : NULL);
  if (!others) return az_no_memory(err);
  AZ_EACH_ITEM (others, change)
    if (!az_json_append(&out->carried, json_incref(json_object_get(change, "path")), err)) return AZ_FAIL;
  return az_done_if(give_reason(subject, out, err));
}

static json_t *drift(struct az_provider *provider, const struct az_subject *subject, const json_t *answer) {
  const struct az_record *record = subject->record;
  struct az_sides sides = {.declared = record->declared,
                           .baseline = record->accepted ? record->accepted : record->baseline,
                           .live = answer};
  const struct az_seal *seal = az_state_seal(provider_of(provider)->view->state, record);
  const json_t *ignored = subject->resource ? subject->resource->ignored : NULL;
  return json_pack("{so sO*}", "changes", az_lua_undeclared(own_type(subject), seal, &sides, ignored),
                   "writable", own_type(subject)->settings ? answer : NULL);
}

/* The path of "<collection>/<holder>+<name>" is "<collection>[<name>]". */
static json_t *path_of_held(const char *id) {
  const char *key = az_id_name(id), *collection = key - 1, *plus = strchr(key, '+');
  while (collection > id && collection[-1] != '/') collection--;
  return json_sprintf("%.*s[%s]", (int)(key - 1 - collection), collection, plus ? plus + 1 : key);
}

/* A holder's children are sought where the guard on its delete seeks them. Each is known by its id,
 * and may have arguments that would keep it. */
static enum az_outcome new_children(struct az_job *job, const struct az_subject *subject, json_t *found,
                                    struct az_error *err) {
  const struct az_run_view *view = provider_of(job->provider)->view;
  const struct az_record *record = subject->record;
  if (!own_type(subject)->handles) return AZ_DONE;
  if (!job->work)
    return start(job, subject, (struct az_host_call){.function = "contents", .id = own_id(subject)}, NULL,
                 last_answer(record), err);

  json_auto_t *answer = NULL;
  if (az_host_calls_finish(job, &answer, err) == AZ_FAIL)
    return az_done_if(err->kind == AZ_HTTP &&
                      az_warn(view->notes, err, "%s: its children cannot be checked for drift: %s",
                              record->name, err->message));

  json_t *children = json_object();
  if (json_object_set_new(found, "children", children) != 0) return az_no_memory(err);
  AZ_EACH_ITEM (json_object_get(answer, "ids"), item) {
    const char *id = json_string_value(item);
    if (az_view_stands_alone(view, id) || az_owner_in(record->owners, id) == AZ_OWNER_RELEASED) continue;

    AZ_AUTO_TEXT *key = az_text_lower(id);
    if (json_object_set_new(children, key, json_object()) != 0) return az_no_memory(err);
    if (json_object_get(record->accepted_children, key)) continue;
    json_t *change = json_pack("{so sO sO sb sO*}", "path", path_of_held(id), "id", item, "after", item,
                               "drift", true, "child", json_object_get(json_object_get(answer, "keeps"), id));
    if (json_array_append_new(json_object_get(found, "changes"), change) != 0) return az_no_memory(err);
  }
  return AZ_DONE;
}

/* What is written is the inputs, with the outputs that the resource has now. */
static bool compose(struct az_provider *provider, const struct az_subject *subject,
                    const struct az_read_result *read, const struct az_comparison *shown,
                    struct az_composition *out, struct az_error *err) {
  (void)shown;
  const struct az_record *record = read->exists ? subject->record : NULL;
  const struct az_seal *seal = az_state_seal(provider_of(provider)->view->state, record);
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

static bool dispose(struct az_provider *provider, const struct az_subject *subject, bool container_goes,
                    struct az_removal *out, struct az_error *err) {
  (void)provider, (void)err;
  bool goes_along = container_goes && own_type(subject)->goes_with_container;
  out->kind = goes_along ? AZ_TAKEN_ALONG : AZ_DELETED;
  return true;
}

static bool keep_texts(const json_t **field, const json_t *object, const json_t *names, json_t *holder) {
  if (!object || !names) return true;
  json_t *texts = az_lua_texts(object, names);
  *field = texts;
  return json_array_append_new(holder, texts) == 0;
}

static bool remember(struct az_provider *provider, const struct az_subject *subject,
                     const struct az_write_result *result, struct az_record *record, json_t *holder,
                     struct az_error *err) {
  (void)provider;
  const struct az_lua_type *type = own_type(subject);
  return (keep_texts(&record->handles, result ? result->after : NULL, type->handles, holder) &&
          keep_texts(&record->held_by, record->declared, type->held_by, holder)) ||
         az_fail_memory(err);
}

/* Changing */

static bool note_holder(struct lua_provider *self, const char *key, const char *id, struct az_error *err) {
  return !id || az_map_append(&self->holders, id, (void *)key, err);
}

static bool learn_holders(struct lua_provider *self, struct az_error *err) {
  if (self->holders_known) return true;
  self->holders_known = true;

  for (size_t i = 0; i < az_view_count(self->view); i++) {
    struct az_declared declared = az_view_at(self->view, i);
    if (!declared.id || !az_is_lua_key(declared.id)) continue;
    const char *id = recorded_id(az_state_record(self->view->state, declared.id));
    if (!note_holder(self, declared.id, id ? id : json_string_value(declared.resource->import), err))
      return false;
  }
  return true;
}

/* The declared resource, if any, that has this record's own id. A rename with no alias makes one: its create
 * gives the same id again, and deleting the old one would delete the new. */
static const struct az_resource *other_holder(const struct lua_provider *self,
                                              const struct az_record *record) {
  const char *id = recorded_id(record);
  struct az_vector holders = az_map_items(&self->holders, id);
  AZ_EACH (holders, const char, key) {
    struct az_declared other = az_view_written(self->view, key);
    const char *its = recorded_id(az_state_record(self->view->state, key));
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
  struct lua_provider *self = provider_of(job->provider);
  json_auto_t *answer = NULL;
  if (finish_change(job, &answer, out, err) == AZ_FAIL) {
    /* A create that gave an id has made the resource, whatever is wrong with its outputs. */
    if (answer && sight(job, subject, answer, &out->read, err) == AZ_DONE) out->effect = AZ_MADE;
    return AZ_FAIL;
  }
  if (!change->creates && !keep_unread_secrets(answer, subject->record)) return az_no_memory(err);

  const char *key = az_view_written(self->view, subject->id).id;
  if (key && !note_holder(self, key, json_string_value(json_object_get(answer, "id")), err)) return AZ_FAIL;
  if (subject->type->traits.grants_access) out->causes_removed |= AZ_ACCESS_GRANTED;
  return sight(job, subject, answer, &out->read, err);
}

static enum az_outcome write_resource(struct az_job *job, const struct az_subject *subject,
                                      const struct az_change *change, struct az_receipt *out,
                                      struct az_error *err) {
  if (job->work) return finish_write(job, subject, change, out, err);

  const json_t *inputs = json_object_get(change->body, "inputs"),
               *outputs = json_object_get(change->body, "outputs");
  const struct az_resource *resource = subject->resource;
  if (change->creates) {
    const char *id = az_is_lua_key(subject->id) ? NULL : subject->id;
    struct az_host_call call = {
        .function = "create", .id = id, .timeout = resource->create_timeout, .recovers = change->recovers};
    return start(job, subject, call, inputs, last_answer(subject->record), err);
  }

  /* With no update, any change is a replacement; so this only settles a record that a run has left
   * unfinished. */
  if (!own_type(subject)->updates) return sight(job, subject, outputs, &out->read, err);
  struct az_host_call call = {
      .function = "update", .id = own_id(subject), .timeout = resource->update_timeout};
  return start(job, subject, call, inputs, outputs, err);
}

static enum az_outcome remove_resource(struct az_job *job, const struct az_subject *subject,
                                       const struct az_change *change, struct az_receipt *out,
                                       struct az_error *err) {
  (void)change;
  if (job->work) return finish_change(job, NULL, out, err);

  struct lua_provider *self = provider_of(job->provider);
  const struct az_record *record = subject->record;
  struct az_host_call call = {.function = "delete", .id = own_id(subject), .timeout = record->delete_timeout};
  out->effect = AZ_NO_EFFECT;
  if (!call.id) return refuse_untraceable(record, err);
  if (!learn_holders(self, err)) return AZ_FAIL;

  const struct az_resource *holder = az_is_lua_key(record->id) ? other_holder(self, record) : NULL;
  if (holder)
    return az_done_if(az_warn(self->view->notes, err,
                              "%s is forgotten, not deleted: '%s' has the same id, %s", record->name,
                              holder->name, call.id));

  out->effect = AZ_UNCLEAR;
  return start(job, subject, call, NULL, last_answer(record) ? last_answer(record) : record->declared, err);
}

/* The only action of a Lua type is the one for a one-time secret. */
static enum az_outcome act(struct az_job *job, const struct az_subject *subject,
                           const struct az_change *change, struct az_receipt *out, struct az_error *err) {
  if (job->work) return finish_change(job, NULL, out, err);
  struct az_host_call call = {.function = change->action, .id = own_id(subject)};
  return start(job, subject, call, NULL, last_answer(subject->record), err);
}

/* Being driven */

static void cancel(struct az_job *job) { az_host_calls_cancel(&provider_of(job->provider)->calls, job); }
static void abandon(struct az_provider *provider) { (void)provider; /* no call is shared */ }

static bool poll_calls(struct az_provider *provider) {
  return az_host_calls_poll(&provider_of(provider)->calls);
}

static void close_provider(struct az_provider *provider) {
  az_map_free_vectors(&provider_of(provider)->holders);
  free(provider);
}

struct az_provider *az_lua_provider_new(const struct az_run_view *view, struct az_host host,
                                        struct az_error *err) {
  static const struct az_provider_methods methods = {
      .name = AZ_LUA_PROVIDER,
      .find_type = find_type,
      .is_built_in = is_built_in,
      .action_changes = action_changes,
      .read = read_resource,
      .ask = ask,
      .contents = contents,
      .conceal = conceal,
      .compare = compare,
      .drift = drift,
      .new_children = new_children,
      .compose = compose,
      .dispose = dispose,
      .remember = remember,
      .write = write_resource,
      .remove = remove_resource,
      .act = act,
      .close = close_provider,
  };
  struct lua_provider *self = malloc(sizeof *self);
  if (!self) {
    az_fail_memory(err);
    return NULL;
  }

  *self = (struct lua_provider){.provider = {{az_host_calls_flight, cancel, abandon, poll_calls}, &methods},
                                .view = view,
                                .calls.host = host};
  return &self->provider;
}
