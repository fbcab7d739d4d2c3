/* The children that others have made in a resource and that its own answer does not list, such as a server's
 * firewall rules. They are sought where the guard on deletes seeks them. Each is drift until it is accepted,
 * and again once what can be written of it differs from what was accepted. */
#include "core/model/diff/likeness.h"
#include "core/model/id/id.h"
#include "core/model/schema/answer.h"
#include "core/providers/arm/answers.h"
#include "core/providers/arm/methods.h"
#include "core/providers/arm/requests.h"
#include "core/support/text.h"

static bool stands_alone(const void *view, const char *id) { return az_view_stands_alone(view, id); }

static json_t *change_of(const char *id, const json_t *kind, const json_t *answer, const json_t *before,
                         const json_t *after) {
  const char *path = az_json_text(kind, "path");
  json_t *shown =
      json_object_get(kind, "single") ? json_string(path) : json_sprintf("%s[%s]", path, az_id_name(id));
  return json_pack("{so ss sO* sO s{sO sO sO* sO*}}", "path", shown, "id", id, "before", before, "after",
                   after, "child", "type", json_object_get(kind, "type"), "apiVersion",
                   json_object_get(kind, "apiVersion"), "by",
                   az_value_open(az_json_at(answer, "systemData.lastModifiedBy")), "time",
                   az_value_open(az_json_at(answer, "systemData.lastModifiedAt")));
}

static bool add_child(const struct az_run_view *view, const struct az_record *parent, const char *id,
                      const json_t *entry, json_t *drift, struct az_error *err) {
  const json_t *kind = json_object_get(entry, "child");
  struct az_subject child = {.id = id,
                             .type = az_catalog_type(view->settings->catalog, az_json_text(kind, "type"),
                                                     az_json_text(kind, "apiVersion"), err)};
  if (!child.type) return false;

  json_auto_t *answer = az_arm_mark_answer(view, &child, json_object_get(entry, "answer"));
  json_auto_t *writable = answer ? az_answer_writable(child.type, answer) : NULL;
  AZ_AUTO_TEXT *key = az_text_lower(id);
  if (json_object_set(json_object_get(drift, "children"), key, writable) != 0) return az_fail_memory(err);

  const json_t *accepted = json_object_get(parent->accepted_children, key);
  struct az_comparer comparer = {.seal = az_state_seal(view->state, parent)};
  if (accepted && az_alike(&comparer, accepted, writable, NULL, false)) return true;

  json_t *change = comparer.failed ? NULL : change_of(id, kind, answer, accepted, writable);
  return json_array_append_new(json_object_get(drift, "changes"), change) == 0 || az_fail_memory(err);
}

enum az_outcome az_arm_new_children(struct az_job *job, const struct az_subject *subject, json_t *drift,
                                    struct az_error *err) {
  const struct az_run_view *view = az_arm_view(job->provider);
  json_auto_t *entries = json_object();
  if (!entries) return az_no_memory(err);

  /* A server that is stopped for the night refuses its lists, and must not hide all other drift. */
  struct az_inquiry inquiry = {.is_ours = stands_alone, .context = view, .owners = subject->record->owners};
  enum az_outcome outcome = az_arm_find_children(job, subject, &inquiry, entries, err);
  if (outcome == AZ_FAIL && err->kind == AZ_HTTP)
    return az_done_if(az_warn(view->notes, err, "%s: its children cannot be checked for drift: %s",
                              subject->record->name, err->message));
  AZ_TRY(outcome);

  if (json_object_set_new(drift, "children", json_object()) != 0) return az_no_memory(err);
  AZ_EACH_MEMBER (entries, id, entry) {
    /* A setting between the two may have a record, and then finds the child too. */
    if (az_state_container(view->state, id) != subject->record) continue;
    if (!add_child(view, subject->record, id, entry, drift, err)) return AZ_FAIL;
  }
  return AZ_DONE;
}
