/* Notes what Azure holds now. The baseline stays, so that the next plan still sees the drift. */
#include "core/engine/node.h"
#include "core/model/diff.h"
#include "core/support/clock.h"

enum { LONGEST_CREATE_SECONDS = 2 * 3600 };

static bool note_live(struct az_node *node, struct az_error *err) {
  struct az_state *state = node->run->state;
  const json_t *declared = json_object_get(node->record, "declared"),
               *baseline = json_object_get(node->record, "baseline");
  struct az_diff_options options = {.type = node->type, .seal = &state->seal};
  /* With no program, a secret within a longer text cannot be recognised, so any new text may hold one. */
  if (az_value_holds(declared, AZ_DIGEST) &&
      !az_value_set(&node->live, az_secrets_unless_in(node->live, baseline ? baseline : declared), err))
    return false;
  struct az_sides sides = {declared, declared, baseline ? baseline : node->live, node->live};
  json_auto_t *seen = az_seal_value(&state->seal, node->live);
  if (!az_value_set(&node->changes, az_diff(&options, &sides), err) || !seen) return az_fail_memory(err);
  node->step = json_array_size(node->changes) ? AZ_UPDATE : AZ_SAME;
  json_auto_t *record =
      az_record_with(node->record, "seen", az_json_equal(seen, baseline) ? json_null() : json_incref(seen));
  return az_state_put(state, record, err);
}

static bool stage_note(struct az_node *node, struct az_error *err) {
  if (!az_node_absorb(node, err)) return false;
  if (node->exists) return note_live(node, err) && az_node_finish(node, AZ_DONE);
  /* A create that Azure has accepted may read as absent until it ends. */
  double age = az_clock_wall() - json_number_value(json_object_get(node->record, "since"));
  if (az_record_is(node->record, "creating") && age < LONGEST_CREATE_SECONDS)
    return az_node_finish(node, AZ_DONE);
  node->step = AZ_DELETE;
  return az_text_set(&node->note, err, "is gone from Azure") &&
         az_state_remove(node->run->state, node->id, err) && az_node_finish(node, AZ_DONE);
}

static bool stage_read(struct az_node *node, struct az_error *err) {
  return az_node_request(node, (struct az_request){.method = "GET"}, stage_note, err);
}

bool az_refresh(struct az_run *run) {
  struct az_error err;
  AZ_EACH_MEMBER (run->state->records, key, record) {
    struct az_node *node = az_node_of_record(run, record, &err);
    if (!node) return az_run_fail(run, NULL, &err, NULL);
    node->stage = stage_read;
  }
  run->phase = AZ_PLANNING;
  return az_schedule(run, &run->removals, NULL);
}
