/* The requests that change something: a write, a delete or reset, and an action. Only the gate calls these,
 * once the state holds the intent. After a failure the receipt says what the request may have done, and errs
 * towards "unclear". */
#include "core/model/diff/fixed.h"
#include "core/model/diff/rewrite.h"
#include "core/model/id/id.h"
#include "core/model/schema/answer.h"
#include "core/model/schema/retired.h"
#include "core/providers/arm/answers.h"
#include "core/providers/arm/lifetime.h"
#include "core/providers/arm/methods.h"
#include "core/providers/arm/outlasted.h"
#include "core/providers/arm/reading.h"
#include "core/providers/arm/soft_delete.h"
#include "core/providers/arm/via_child.h"
#include "core/support/text.h"
#include <string.h>

static enum az_effect effect_of(const struct az_op *op) {
  const struct az_error *failure = az_op_error(op);
  if (failure->kind == AZ_TIMEOUT) return AZ_UNDER_WAY;
  if (failure->kind != AZ_HTTP || az_op_accepted(op)) return AZ_UNCLEAR;

  static const char *const NO_SUCH_OPERATION[] = {"DisallowedResourceOperation", "DeleteNotSupported", NULL};
  if (az_text_among(failure->code, NO_SUCH_OPERATION)) return AZ_UNSUPPORTED;

  switch (failure->status) {
  case 405: return AZ_UNSUPPORTED;
  case 412: return AZ_OUTDATED;
  case 502: /* after a gateway's error, the service may yet be working on the request */
  case 504: return AZ_UNCLEAR;
  default: return failure->status < 500 ? AZ_NO_EFFECT : AZ_OVER;
  }
}

static enum az_outcome fail(struct az_job *job, const struct az_op *op, struct az_receipt *out,
                            struct az_error *err) {
  out->effect = effect_of(op);
  return az_arm_fail(job, op, err);
}

/* Sends a PUT or a DELETE, in its turn and under the version that was read. */
static enum az_outcome send(struct az_job *job, const struct az_subject *subject,
                            const struct az_change *change, struct az_chain *chain, enum az_request_kind kind,
                            struct az_request request, struct az_error *err) {
  const struct az_rules *rules = subject->type->rules;
  json_auto_t *headers = change->version ? json_pack("{s:O}", "If-Match", change->version) : NULL;
  AZ_AUTO_BUF turn = {0};
  if (change->version && !headers) return az_no_memory(err);
  if (!az_turn_key(subject->type, subject->id, change->body ? change->body : subject->record->declared,
                   &turn))
    return az_no_memory(err);

  request.headers = headers;
  request.turn = turn.size ? turn.data : NULL;
  request.causes_removed = change->causes_removed;
  if (change->creates && rules->makes_scope.given) request.causes_removed |= AZ_MAKES_SCOPE;
  if (!request.passing) {
    request.passing = rules->passing;
    request.passing_count = rules->passing_count;
  }
  return az_arm_go_on(job, subject, chain, kind, request, err);
}

static const char KEPT_NAME_ADVICE[] =
    "\nA deleted resource keeps this name. Recover or purge it in the portal, or choose another name. The "
    "option purgeOnDelete frees the name at a delete.";
static const char REPLACEMENT_ADVICE[] = "\nTo delete the resource and make it anew with that value, list "
                                         "its path in the option replaceOnChanges.";

static void advise(struct az_error *err, const char *advice) {
  size_t size = strlen(err->message);
  if (size + strlen(advice) < sizeof err->message) memcpy(err->message + size, advice, strlen(advice) + 1);
}

