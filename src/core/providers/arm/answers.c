/* Turns ARM's answers into read results, and marks the secrets in them before anything else sees them. A 404
 * that is about the way to a resource never means that the resource is gone. */
#include "core/providers/arm/answers.h"
#include "core/model/diff/likeness.h"
#include "core/model/diff/rewrite.h"
#include "core/model/schema/action.h"
#include "core/model/schema/answer.h"
#include "core/model/secrets/classify.h"
#include "core/provider/provider.h"
#include "core/support/text.h"

/* These come with status 404, but speak of the way to the resource and not of the resource. */
static const char *const UNSEEN_PLACE[] = {"SubscriptionNotFound", "InvalidSubscriptionId",
                                           "MissingSubscription", "TenantNotFound", NULL};
static const char *const UNKNOWN_TYPE[] = {"InvalidResourceNamespace",
                                           "InvalidResourceType",
                                           "InvalidApiVersionParameter",
                                           "NoRegisteredProviderFound",
                                           "NoHttpResourceFound",
                                           "MissingSubscriptionRegistration",
                                           NULL};

bool az_arm_says_unseen(const struct az_error *err) { return az_text_among(err->code, UNSEEN_PLACE); }

bool az_arm_says_gone(const struct az_error *err) {
  return az_is_refusal(err, 404) && !az_text_among(err->code, UNSEEN_PLACE) &&
         !az_text_among(err->code, UNKNOWN_TYPE);
}

/* A type may be unknown only until the write registers its provider. But a subscription that cannot be seen
 * for a moment may hold someone else's resource, which the write would overwrite. */
static bool says_absent(const struct az_subject *subject, const struct az_error *err) {
  if (az_error_is_unregistered(err)) return !subject->record || !subject->record->baseline;

  /* Azure answers 403 for a scope that does not exist. Of one that should be there, that may as well mean
   * that we have lost our rights. */
  const struct az_record *record = subject->record;
  bool should_exist = record && record->status != AZ_CREATING;
  if (subject->type->rules->hidden_if_absent && !should_exist && az_is_refusal(err, 403)) return true;

  return record ? az_arm_says_gone(err) : az_is_refusal(err, 404) && !az_arm_says_unseen(err);
}

static bool has_failed(const json_t *answer) {
  return az_progress_failed(az_json_text(answer, "properties.provisioningState"));
}

enum az_outcome az_arm_sight(struct az_job *job, const struct az_subject *subject, const struct az_op *op,
                             struct az_read_result *out, struct az_error *err) {
  const struct az_error *failure = az_op_error(op);
  const json_t *answer = failure ? NULL : az_op_result(op);
  if (failure && !says_absent(subject, failure)) return az_arm_fail(job, op, err);
  if (answer && !json_is_object(answer))
    return az_refuse(err, AZ_TRANSPORT, "the answer to GET %s is not a resource", subject->id);

  az_read_result_clear(out);
  out->source = AZ_READ;
  out->exists = json_object_size(answer) > 0;
  if (!out->exists) return AZ_DONE;

  const char *etag = az_op_etag(op);
  out->broken = has_failed(answer);
  if (etag && *etag && !az_json_set(&out->version, json_string(etag), err)) return AZ_FAIL;
  return az_done_if(
      az_json_set(&out->answer, az_arm_mark_answer(az_arm_view(job->provider), subject, answer), err));
}

/* Azure's report of a failure may quote any secret, and a later run need not know that one. */
static json_t *without_failure_report(const json_t *answer) {
  if (!has_failed(answer)) return az_json_share(answer);
  json_auto_t *without_error = az_rewrite_without(answer, "properties.error");
  return without_error ? az_rewrite_without(without_error, "properties.failedResources") : NULL;
}

json_t *az_arm_mark_answer(const struct az_run_view *view, const struct az_subject *subject,
                           const json_t *answer) {
  static const struct az_record NO_RECORD;
  const struct az_record *record = subject->record ? subject->record : &NO_RECORD;
  struct az_redactor *redactor = view->notes->redactor;
  json_auto_t *to_keep = subject->record ? without_failure_report(answer) : az_json_share(answer);
  json_auto_t *by_type = to_keep ? az_secrets_of_resource(subject->type, to_keep) : NULL;
  json_auto_t *marked =
      az_secrets_at(by_type, subject->resource ? subject->resource->secret_outputs : record->secret_outputs);
  if (!marked || !az_redactor_learn(redactor, marked)) return NULL;

  /* What merely sits where a secret was may be a mask such as "****", so it is hidden but not learnt. */
  const json_t *models[] = {subject->body, record->declared, record->baseline};
  for (size_t i = 0; i < sizeof models / sizeof *models; i++) {
    json_auto_t *previous = marked;
    marked = az_secrets_mirror(previous, models[i]);
  }
  json_auto_t *concealed = az_secrets_echoed(marked, redactor);
  return az_share_common(concealed, subject->body ? subject->body : record->baseline);
}

/* Such an answer is full of harmless words, like "key1", that must not be struck from every message. */
static bool learn_long_strings(struct az_redactor *redactor, const json_t *value) {
  AZ_EACH_ITEM (value, item)
    if (!learn_long_strings(redactor, item)) return false;
  AZ_EACH_MEMBER (value, key, member)
    if (!learn_long_strings(redactor, member)) return false;
  return json_string_length(value) < 12 || az_redactor_add(redactor, json_string_value(value));
}

json_t *az_arm_mark_action(const struct az_run_view *view, const struct az_type *type, const char *action,
                           const json_t *answer) {
  struct az_redactor *redactor = view->notes->redactor;
  json_auto_t *marked = az_action_answer(type, action, answer);
  if (az_action_is_secret(action)) return learn_long_strings(redactor, answer) ? json_incref(marked) : NULL;
  return marked && az_redactor_learn(redactor, marked) ? az_secrets_echoed(marked, redactor) : NULL;
}
