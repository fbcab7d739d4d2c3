/* Template functions that look at the deployment, its scope or other resources. */
#include "emulator/template/template.h"

#include <string.h>

#define MANAGEMENT_GROUPS "/providers/Microsoft.Management/managementGroups/"
#define GROUP_VERSION "2022-09-01"

static json_t *call_parameters(const struct emu_invocation *in) {
  return emu_parameter(in->frame, emu_text_argument(in, 0), in->err);
}

static json_t *call_variables(const struct emu_invocation *in) {
  return emu_variable(in->frame, emu_text_argument(in, 0), in->err);
}

static json_t *refuse_scope(const struct emu_invocation *in) {
  return emu_invalid_null(in->err, "The template function '%s' cannot be used like this at the scope '%s'.",
                          in->name, in->frame->scope);
}

static json_t *call_tenant(const struct emu_invocation *in) {
  (void)in;
  return json_pack("{s:s,s:s,s:s}", "id", "/tenants/" EMU_TENANT, "tenantId", EMU_TENANT, "displayName",
                   "Emulator");
}

static json_t *call_management_group(const struct emu_invocation *in) {
  const char *scope = in->frame->scope;
  if (!az_text_starts(scope, MANAGEMENT_GROUPS)) return refuse_scope(in);
  return json_pack("{s:s,s:s,s:s}", "id", scope, "name", az_id_name(scope), "type",
                   "Microsoft.Management/managementGroups");
}

static json_t *call_container(const struct emu_invocation *in) {
  const char *scope = in->frame->scope;
  size_t size = emu_calls(in, "subscription") ? az_id_subscription_size(scope) : az_id_group_size(scope);
  if (!size) return refuse_scope(in);
  AZ_AUTO_TEXT *id = emu_prefix(scope, size);
  struct emu_run *run = in->frame->run;
  json_t *container = id ? emu_run_request(run, "GET", id, GROUP_VERSION, NULL, in->err) : NULL;
  if (id && !container && run->dry && in->err->status == 404)
    emu_error_set(in->err, 400, EMU_NOT_YET_KNOWN, "The group '%s' does not exist yet.", id);
  return container;
}

static json_t *call_deployment(const struct emu_invocation *in) {
  const struct emu_frame *frame = in->frame;
  /* Not "s*", which leaves the member out when memory runs short. */
  json_auto_t *location = json_string(frame->location);
  if (frame->location && !location) return NULL;
  return json_pack("{s:s,s:O*,s:{s:s,s:O}}", "name", az_id_name(frame->id), "location", location,
                   "properties", "mode", "Incremental", "template", frame->template);
}

/* The scope that the first `count` arguments, and then the deployment's own scope, make up. */
static bool append_scope(struct az_buf *out, const struct emu_invocation *in, size_t count) {
  const char *own = in->frame->scope, *last = count ? emu_text_argument(in, count - 1) : NULL;
  size_t subscription = az_id_subscription_size(own);
  if (emu_calls(in, "tenantResourceId")) return !count;
  if (emu_calls(in, "extensionResourceId")) {
    az_buf_puts(out, last);
    return true;
  }
  if (emu_calls(in, "managementGroupResourceId")) {
    az_buf_printf(out, MANAGEMENT_GROUPS "%s", last ? last : az_id_name(own));
    return count == 1 || (!count && az_text_starts(own, MANAGEMENT_GROUPS));
  }
  size_t most = emu_calls(in, "resourceId") ? 2 : 1;
  if (count == most)
    az_buf_printf(out, "/subscriptions/%s", emu_text_argument(in, 0));
  else
    az_buf_append(out, own, subscription);
  if (most == 2 && last) az_buf_printf(out, "/resourceGroups/%s", last);
  if (most == 2 && !last && az_id_group_size(own)) az_buf_puts(out, own + subscription);
  return count == most || (count < most && (subscription || (most == 2 && !count)));
}