static enum az_outcome put(struct az_job *job, const struct az_subject *subject,
                           const struct az_change *change, struct az_chain *chain, enum az_request_kind kind,
                           struct az_error *err) {
  const struct az_resource *resource = subject->resource;
  json_auto_t *body = NULL;
  if (kind == AZ_REQUEST_KIND_RECOVERY)
    body = az_recovery_body(subject->type, change->body);
  else if (kind == AZ_REQUEST_KIND_BEFORE_CHILD)
    body = az_rewrite_without(change->body, subject->type->rules->via_child.path);
  else if (change->creates && !change->recovers && !resource->version_chosen)
    body = az_body_with_former_defaults(subject->type, change->body);
  else
    body = az_json_share(change->body);
  if (!body) return az_no_memory(err);

  /* A request's name serves once. The look at that name has just ended, if this is a create. */
  AZ_AUTO_TEXT *id = NULL;
  if (az_is_outlasted(subject) && !(change->creates && az_op_error(chain->op))) {
    if (!(id = az_outlasted_fresh_id(subject))) return az_no_memory(err);
    if (!change->creates && !az_json_set(&body, az_outlasted_change(subject, body), err)) return AZ_FAIL;
  }

  struct az_request request = {.method = "PUT",
                               .id = id,
                               .body = body,
                               .timeout =
                                   change->creates ? resource->create_timeout : resource->update_timeout,
                               .retry_on = resource->retry_on,
                               .creates = change->creates,
                               .read_back = az_arm_has_get(subject)};
  if (change->recovers && subject->type->rules->soft_delete.on) {
    request.passing = &AZ_STILL_MOVING;
    request.passing_count = 1;
  }
  return send(job, subject, change, chain, kind, request, err);
}

/* A recovery brings back what was deleted as it was, and the caller then updates that. */
static enum az_outcome recover(struct az_job *job, const struct az_subject *subject,
                               const struct az_change *change, struct az_chain *chain, struct az_error *err) {
  const struct az_soft_delete *rule = &subject->type->rules->soft_delete;
  if (!rule->on)
    return put(job, subject, change, chain, rule->recover ? AZ_REQUEST_KIND_RECOVERY : AZ_REQUEST_KIND_OWN,
               err);

  enum az_namesake namesake;
  AZ_TRY(az_arm_seek_deleted(job, subject, change->body, chain, &namesake, err));
  if (namesake == AZ_OWN_NAMESAKE) return az_arm_recover(job, subject, chain, err);
  return put(job, subject, change, chain, AZ_REQUEST_KIND_OWN, err);
}

static unsigned cause_of(enum az_hindrance hindrance) {
  static const unsigned CAUSES[] = {[AZ_HINDERS_ACCESS] = AZ_ACCESS_GRANTED,
                                    [AZ_HINDERS_POLICY] = AZ_POLICY_LIFTED,
                                    [AZ_HINDERS_LOCK] = AZ_LOCK_LIFTED,
                                    [AZ_HINDERS_QUOTA] = 0};
  return CAUSES[hindrance];
}

/* Azure takes minutes to admit that a new scope is there, and that its maker has rights in it. */
static bool note_new_scope(struct az_arm *arm, const struct az_subject *subject, const json_t *answer,
                           struct az_error *err) {
  const struct az_makes_scope *rule = &subject->type->rules->makes_scope;
  if (!rule->subscription) return !rule->given || az_map_put(&arm->new_scopes, subject->id, arm, err);

  const char *name = az_json_text(answer, rule->subscription);
  if (!name) return true;
  AZ_AUTO_TEXT *id = az_text_format("/subscriptions/%s", name);
  return id ? az_map_put(&arm->new_scopes, id, arm, err) : az_fail_memory(err);
}

static enum az_outcome take_answer(struct az_job *job, const struct az_subject *subject,
                                   const struct az_change *change, struct az_chain *chain,
                                   struct az_receipt *out, struct az_error *err) {
  const struct az_lifting *lifts = &subject->type->rules->lifts;
  out->causes_removed = cause_of(change->creates ? lifts->on_create : lifts->on_update);
  AZ_TRY(az_arm_sight(job, subject, chain->op, &chain->found, err));
  if (change->creates && !note_new_scope(az_arm_of(job->provider), subject, chain->found.answer, err))
    return AZ_FAIL;
  if (chain->found.exists && az_is_outlasted(subject))
    return az_done_if(
        az_json_set(&chain->found.answer, az_outlasted_answer(subject, chain->found.answer), err));
  if (chain->found.exists || az_arm_has_get(subject)) return AZ_DONE;

  /* With no answer and no GET, this is all that is known. */
  chain->found.exists = true;
  json_t *answer = json_pack("{s:s, s:s}", "id", subject->id, "name", az_id_name(subject->id));
  return az_done_if(az_json_set(&chain->found.answer, answer, err));
}

