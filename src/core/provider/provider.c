#include "core/provider/provider.h"
#include "core/support/text.h"
#include <stdlib.h>

void az_comparison_clear(struct az_comparison *comparison) {
  json_t *held[] = {
      comparison->changes,   comparison->foreign, comparison->carried,      comparison->losses,
      comparison->evictions, comparison->held,    comparison->also_deletes, comparison->foreign_children,
      comparison->inside,    comparison->deploys, comparison->kept,         comparison->body,
      comparison->missing};
  for (size_t i = 0; i < sizeof held / sizeof *held; i++) json_decref(held[i]);
  free(comparison->reason);
  *comparison = (struct az_comparison){0};
}

void az_comparison_share(struct az_comparison *to, const struct az_comparison *from) {
  az_comparison_clear(to);
  *to = *from;
  to->reason = NULL;
  json_t *held[] = {to->changes, to->foreign,      to->carried,          to->losses, to->evictions,
                    to->held,    to->also_deletes, to->foreign_children, to->inside, to->deploys,
                    to->kept,    to->body,         to->missing};
  for (size_t i = 0; i < sizeof held / sizeof *held; i++) json_incref(held[i]);
}

void az_composition_clear(struct az_composition *composition) {
  json_decref(composition->own);
  json_decref(composition->whole);
  json_decref(composition->losses);
  *composition = (struct az_composition){0};
}

bool az_comparison_show_body(struct az_comparison *comparison, const struct az_composition *composition,
                             const struct az_read_result *read, struct az_error *err) {
  bool is_own = composition->wraps || az_json_equal(composition->whole, composition->own);
  json_t *body = is_own ? json_incref(composition->own) : az_secrets_mirror(composition->whole, read->answer);
  return az_json_set(&comparison->body, body, err);
}

void az_removal_clear(struct az_removal *how) {
  json_decref(how->body);
  json_decref(how->also_deletes);
  free(how->note);
  *how = (struct az_removal){0};
}

struct az_provider *az_provider_named(const struct az_run_context *run, const char *name) {
  AZ_EACH (run->providers, struct az_provider, provider)
    if (name ? az_text_same(provider->methods->name, name) : !provider->methods->name) return provider;
  return NULL;
}
