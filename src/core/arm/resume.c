/* Resume tokens: an accepted operation as text, from which another process can follow it. */
#include "core/arm/internal.h"
#include "core/arm/url.h"
#include "core/support/digest.h"
#include <string.h>

enum { TOKEN_VERSION = 1 };

static const char *const FOLLOW_NAMES[] = {[AZ_REQUESTING] = "none",
                                           [AZ_POLL_STATUS] = "status",
                                           [AZ_POLL_LOCATION] = "location",
                                           [AZ_POLL_RESOURCE] = "resource"};

bool az_op_save(const struct az_op *op, struct az_buf *out, struct az_error *err) {
  json_auto_t *saved =
      json_pack("{si ss ss ss ss}", "version", TOKEN_VERSION, "method", az_verb_name(op->verb), "id", op->id,
                "url", op->url, "follow", FOLLOW_NAMES[op->follow]);
  const char *optional[][2] = {
      {"action", op->action}, {"status", op->status_url}, {"location", op->location_url}};
  for (size_t i = 0; saved && i < sizeof optional / sizeof *optional; i++) {
    const char *text = optional[i][1];
    if (text && json_object_set_new(saved, optional[i][0], az_json_lenient_string(text, strlen(text))) != 0)
      return az_fail_memory(err);
  }
  AZ_AUTO_BUF text = {0};
  if (!saved) return az_fail_memory(err);
  return az_json_encode(saved, 0, &text, err) &&
         (az_base64_encode(text.data, text.size, out) || az_fail_memory(err));
}

static bool malformed(struct az_error *err) {
  return az_fail(err, AZ_USAGE, "this is not a resume token; one comes from operation:token()");
}

static bool restore_link(struct az_op *op, const char *link, char **out, struct az_error *err) {
  return !link || (*out = az_url_resolve(op->url, link, err));
}

static bool restore(struct az_op *op, const json_t *saved, struct az_error *err) {
  if (!restore_link(op, az_json_text(saved, "status"), &op->status_url, err) ||
      !restore_link(op, az_json_text(saved, "location"), &op->location_url, err))
    return false;
  const char *follow = az_json_text(saved, "follow");
  for (op->follow = AZ_REQUESTING; !az_text_same(follow, FOLLOW_NAMES[op->follow]); op->follow++)
    if (op->follow == AZ_POLL_RESOURCE) return malformed(err);
  if ((op->follow == AZ_POLL_STATUS && !op->status_url) ||
      (op->follow == AZ_POLL_LOCATION && !op->location_url) ||
      (op->verb == AZ_GET && op->follow != AZ_REQUESTING))
    return malformed(err);
  op->repeatable = op->verb == AZ_GET; /* the body is not in the token, so a write cannot be made again */
  op->accepted = op->promised = op->verb != AZ_GET;
  op->accepted_at = az_clock_now();
  return true;
}

static json_t *decode(const char *token, struct az_error *err) {
  AZ_AUTO_BUF text = {0};
  if (!az_base64_decode(token, &text)) return text.failed ? az_fail_memory(err) : malformed(err), NULL;
  json_auto_t *saved = az_json_decode(az_buf_text(&text), text.size, err);
  if (!saved && err->kind == AZ_MEMORY) return NULL;
  json_int_t version = json_integer_value(az_json_member(saved, "version"));
  if (version > TOKEN_VERSION)
    az_error_set(err, AZ_USAGE, "this resume token comes from a newer release");
  else if (version < 1 || !az_json_text(saved, "id") || !az_json_text(saved, "url"))
    malformed(err);
  else
    return json_incref(saved);
  return NULL;
}

struct az_op *az_op_resume(struct az_client *client, const char *token, double timeout,
                           struct az_error *err) {
  json_auto_t *saved = decode(token, err);
  if (!saved) return NULL;
  struct az_request request = {.method = az_json_text(saved, "method"),
                               .id = az_json_text(saved, "id"),
                               .action = az_json_text(saved, "action"),
                               .link = az_json_text(saved, "url"),
                               .timeout = timeout};
  struct az_op *op = az_op_new(client, &request, err);
  if (!op || !restore(op, saved, err)) {
    az_op_free(op);
    return NULL;
  }
  az_op_arm_deadline(op);
  if (op->follow == AZ_REQUESTING && az_op_writes(op)) op->follow = AZ_POLL_RESOURCE;
  if (op->follow != AZ_REQUESTING || op->verb == AZ_GET)
    az_op_follow(op, 0);
  else
    az_op_succeed(op, NULL); /* it had ended already; an action's result may be secret, and is not kept */
  return op;
}