static enum az_outcome begin_write(struct az_job *job, const struct az_subject *subject,
                                   const struct az_change *change, struct az_chain *chain,
                                   struct az_error *err) {
  if (change->creates && az_is_outlasted(subject))
    return az_arm_go_on(job, subject, chain, AZ_REQUEST_KIND_NAME, (struct az_request){.method = "GET"}, err);
  if (!az_changes_via_child(subject, change))
    return put(job, subject, change, chain, AZ_REQUEST_KIND_OWN, err);
  if (az_child_is_writable(subject, change)) return az_arm_write_child(job, subject, change, chain, err);
  return put(job, subject, change, chain, AZ_REQUEST_KIND_BEFORE_CHILD, err);
}

enum az_outcome az_arm_write(struct az_job *job, const struct az_subject *subject,
                             const struct az_change *change, struct az_receipt *out, struct az_error *err) {
  AZ_AUTO_CHAIN chain = az_arm_resume(job);
  bool recovers = change->creates && change->recovers;
  out->only_recovered = false;
  if (recovers && (!chain.op || az_is_seeking_deleted(&chain)))
    return recover(job, subject, change, &chain, err);
  if (!chain.op) return begin_write(job, subject, change, &chain, err);
  if (chain.kind == AZ_REQUEST_KIND_NAME) return put(job, subject, change, &chain, AZ_REQUEST_KIND_OWN, err);
  if (chain.kind == AZ_REQUEST_KIND_PART) return az_arm_finish_reading(job, subject, &chain, &out->read, err);

  if (az_op_error(chain.op)) {
    fail(job, chain.op, out, err);
    bool is_refused_update = out->effect == AZ_NO_EFFECT && !change->creates;
    if (is_refused_update && chain.is_later) out->effect = AZ_OVER; /* an earlier request had its effect */
    if (is_refused_update && chain.kind != AZ_REQUEST_KIND_CHILD && az_says_fixed(err))
      advise(err, REPLACEMENT_ADVICE);
    const char *name_is_kept = change->creates ? subject->type->rules->soft_delete.refusal : NULL;
    if (name_is_kept && strcasestr(err->message, name_is_kept)) advise(err, KEPT_NAME_ADVICE);
    return AZ_FAIL;
  }
  if (chain.kind == AZ_REQUEST_KIND_BEFORE_CHILD)
    return az_arm_write_child(job, subject, change, &chain, err);
  if (chain.kind == AZ_REQUEST_KIND_CHILD) return put(job, subject, change, &chain, AZ_REQUEST_KIND_OWN, err);
  out->only_recovered = chain.kind == AZ_REQUEST_KIND_RECOVERY;
  if (out->only_recovered) return AZ_DONE;

  AZ_TRY(take_answer(job, subject, change, &chain, out, err));
  return az_arm_finish_reading(job, subject, &chain, &out->read, err);
}

static enum az_outcome begin_removal(struct az_job *job, const struct az_subject *subject,
                                     const struct az_change *change, struct az_chain *chain,
                                     struct az_error *err) {
  if (!change->body && subject->type->rules->no_delete.url)
    return az_arm_go_on(job, subject, chain, AZ_REQUEST_KIND_ROUTE, (struct az_request){.method = "GET"},
                        err);

  json_auto_t *query = az_arm_delete_query(subject);
  bool ends = az_is_outlasted(subject);
  AZ_AUTO_TEXT *id = ends ? az_outlasted_fresh_id(subject) : NULL;
  json_auto_t *ending = ends ? az_outlasted_end(subject) : NULL;
  if (!query || (ends && (!id || !ending))) return az_no_memory(err);

  const json_t *body = ends ? ending : change->body;
  struct az_request request = {.method = body ? "PUT" : "DELETE",
                               .id = id,
                               .query = query,
                               .body = body,
                               .timeout = subject->record->delete_timeout,
                               .retry_on = subject->record->retry_on,
                               .outwait_use = true};
  return send(job, subject, change, chain, AZ_REQUEST_KIND_OWN, request, err);
}

