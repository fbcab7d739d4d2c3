/* A snapshot, a line "--" and a journal. What loads must survive being saved, and goes on to a diff. */
#include "core/model/diff.h"
#include "core/state/format.h"
#include "fuzz.h"

#define AUTO_STATE __attribute__((cleanup(az_state_close))) struct az_state

static void save_and_reload(const struct az_state *state) {
  struct az_error err;
  AZ_AUTO_BUF text = {0};
  AUTO_STATE again;
  fuzz_require(az_state_blank(&again, &err));
  fuzz_require(az_snapshot_write(state, state->serial, &text, &err));
  fuzz_require(az_snapshot_read(&again, &text, &err));
  fuzz_require(az_json_equal(state->records, again.records) && az_json_equal(state->outputs, again.outputs));
}

/* The record's `seen` stands for Azure's answer, and its first `attempted` for an edited declaration. */
static void compare(const struct az_state *state, const json_t *record) {
  struct az_diff_options options = {.seal = &state->seal,
                                    .type = fuzz_type(az_json_text(record, "type")),
                                    .other_version = json_is_true(json_object_get(record, "automatic"))};
  const json_t *declared = json_object_get(record, "declared"),
               *baseline = json_object_get(record, "baseline"),
               *edited = json_array_get(json_object_get(record, "attempted"), 0),
               *seen = json_object_get(record, "seen");
  if (!options.type || !seen) return;
  struct az_sides sides = {declared, edited ? edited : declared, baseline ? baseline : seen, seen};
  json_auto_t *changes = az_diff(&options, &sides);
  json_auto_t *ineffective = az_diff_ineffective(&state->seal, changes, seen);
  json_auto_t *digests = json_object();
  fuzz_require(changes && ineffective && az_seal_collect(record, digests));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct fuzz_text rest = {(const char *)data, size}, first = fuzz_take(&rest, "\n--\n");
  AZ_AUTO_BUF snapshot = {0};
  AZ_AUTO_BUF journal = {0};
  az_buf_append(&snapshot, first.data, first.size);
  az_buf_append(&journal, rest.data, rest.size);
  struct az_error err;
  AUTO_STATE state;
  fuzz_require(az_state_blank(&state, &err));
  if (!az_snapshot_read(&state, &snapshot, &err) || !az_journal_replay(&state, &journal, &err)) {
    fuzz_require(err.kind == AZ_STATE);
    return 0;
  }
  save_and_reload(&state);
  AZ_EACH_MEMBER (state.records, id, record) compare(&state, record);
  return 0;
}