static json_t *call_id(const struct emu_invocation *in) {
  size_t type_index = emu_calls(in, "extensionResourceId");
  while (emu_argument(in, type_index) && !strchr(emu_text_argument(in, type_index), '/')) type_index++;
  if (!emu_argument(in, type_index + 1)) return emu_refuse_arguments(in);
  AZ_AUTO_BUF scope = {0};
  AZ_AUTO_BUF names = {0};
  if (!append_scope(&scope, in, type_index)) return refuse_scope(in);
  for (size_t i = type_index + 1; emu_argument(in, i); i++)
    az_buf_printf(&names, "%s%s", names.size ? "/" : "", emu_text_argument(in, i));
  if (scope.failed || names.failed) return NULL;
  AZ_AUTO_TEXT *id =
      emu_id_compose(az_buf_text(&scope), emu_text_argument(in, type_index), az_buf_text(&names), in->err);
  return json_string(id);
}

struct target {
  const char *id, *version;
};

/* Finds the resource of a `reference` or a `list*`. Naming one, as opposed to giving its id, deploys it
 * first. */
static bool find_target(const struct emu_invocation *in, struct target *out) {
  struct emu_frame *frame = in->frame;
  const char *name = emu_text_argument(in, 0);
  *out = (struct target){az_id_valid(name) ? name : NULL, emu_text_argument(in, 1)};
  if (!frame->planned)
    return emu_invalid(in->err, "The template function '%s' cannot decide a name, a scope or a condition.",
                       in->name);
  if (!emu_spend(frame->run->effort, frame->entry_count, in->err)) return false;
  for (size_t i = 0; i < frame->entry_count; i++) {
    struct emu_entry *entry = &frame->entries[i];
    if (!emu_entry_named(entry, name)) continue;
    if (*name != '/' && !emu_deploy(frame, entry, in->err)) return false;
    *out = (struct target){entry->id, out->version ? out->version : entry->version};
    if (entry->wanted) break;
  }
  if (!out->id) return emu_invalid(in->err, "The template has no resource '%s'.", name);
  if (!out->version)
    return emu_invalid(in->err, "'%s' is outside the template, so '%s' needs an API version.", name,
                       in->name);
  return !frame->run->dry ||
         emu_refuse(in->err, 400, EMU_NOT_YET_KNOWN, "Only a deployment can read '%s'.", name);
}

static json_t *call_reference(const struct emu_invocation *in) {
  const char *extent = emu_text_argument(in, 2);
  struct target target;
  if (extent && !az_text_same(extent, "Full")) return emu_refuse_arguments(in);
  if (!find_target(in, &target)) return NULL;
  json_auto_t *body = emu_run_request(in->frame->run, "GET", target.id, target.version, NULL, in->err);
  if (!body) return NULL;
  json_t *properties = az_json_member(body, "properties");
  if (!extent) return properties ? json_incref(properties) : json_object();
  return az_json_put(body, "apiVersion", json_string(target.version)) ? json_incref(body) : NULL;
}

static json_t *call_list(const struct emu_invocation *in) {
  struct target target;
  if (!find_target(in, &target)) return NULL;
  AZ_AUTO_TEXT *path = az_text_format("%s/%s", target.id, in->name);
  return path ? emu_run_request(in->frame->run, "POST", path, target.version, emu_argument(in, 2), in->err)
              : NULL;
}

const struct emu_function EMU_SCOPE_FUNCTIONS[] = {
    {"deployment", "", call_deployment},
    {"extensionResourceId", "sss*", call_id},
    {"list", "ss|o", call_list},
    {"managementGroup", "", call_management_group},
    {"managementGroupResourceId", "ss*", call_id},
    {"parameters", "s", call_parameters},
    {"reference", "s|ss", call_reference},
    {"resourceGroup", "", call_container},
    {"resourceId", "ss*", call_id},
    {"subscription", "", call_container},
    {"subscriptionResourceId", "ss*", call_id},
    {"tenant", "", call_tenant},
    {"tenantResourceId", "ss*", call_id},
    {"variables", "s", call_variables},
    {0},
};