static enum az_outcome delete_by_route(struct az_job *job, const struct az_subject *subject,
                                       const struct az_change *change, struct az_chain *chain,
                                       struct az_error *err) {
  const struct az_no_delete *rule = &subject->type->rules->no_delete;
  const char *url = az_json_text(az_op_result(chain->op), rule->url);
  if (!url)
    return az_refuse(err, AZ_TRANSPORT, "%s cannot be deleted: Azure's answer lacks %s", subject->id,
                     rule->url);

  struct az_request request = {.method = "DELETE",
                               .api_version = rule->api_version,
                               .timeout = subject->record->delete_timeout,
                               .causes_removed = change->causes_removed};
  return az_arm_go_on_data_plane(job, subject, chain, AZ_REQUEST_KIND_OWN, url, request, err);
}

/* Only the deleted resource that had our id is purged. A refusal leaves it deleted, which is what matters. */
static enum az_outcome purge(struct az_job *job, const struct az_subject *subject, struct az_chain *chain,
                             struct az_receipt *out, struct az_error *err) {
  if (chain->kind != AZ_REQUEST_KIND_PURGE) {
    enum az_namesake namesake;
    AZ_TRY(az_arm_seek_deleted(job, subject, subject->record->declared, chain, &namesake, err));
    if (namesake == AZ_OWN_NAMESAKE) return az_arm_purge(job, subject, chain, err);
  }

  const struct az_error *failure = az_op_error(chain->op);
  if (!failure && chain->kind == AZ_REQUEST_KIND_PURGE) out->causes_removed |= AZ_NAME_FREED;
  if (!failure || az_arm_says_gone(failure)) return AZ_DONE;
  if (failure->kind != AZ_HTTP) return az_arm_fail(job, chain->op, err);
  return az_done_if(az_warn(az_arm_view(job->provider)->notes, err, "%s is deleted, but not purged: %s",
                            subject->record->name, failure->message));
}

enum az_outcome az_arm_remove(struct az_job *job, const struct az_subject *subject,
                              const struct az_change *change, struct az_receipt *out, struct az_error *err) {
  AZ_AUTO_CHAIN chain = az_arm_resume(job);
  if (!chain.op) return begin_removal(job, subject, change, &chain, err);
  if (chain.kind == AZ_REQUEST_KIND_PURGE || az_is_seeking_deleted(&chain))
    return purge(job, subject, &chain, out, err);

  const struct az_error *failure = az_op_error(chain.op);
  if (failure && az_text_same(failure->code, subject->type->rules->outlasted_by.gone)) return AZ_DONE;
  if (failure && (az_op_accepted(chain.op) || !az_arm_says_gone(failure)))
    return fail(job, chain.op, out, err);
  if (!failure && chain.kind == AZ_REQUEST_KIND_ROUTE)
    return delete_by_route(job, subject, change, &chain, err);

  const struct az_rules *rules = subject->type->rules;
  out->causes_removed = cause_of(rules->lifts.on_delete);
  bool purges = !change->body && subject->record->purge && rules->soft_delete.purge;
  if (purges && rules->soft_delete.query) out->causes_removed |= AZ_NAME_FREED;
  return purges && !rules->soft_delete.query ? purge(job, subject, &chain, out, err) : AZ_DONE;
}

enum az_outcome az_arm_act(struct az_job *job, const struct az_subject *subject,
                           const struct az_change *change, struct az_receipt *out, struct az_error *err) {
  AZ_AUTO_OP *op = az_arm_take(job);
  if (!op) {
    struct az_request request = {.method = "POST",
                                 .action = change->action,
                                 .body = change->body,
                                 .causes_removed = change->causes_removed};
    return az_arm_send(job, subject, request, err);
  }
  if (az_op_error(op)) return fail(job, op, out, err);

  const json_t *answer = az_op_result(op) ? az_op_result(op) : json_null();
  json_t *marked = az_arm_mark_action(az_arm_view(job->provider), subject->type, change->action, answer);
  return az_done_if(az_json_set(&out->read.answer, marked, err));
}
