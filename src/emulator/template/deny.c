/* A stack's deny settings. Its note `deny` holds them, and the note `deniedBy` of each resource that it
 * manages names the stack. */
#include "emulator/template/deployments.h"

#include <fnmatch.h>
#include <string.h>

bool emu_deny_complete(json_t *settings) {
  const char *mode = az_json_text(settings, "mode");
  if (!az_text_starts(mode, "deny")) return true;
  json_auto_t *given = json_pack("[s]", "Microsoft.Authorization/locks/delete");
  json_auto_t *actions = json_array();
  if (!given ||
      (az_text_same(mode, "denyWriteAndDelete") && json_array_insert_new(given, 0, json_string("*/read"))))
    return false;
  AZ_EACH_ITEM (az_json_member(settings, "excludedActions"), action)
    if (json_array_insert(given, action_index, action)) return false;
  AZ_EACH_ITEM (given, action)
    if (json_is_string(action) && !az_json_lists(actions, json_string_value(action)) &&
        json_array_append(actions, action))
      return false;
  return az_json_put(settings, "excludedActions", json_incref(actions));
}

struct attempt {
  const struct emu_call *call;
  const char *action; /* "Microsoft.Network/virtualNetworks/delete" */
  bool deletes;
};

static bool is_excluded(const json_t *settings, const struct attempt *attempt) {
  AZ_EACH_ITEM (az_json_member(settings, "excludedActions"), pattern)
    if (json_is_string(pattern) && !fnmatch(json_string_value(pattern), attempt->action, FNM_CASEFOLD))
      return true;
  return az_json_lists(az_json_member(settings, "excludedPrincipals"), attempt->call->principal);
}

static bool check_record(struct emu *emu, const struct attempt *attempt, const struct emu_record *record,
                         bool is_container, struct az_error *err) {
  const char *stack_id = record ? az_json_text(record->notes, "deniedBy") : NULL;
  const struct emu_record *stack = stack_id ? emu_store_find(&emu->store, stack_id) : NULL;
  const struct emu_run *run = attempt->call->run;
  if (!stack || (run && az_text_same(run->stack, stack_id))) return true;
  const json_t *settings = json_object_get(stack->notes, "deny");
  const char *mode = az_json_text(settings, "mode");
  bool denied =
      (az_text_same(mode, "denyWriteAndDelete") || (attempt->deletes && az_text_same(mode, "denyDelete"))) &&
      (!is_container || json_is_true(az_json_member(settings, "applyToChildScopes"))) &&
      !is_excluded(settings, attempt) && az_json_lists(json_object_get(stack->notes, "managed"), record->id);
  return !denied || emu_refuse(err, 403, "DenyAssignmentAuthorizationFailed",
                               "The deployment stack '%s' denies '%s' because of '%s'.", stack_id,
                               attempt->action, record->id);
}

bool emu_deny_check(struct emu *emu, const struct emu_call *call, const char *id, const char *verb,
                    struct az_error *err) {
  AZ_AUTO_TEXT *action =
      az_text_format("%s/%s%s", call->type->name, verb, strcmp(call->method, "POST") ? "" : "/action");
  if (!action) return az_fail_memory(err);
  struct attempt attempt = {call, action, !strcmp(call->method, "DELETE")};
  for (size_t size = strlen(id); size; size = az_id_container_size(id, size))
    if (!check_record(emu, &attempt, emu_tree_find(&emu->store.records, id, size), id[size], err))
      return false;
  if (!attempt.deletes) return true;
  EMU_EACH_RECORD(&emu->store, id, inner) {
    if (!check_record(emu, &attempt, inner, false, err)) return false;
  }
  return true;
}
