/* Checks the caller's right to each write and delete, against the permissions that Azure lists for it. A
 * right holds in all that lies below its scope, so the widest scope is asked first, and one request is
 * usually enough. A right counts as missing only when the narrowest scope that exists has said so. */
#include "core/model/id/id.h"
#include "core/providers/arm/outlasted.h"
#include "core/providers/arm/preflight/preflight.h"
#include "core/providers/arm/roles.h"
#include "core/support/text.h"

enum { MOST_NARROW_REQUESTS = 100 };

/* The size of the id of its group if that exists, else of its subscription or management group. 0 at the
 * tenant, where no role decides who may make something. */
static size_t home_size(const struct az_preflight *preflight, const char *id) {
  size_t group = az_id_group_size(id), subscription = az_id_subscription_size(id);
  if (subscription) return group && !az_preflight_is_unmade(preflight, id, group) ? group : subscription;
  size_t management_group = az_id_management_group_size(id);
  return az_preflight_is_unmade(preflight, id, management_group) ? 0 : management_group;
}

/* The size of the id of the resource, or of its nearest container that exists. */
static size_t existing_size(const struct az_preflight *preflight, const struct az_proposal *proposal) {
  const char *id = proposal->subject.id;
  size_t size = strlen(id), existing = size;
  for (; size; size = az_id_container_size(id, size))
    if (az_preflight_is_unmade(preflight, id, size)) existing = az_id_container_size(id, size);
  return existing;
}

/* Some are ended by another request than their own DELETE, and so under another right. */
static bool has_known_action(const struct az_preflight *preflight, const struct az_proposal *proposal) {
  const struct az_subject *subject = &proposal->subject;
  if (!subject->id || !home_size(preflight, subject->id) || az_is_outlasted(subject)) return false;
  return proposal->kind != AZ_PROPOSES_DELETE || !subject->type->rules->no_delete.given;
}

static char *action_of(const struct az_proposal *proposal) {
  bool is_group = az_id_is_group(proposal->subject.id);
  return az_text_format(
      "%s/%s", is_group ? "Microsoft.Resources/subscriptions/resourceGroups" : proposal->subject.type->name,
      proposal->kind == AZ_PROPOSES_DELETE ? "delete" : "write");
}

/* Whoever got this far may at least read, so an empty list cannot be the whole truth. */
static bool is_understood(const struct az_op *op) {
  const json_t *permissions = az_op_result(op);
  AZ_EACH_ITEM (permissions, permission)
    if (!json_is_array(az_json_member(permission, "actions"))) return false;
  return json_array_size(permissions) > 0;
}

/* Sets `out` to the request for the permissions at a scope, or to NULL if it would be one too many. */
static bool ask(struct az_preflight *preflight, const struct az_subject *subject, size_t scope,
                bool is_narrow, const struct az_op **out, struct az_error *err) {
  AZ_AUTO_TEXT *key = az_text_format("%p%.*s" AZ_AUTHORIZATION "/permissions", (void *)subject->client,
                                     (int)scope, subject->id);
  if (!key) return az_fail_memory(err);
  *out = az_map_get(&preflight->permissions, key);
  if (*out || (is_narrow && preflight->narrow_requests++ >= MOST_NARROW_REQUESTS)) return true;

  struct az_request request = {
      .method = "GET", .id = strchr(key, '/'), .api_version = AZ_AUTHORIZATION_VERSION, .all_pages = true};
  *out = az_preflight_send(preflight, AZ_CHECK_RIGHTS, subject->client, request, err);
  return *out && az_map_put(&preflight->permissions, key, *out, err);
}

/* Goes down the scopes of one proposal, as far as there are answers. */
static bool descend(struct az_preflight *preflight, const struct az_proposal *proposal,
                    struct az_error *err) {
  const char *id = proposal->subject.id;
  struct az_checked *checked = az_checked_of(preflight, proposal);
  size_t home = home_size(preflight, id);
  AZ_AUTO_TEXT *action = action_of(proposal);
  if (!action) return az_fail_memory(err);

  enum { SUBSCRIPTION, HOME, RESOURCE };
  const struct az_op *op = NULL;
  for (int level = preflight->has_several_scopes ? SUBSCRIPTION : HOME; level <= RESOURCE; level++) {
    if (level == RESOURCE && !is_understood(op)) break; /* each resource would only get the same answer */
    size_t scope = level == SUBSCRIPTION ? az_id_subscription_size(id)
                   : level == HOME       ? home
                                         : existing_size(preflight, proposal);
    if (!scope) continue;
    if (!ask(preflight, &proposal->subject, scope, scope > home, &op, err)) return false;
    if (op && !az_op_done(op)) return true;
    checked->right_is_settled = !op || az_permissions_allow(az_op_result(op), action);
    if (!op)
      return az_preflight_give_up(preflight, AZ_CHECK_RIGHTS, "too many resources to ask about each", err);
    if (checked->right_is_settled) return true;
  }

  checked->right_is_settled = true;
  checked->lacks_right = is_understood(op);
  return checked->lacks_right || az_preflight_give_up_on(preflight, AZ_CHECK_RIGHTS, op, err);
}

static bool has_several_scopes(const struct az_preflight *preflight) {
  const char *first = NULL;
  size_t first_size = 0;
  AZ_EACH_PROPOSAL(preflight, proposal) {
    const char *id = proposal->subject.id;
    size_t size = id ? home_size(preflight, id) : 0;
    if (size && !first) first = id, first_size = size;
    if (size && (size != first_size || !az_text_same_start(id, first, size))) return true;
  }
  return false;
}

bool az_preflight_send_rights(struct az_preflight *preflight, struct az_error *err) {
  if (preflight->permissions.values.count == 0) preflight->has_several_scopes = has_several_scopes(preflight);
  AZ_EACH_PROPOSAL(preflight, proposal) {
    if (!proposal->subject.id && !az_preflight_give_up(preflight, AZ_CHECK_RIGHTS, AZ_ID_IS_LATE, err))
      return false;
    if (az_checked_of(preflight, proposal)->right_is_settled || !has_known_action(preflight, proposal))
      continue;
    if (!descend(preflight, proposal, err)) return false;
  }
  return true;
}

enum az_outcome az_preflight_judge_rights(struct az_preflight *preflight, struct az_task *task,
                                          struct az_error *err) {
  AZ_EACH_PROPOSAL(preflight, proposal) {
    const struct az_checked *checked = az_checked_of(preflight, proposal);
    if (!checked->lacks_right || checked->objections & 1U << AZ_OBJECTS_RIGHT) continue;

    AZ_AUTO_TEXT *action = action_of(proposal);
    AZ_AUTO_BUF role = {0};
    if (!action) return az_no_memory(err);
    AZ_TRY(az_arm_suggest_role(&preflight->arm->provider, task, proposal->subject.client, action,
                               az_preflight_seconds_left(preflight), &role, err));

    AZ_AUTO_TEXT *message = az_text_format("the caller lacks the right %s at the scope %.*s.%s%s", action,
                                           (int)existing_size(preflight, proposal), proposal->subject.id,
                                           role.size ? " " : "", az_buf_text(&role));
    if (!message) return az_no_memory(err);
    struct az_verdict verdict = {AZ_OBJECTS_RIGHT, message, "AuthorizationFailed",
                                 .doubt = az_doubt_of_right(preflight, proposal)};
    if (!az_preflight_find(preflight, proposal, verdict, err)) return AZ_FAIL;
  }
  return AZ_DONE;
}
