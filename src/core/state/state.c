#include "core/state/state.h"
#include "core/state/format.h"
#include "core/support/clock.h"
#include "core/support/digest.h"
#include "core/support/text.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* An append blob takes 50,000 appends, so a long run starts the journal afresh now and then. */
enum { MOST_APPENDS = 40000 };

static bool take_lock(struct az_state *state, const char *purpose, struct az_error *err) {
  char host[65] = "", since[AZ_TIMESTAMP_SIZE], holder[256];
  const char *user = getenv("USER");
  gethostname(host, sizeof host - 1);
  az_clock_timestamp(since);
  snprintf(holder, sizeof holder, "%.64s%s%s (pid %ld, %s, since %s)", user ? user : "", user ? "@" : "",
           host, (long)getpid(), purpose, since);
  return state->locked = state->store->methods->lock(state->store, holder, err);
}

static bool start_new(struct az_state *state, bool has_journal, struct az_error *err) {
  AZ_AUTO_BUF backup = {0};
  bool has_backup;
  if (!state->store->methods->read(state->store, AZ_BACKUP, &backup, &has_backup, err)) return false;
  if (has_journal || has_backup)
    return az_fail(err, AZ_STATE, "is damaged: its snapshot is missing, but not the files that go with one");
  unsigned char key[AZ_SEAL_KEY_SIZE / 2];
  if (!az_random(key, sizeof key)) return az_fail(err, AZ_IO, "the system gave no random bytes");
  az_hex(key, sizeof key, state->seal.key);
  return true;
}

/* The journal is read first. A reader without the lock then sees at worst a journal that the snapshot has
 * overtaken, never one that is ahead of it. */
static bool load(struct az_state *state, struct az_error *err) {
  struct az_store *store = state->store;
  AZ_AUTO_BUF journal = {0};
  AZ_AUTO_BUF snapshot = {0};
  bool has_journal, has_snapshot;
  if (!store->methods->read(store, AZ_JOURNAL, &journal, &has_journal, err) ||
      !store->methods->read(store, AZ_SNAPSHOT, &snapshot, &has_snapshot, err))
    return false;
  bool ok = has_snapshot ? az_snapshot_read(state, &snapshot, err) && az_journal_replay(state, &journal, err)
                         : start_new(state, journal.size > 0, err);
  if (!ok && err->kind == AZ_STATE)
    az_error_set(err, AZ_STATE, "the state in %s %s. It has been left as it is%s", store->description,
                 err->message,
                 strstr(err->message, "damaged") ? "; the previous snapshot is kept beside it" : "");
  return ok;
}

bool az_state_blank(struct az_state *state, struct az_error *err) {
  *state = (struct az_state){.records = json_object(), .outputs = json_object()};
  return (state->records && state->outputs) || az_fail_memory(err);
}

bool az_state_open(struct az_state *state, struct az_store *store, const char *purpose,
                   struct az_error *err) {
  bool ok = az_state_blank(state, err);
  state->store = store;
  return ok && (!purpose || take_lock(state, purpose, err)) && load(state, err);
}

void az_state_close(struct az_state *state) {
  if (state->store) state->store->methods->close(state->store);
  json_decref(state->records);
  json_decref(state->outputs);
  json_decref(state->subscription);
  az_buf_free(&state->unsaved);
  *state = (struct az_state){0};
}

bool az_state_claim(struct az_state *state, const char *subscription, struct az_error *err) {
  const char *own = json_string_value(state->subscription);
  if (!subscription || az_text_same(own, subscription)) return true;
  if (own && json_object_size(state->records) > 0)
    return az_fail(err, AZ_STATE,
                   "the state in %s is for subscription %s, but the client is for %s; use another "
                   "stack name for another subscription",
                   state->store->description, own, subscription);
  json_decref(state->subscription);
  state->subscription = json_string(subscription);
  state->changed |= state->serial > 0;
  return state->subscription || az_fail_memory(err);
}

json_t *az_state_record(const struct az_state *state, const char *id) {
  return az_json_folded(state->records, id, strlen(id));
}

static bool change(struct az_state *state, const json_t *entry, struct az_error *err) {
  if (!entry || !az_records_apply(state->records, entry)) return az_fail_memory(err);
  if (az_journal_write_entry(entry, &state->unsaved, err)) return true;
  state->unsaved.failed = true; /* half a line must not reach the journal */
  return false;
}

bool az_state_put(struct az_state *state, const json_t *record, struct az_error *err) {
  return (record && az_json_equal(record, az_state_record(state, az_json_text(record, "id")))) ||
         change(state, record, err);
}

bool az_state_remove(struct az_state *state, const char *id, struct az_error *err) {
  json_auto_t *entry = json_string(id);
  return change(state, entry, err);
}

void az_state_set_outputs(struct az_state *state, const json_t *outputs) {
  if (az_json_equal(state->outputs, outputs)) return;
  json_decref(state->outputs);
  state->outputs = az_json_share(outputs);
  state->changed = true;
}

static bool keep_previous(struct az_store *store, struct az_error *err) {
  AZ_AUTO_BUF previous = {0};
  bool found;
  return store->methods->read(store, AZ_SNAPSHOT, &previous, &found, err) &&
         (!found || store->methods->replace(store, AZ_BACKUP, az_buf_text(&previous), previous.size, err));
}

static bool start_journal(struct az_state *state, struct az_error *err) {
  AZ_AUTO_BUF header = {0};
  if (!az_journal_write_header(state->serial, &header)) return az_fail_memory(err);
  if (!state->store->methods->replace(state->store, AZ_JOURNAL, header.data, header.size, err)) return false;
  state->appends = 1;
  return true;
}

static bool write_snapshot(struct az_state *state, struct az_error *err) {
  AZ_AUTO_BUF text = {0};
  if (!az_snapshot_write(state, state->serial + 1, &text, err)) return false;
  if (text.size > AZ_MAX_STATE_BYTES)
    return az_fail(err, AZ_LIMIT, "the state is past the limit of 1 GiB; split the stack");
  if (!keep_previous(state->store, err) ||
      !state->store->methods->replace(state->store, AZ_SNAPSHOT, text.data, text.size, err))
    return false;
  state->serial++;
  state->changed = false;
  state->appends = 0;
  az_buf_free(&state->unsaved);
  return start_journal(state, err);
}

bool az_state_sync(struct az_state *state, struct az_error *err) {
  if (state->unsaved.size == 0 && !state->unsaved.failed) return true;
  /* A journal needs a snapshot to follow, and must not be appended to after a line that may be torn. */
  bool unstarted = state->appends == 0;
  if (state->unsaved.failed || state->appends >= MOST_APPENDS ||
      (unstarted && (state->changed || !state->serial)))
    return write_snapshot(state, err);
  if (unstarted && !start_journal(state, err)) return false;
  state->changed = true;
  bool ok = state->store->methods->append(state->store, state->unsaved.data, state->unsaved.size, err);
  state->appends = ok ? state->appends + 1 : 0;
  if (ok) az_buf_truncate(&state->unsaved, 0);
  return ok;
}

bool az_state_save(struct az_state *state, struct az_error *err) {
  return (!state->changed && state->unsaved.size == 0 && !state->unsaved.failed) ||
         write_snapshot(state, err);
}
