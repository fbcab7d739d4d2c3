/* Reads a resource of a Lua type, and what it holds. An answer has its secrets marked before the engine sees
 * it. */
#include "core/model/id/id.h"
#include "core/providers/lua/methods.h"
#include "core/state/owners.h"
#include "core/support/refusal.h"

/* An output is secret if it is listed so, has the place of a secret input, or echoes any secret. */
json_t *az_lua_conceal(struct az_provider *provider, const struct az_subject *subject, const json_t *answer) {
  const struct az_record *record = subject->record;
  struct az_redactor *redactor = az_lua_provider_of(provider)->view->notes->redactor;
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

bool az_lua_keep_unread_secrets(json_t *answer, const struct az_record *record) {
  AZ_EACH_MEMBER (az_lua_last_answer(record), key, value) {
    if (az_mark_of(value) != AZ_DIGEST || json_object_get(answer, key)) continue;
    if (json_object_set(answer, key, value) != 0) return false;
  }
  return true;
}

enum az_outcome az_lua_take_answer(struct az_job *job, const struct az_subject *subject, const json_t *answer,
                                   struct az_read_result *out, struct az_error *err) {
  az_read_result_clear(out);
  *out = (struct az_read_result){.source = AZ_READ, .exists = answer != NULL};
  if (!answer) return AZ_DONE;
  return az_done_if(az_json_set(&out->answer, az_lua_conceal(job->provider, subject, answer), err));
}

enum az_outcome az_lua_read(struct az_job *job, const struct az_subject *subject, enum az_look look,
                            struct az_read_result *out, struct az_error *err) {
  const struct az_record *record = subject->record;
  json_auto_t *answer = NULL;
  if (job->work) {
    AZ_TRY(az_host_calls_finish(job, &answer, err));
    if (answer && !az_lua_keep_unread_secrets(answer, record)) return az_no_memory(err);
    /* An answer that has not changed shares the record's memory. */
    bool is_same = json_is_true(answer) || json_equal(answer, az_lua_last_answer(record));
    return az_lua_take_answer(job, subject, is_same ? az_lua_last_answer(record) : answer, out, err);
  }

  const char *id = az_lua_own_id(subject);
  if (!id && record) return az_lua_refuse_untraceable(record, err);
  if (id && az_lua_own_type(subject)->reads) {
    /* The host is not given the secrets among the outputs, so it could not give those back. */
    bool may_list = look == AZ_GLANCE &&
                    !az_lua_provider_of(job->provider)->view->settings->avoids_listings &&
                    az_lua_last_answer(record) && !az_value_holds(az_lua_last_answer(record), AZ_DIGEST);
    struct az_host_call call = {.function = "read", .id = id, .may_list = may_list};
    return az_lua_call(job, subject, call, NULL, az_lua_last_answer(record), err);
  }

  /* With no way to look, the record is believed, and so is an import. */
  if (id)
    answer =
        az_lua_last_answer(record) ? az_json_share(az_lua_last_answer(record)) : json_pack("{s:s}", "id", id);
  if (id && !answer) return az_no_memory(err);
  return az_lua_take_answer(job, subject, answer, out, err);
}

/* An answer is always read whole, so what it lacks cannot be had by asking again. */
enum az_outcome az_lua_ask(struct az_provider *provider, struct az_task *task,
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
  return az_lua_call(job, subject,
                     (struct az_host_call){.function = "contents", .id = az_lua_own_id(subject)}, inputs,
                     az_lua_last_answer(subject->record), err);
}

/* The names that the host lists are told apart by their letter case. */
enum az_outcome az_lua_contents(struct az_job *job, const struct az_subject *subject,
                                const struct az_inquiry *inquiry, json_t **out, struct az_error *err) {
  bool is_holder = az_lua_own_type(subject)->handles;
  if (!subject->type->traits.has_contents && !is_holder) return AZ_DONE;
  if (!job->work && is_holder) return ask_holder(job, subject, inquiry, err);
  if (!job->work)
    return az_lua_call(job, subject,
                       (struct az_host_call){.function = "contents", .id = az_lua_own_id(subject)}, NULL,
                       NULL, err);

  json_auto_t *answer = NULL;
  AZ_TRY(az_host_calls_finish(job, &answer, err));
  AZ_EACH_ITEM (json_object_get(answer, "ids"), item) {
    AZ_AUTO_BUF id = {0};
    if (az_buf_puts(&id, json_string_value(item)))
      az_view_tell_case_apart(az_lua_provider_of(job->provider)->view, &id);
    if (id.failed) return az_no_memory(err);
    if (!inquiry->is_ours(inquiry->context, id.data) && !az_json_append(out, json_string(id.data), err))
      return AZ_FAIL;
  }
  return AZ_DONE;
}

/* The path of "<collection>/<holder>+<name>" is "<collection>[<name>]". */
static json_t *path_of_held(const char *id) {
  const char *key = az_id_name(id), *collection = key - 1, *plus = strchr(key, '+');
  while (collection > id && collection[-1] != '/') collection--;
  return json_sprintf("%.*s[%s]", (int)(key - 1 - collection), collection, plus ? plus + 1 : key);
}

/* A holder's children are sought where the guard on its delete seeks them. Each is known by its id,
 * and may have arguments that would keep it. */
enum az_outcome az_lua_new_children(struct az_job *job, const struct az_subject *subject, json_t *found,
                                    struct az_error *err) {
  const struct az_run_view *view = az_lua_provider_of(job->provider)->view;
  const struct az_record *record = subject->record;
  if (!az_lua_own_type(subject)->handles) return AZ_DONE;
  if (!job->work)
    return az_lua_call(job, subject,
                       (struct az_host_call){.function = "contents", .id = az_lua_own_id(subject)}, NULL,
                       az_lua_last_answer(record), err);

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
