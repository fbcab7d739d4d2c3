/* Makes the provider for Azure Resource Manager from the methods in the other files of this folder. It knows
 * no resource type by name: what a service does differently comes from the catalog's rules. */
#include "core/providers/arm/arm.h"
#include "core/providers/arm/listing.h"
#include "core/providers/arm/methods.h"
#include "core/providers/arm/requests.h"
#include <stdlib.h>

static const struct az_type *find_type(struct az_provider *provider, const struct az_record *record,
                                       struct az_error *err) {
  return az_catalog_type(az_arm_view(provider)->settings->catalog, record->type, record->api_version, err);
}

static bool action_changes(const char *action) { return !az_action_only_reads(action); }

static void abandon(struct az_provider *provider) {
  az_arm_abandon_queries(az_arm_of(provider));
  az_arm_abandon_listings(az_arm_of(provider));
  az_arm_abandon_preflight(provider);
}

static void close_provider(struct az_provider *provider) {
  az_arm_close_preflight(provider);
  json_decref(az_arm_of(provider)->least_roles);
  json_decref(az_arm_of(provider)->served_lists);
  json_decref(az_arm_of(provider)->unanswered);
  az_list_index_free(&az_arm_of(provider)->list_index);
  az_arm_close_requests(az_arm_of(provider));
  free(provider);
}

struct az_provider *az_arm_new(const struct az_run_view *view, struct az_error *err) {
  static const struct az_provider_methods methods = {
      .find_type = find_type,
      .is_built_in = az_arm_is_built_in,
      .action_changes = action_changes,
      .read = az_arm_read,
      .ask = az_arm_ask,
      .contents = az_arm_contents,
      .preflight = az_arm_preflight,
      .advise = az_arm_advise,
      .conceal = az_arm_conceal,
      .compare = az_arm_compare,
      .foresee = az_arm_foresee,
      .drift = az_arm_drift,
      .new_children = az_arm_new_children,
      .compose = az_arm_compose,
      .dispose = az_arm_dispose,
      .remember = az_arm_remember,
      .write = az_arm_write,
      .remove = az_arm_remove,
      .act = az_arm_act,

      .close = close_provider,
  };
  struct az_arm *arm = malloc(sizeof *arm);
  if (!arm) {
    az_fail_memory(err);
    return NULL;
  }
  *arm = (struct az_arm){.provider = {{az_arm_flight, az_arm_cancel, abandon, az_arm_poll}, &methods},
                         .view = view,
                         .queries.exact = true};
  return &arm->provider;
}
