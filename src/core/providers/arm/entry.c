/* Decides whether an entry of a listing can stand in for a GET. An entry may leave things out and may be
 * stale, so it can only confirm that nothing has changed: any doubt is settled by the GET. */
#include "core/providers/arm/entry.h"
#include "core/model/diff/likeness.h"
#include "core/providers/arm/compare.h"

struct survey {
  struct az_comparer comparer;
  bool is_declaration; /* Azure withholds most secrets; the baseline has those that it does not */
};

static bool shows(struct survey *survey, const json_t *model, const json_t *shown);

static bool shows_items(struct survey *survey, const json_t *model, const json_t *shown) {
  AZ_AUTO_PAIRING pairing = {0};
  struct az_pairing_rules rules = {.by_own_fields = true};
  if (!az_pair(&survey->comparer, model, shown, &rules, &pairing)) return false;

  AZ_EACH_ITEM (model, item)
    if (!shows(survey, item, json_array_get(shown, pairing.partner[item_index]))) return false;
  return true;
}

/* Whether `shown` has a value, any value, wherever `model` has one. */
static bool shows(struct survey *survey, const json_t *model, const json_t *shown) {
  if (model == shown || az_is_absent(model)) return true;

  enum az_mark mark = az_mark_of(model);
  if (survey->is_declaration && (mark == AZ_DIGEST || mark == AZ_WITHHELD)) return true;
  shown = az_value_open(shown);
  if (az_is_absent(shown)) return false;

  if (json_is_array(model)) return json_is_array(shown) && shows_items(survey, model, shown);
  AZ_EACH_MEMBER (mark ? NULL : model, key, member)
    if (!shows(survey, member, az_json_member(shown, key))) return false;
  return true;
}

bool az_entry_confirms(const struct az_run_view *view, const struct az_subject *subject, const json_t *entry,
                       bool *out, struct az_error *err) {
  const struct az_record *record = subject->record;
  if (!record) {
    struct survey survey = {.is_declaration = true};
    *out = shows(&survey, subject->resource->declaration.body, entry);
    return !survey.comparer.failed || az_fail_memory(err);
  }

  struct survey survey = {.comparer.seal = az_state_seal(view->state, record)};
  *out = shows(&survey, record->baseline, entry);
  survey.is_declaration = true;
  *out = *out && shows(&survey, record->declared, entry);
  if (survey.comparer.failed) return az_fail_memory(err);
  if (!*out || json_equal(entry, record->baseline)) return true;

  bool has_drifted = false;
  if (!az_arm_find_drift(view, subject, entry, &has_drifted, err)) return false;
  *out = !has_drifted;
  return true;
}
