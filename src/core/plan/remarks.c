/* Puts a write's notes together. A plan shows a changed secret only as "[secret] -> [secret]", so for a
 * generated one it names what that is made from and has changed, which is never secret itself. */
#include "core/plan/remarks.h"
#include <string.h>

static void begin_remark(struct az_buf *out) { az_buf_puts(out, out->size ? "; " : ""); }

static void add_remark(struct az_buf *out, const char *text) {
  if (!text) return;
  begin_remark(out);
  az_buf_puts(out, text);
}

static void add_value(struct az_buf *out, const json_t *value) {
  if (json_is_string(value))
    az_buf_printf(out, "\"%s\"", json_string_value(value));
  else
    az_buf_printf(out, "%lld", json_integer_value(value));
}

static void explain_secret(const char *path, const json_t *before, const json_t *now, struct az_buf *out) {
  AZ_EACH_MEMBER (now, part, value) {
    const json_t *old = json_object_get(before, part);
    if (!old || json_equal(old, value)) continue;

    begin_remark(out);
    az_buf_printf(out, "the generated secret in %s changes, because ", path);
    if (strcmp(part, "key") == 0) {
      az_buf_puts(out, "the stack has another key than it was made with");
      continue;
    }
    az_buf_printf(out, "it is made with the %s ", part);
    add_value(out, value);
    az_buf_puts(out, " and was with ");
    add_value(out, old);
  }
}

/* Without an id or credentials, the plan cannot look for a deleted resource of this name. */
static bool may_recover_unseen(const struct az_write_step *step) {
  if (!step->vertex->type->rules->soft_delete.at || step->comparison.recovers) return false;
  return !step->id || (step->verb == AZ_CREATE && !step->vertex->client);
}

void az_write_remarks(const struct az_write_step *step, struct az_buf *out) {
  const struct az_resource *resource = step->vertex->resource;
  /* The removal's note takes the place of one that was made before the step became a replacement. */
  const char *of_removal = step->replaces ? step->replaces->how.note : NULL;
  add_remark(out, of_removal ? of_removal : step->note);
  if (step->verb == AZ_SAME) return;

  if (may_recover_unseen(step)) add_remark(out, "if Azure keeps a deleted one of its name, this recovers it");
  add_remark(out, resource->note);
  const json_t *before = step->record ? json_object_get(step->record->derived, "secrets") : NULL;
  AZ_EACH_MEMBER (json_object_get(resource->derived, "secrets"), path, source)
    explain_secret(path, json_object_get(before, path), source, out);
}
