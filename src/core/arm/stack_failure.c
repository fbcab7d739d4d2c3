/* A deployment stack says which of its resources failed only in its own body, so that is read for the error.
 */
#include "core/arm/internal.h"
#include <stdlib.h>
#include <string.h>

static bool is_deployment_stack(const char *id) {
  static const char type[] = "/providers/Microsoft.Resources/deploymentStacks/";
  const char *name = strrchr(id, '/');
  size_t size = name ? (size_t)(name + 1 - id) : 0;
  return size >= strlen(type) && az_text_starts(id + size - strlen(type), type);
}

void az_op_fail_explained(struct az_op *op) {
  if (!op->error || op->verb == AZ_POST || !is_deployment_stack(op->id)) {
    az_op_fail(op);
    return;
  }
  op->verdict = op->error;
  op->verdict_details = op->details;
  op->error = NULL;
  op->details = NULL;
  az_call(op, AZ_READ_FAILURE, op->url, 0);
}

void az_op_restore_verdict(struct az_op *op) {
  if (!op->verdict) return;
  az_op_forget_error(op);
  op->error = op->verdict;
  op->details = op->verdict_details;
  op->verdict = NULL;
  op->verdict_details = NULL;
}

void az_op_on_failed_stack(struct az_op *op, const struct az_reply *reply) {
  json_auto_t *failed = az_op_redact(op, az_json_at(reply->body, "properties.failedResources"));
  az_op_restore_verdict(op);
  if (json_array_size(failed) > 0) {
    json_auto_t *details = op->details;
    op->details = az_json_copy(details);
    if (json_object_set(op->details, "failedResources", failed) != 0) az_op_forget_error(op);
    az_op_note_more(op, "\nfailedResources:");
  }
  AZ_EACH_ITEM (failed, item) {
    const char *id = az_json_text(item, "id"), *message = az_json_text(item, "error.message");
    az_op_note_more(op, "\n  %s: %s", id ? id : "?", message ? message : "no reason given");
  }
  az_op_fail(op);
}
