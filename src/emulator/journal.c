/* The store on disk. `resources.jsonl` starts with {"format":"lua-azure emulator","version":1,"serial":N,
 * "url":"..."}, and each later line lists the changes of one request:
 *
 *   [{"put":"<id>","order":7,"notes":{...},"body":{...}},{"remove":"<id>"}]
 *
 * `body` is what a GET shows, `order` ranks resources by age, and `notes` holds a stack's template and the
 * ids it manages. `sealed` and `content` are base64 of a scrambled body and of a blob. Ids with
 * /providers/Emulator.Private/ are blobs, older versions and what is soft-deleted: of such a resource the
 * id, the location and the dates, and of such a secret all but its value.
 *
 * A line is written before its request is answered, and is not synced. The file is rewritten at each start
 * and close, after a quiet second, and whenever it has doubled. A deletion rewrites it before it is reported
 * as done, so that no secret lingers; if it takes fewer than one record for every eight that stay, the
 * rewrite follows within two seconds. A torn last line is ignored. A damaged file, or one of another
 * version, is refused and left as it is. */
#include "emulator/store.h"

#include "core/model/id/id.h"
#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/support/text.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define FORMAT "lua-azure emulator"
enum { VERSION = 1, SLACK_BYTES = 1 << 20, MAX_FILE_BYTES = 2047 << 20 };
enum { KEPT_PER_REMOVED = 8, SCRUB_SECONDS = 1 };

static void append_json(struct az_buf *out, const json_t *value) {
  struct az_error err;
  if (!value || !az_json_encode(value, 0, out, &err)) out->failed = true;
}

static void append_id(struct az_buf *out, const char *change, const char *id) {
  json_auto_t *text = json_string(id);
  az_buf_printf(out, "{\"%s\":", change);
  append_json(out, text);
}

static void append_scrambled(struct az_buf *out, const char *name, const char *bytes, size_t size) {
  az_buf_printf(out, ",\"%s\":\"", name);
  if (!emu_scramble(bytes, size, out)) out->failed = true;
  az_buf_puts(out, "\"");
}

static void append_record(struct az_buf *out, const struct emu_record *record) {
  append_id(out, "put", record->id);
  if (json_object_size(record->notes)) {
    az_buf_puts(out, ",\"notes\":");
    append_json(out, record->notes);
  }
  if (record->sealed && record->whole) append_scrambled(out, "sealed", record->whole, strlen(record->whole));
  if (record->content.size) append_scrambled(out, "content", record->content.data, record->content.size);
  az_buf_printf(out, ",\"order\":%lld,\"body\":%s}", record->order, record->shown);
}

static struct az_buf *next_change(struct emu_journal *journal) {
  az_buf_puts(&journal->pending, journal->pending.size ? "," : "[");
  return &journal->pending;
}

void emu_journal_put(struct emu_journal *journal, const struct emu_record *record) {
  if (journal->path) append_record(next_change(journal), record);
}

void emu_journal_remove(struct emu_journal *journal, const char *id) {
  if (!journal->path) return;
  append_id(next_change(journal), "remove", id);
  az_buf_puts(&journal->pending, "}");
}

static bool fail_io(const char *verb, const char *path, struct az_error *err) {
  return az_fail(err, AZ_IO, "cannot %s %s: %s", verb, path, strerror(errno));
}

static bool rewrite(struct emu_store *store, struct az_error *err) {
  struct emu_journal *journal = &store->journal;
  AZ_AUTO_BUF text = {0};
  az_buf_printf(&text, "{\"format\":\"" FORMAT "\",\"version\":%d,\"serial\":%lld,\"url\":\"%s\"}\n", VERSION,
                store->serial, journal->url);
  EMU_EACH_RECORD(store, "", record) {
    az_buf_puts(&text, "[");
    append_record(&text, record);
    az_buf_puts(&text, "]\n");
  }
  if (text.failed) return az_fail_memory(err);
  if (!az_file_replace(journal->path, text.data, text.size, err)) return false;
  if (journal->file >= 0) close(journal->file);
  journal->file = open(journal->path, O_WRONLY | O_APPEND | O_CLOEXEC);
  journal->size = journal->compact_size = text.size;
  journal->removed = 0;
  az_buf_free(&journal->pending);
  return journal->file >= 0 || fail_io("open", journal->path, err);
}

static bool append_pending(struct emu_journal *journal, struct az_error *err) {
  if (!az_buf_puts(&journal->pending, "]\n")) return az_fail_memory(err);
  journal->size += journal->pending.size;
  journal->appended_at = az_clock_now();
  return az_file_write_all(journal->file, journal->pending.data, journal->pending.size) ||
         fail_io("write", journal->path, err);
}

/* What has been removed may have held a secret, so it must leave the file. To do that at each removal would
 * take quadratic time; so it is done at once if that is cheap beside the removals, and otherwise soon. */
static bool needs_scrubbing(const struct emu_store *store) {
  const struct emu_journal *journal = &store->journal;
  if (!journal->removed) return false;
  return journal->removed * KEPT_PER_REMOVED >= store->count ||
         az_clock_now() >= journal->removed_at + SCRUB_SECONDS;
}

bool emu_journal_commit(struct emu_store *store, struct az_error *err) {
  struct emu_journal *journal = &store->journal;
  if (!journal->path) return true;
  bool anew =
      journal->stale || needs_scrubbing(store) || journal->size > 2 * journal->compact_size + SLACK_BYTES;
  if (!anew && !journal->pending.size && !journal->pending.failed) return true;

  journal->stale = !(anew ? rewrite(store, err) : append_pending(journal, err));
  az_buf_free(&journal->pending);
  return !journal->stale;
}

static bool unscramble_member(const json_t *change, const char *name, struct az_buf *out,
                              struct az_error *err) {
  const char *text = az_json_text(change, name);
  if (!text || emu_unscramble(text, out)) return true;
  return out->failed ? az_fail_memory(err) : az_fail(err, AZ_STATE, "'%s' is damaged", name);
}

static bool replay_change(struct emu_store *store, const json_t *change, struct az_error *err) {
  const char *removed = az_json_text(change, "remove"), *id = removed ? removed : az_json_text(change, "put");
  json_t *body = json_object_get(change, "body"), *notes = json_object_get(change, "notes");
  if (!id || !az_id_valid(id) || (!removed && !json_is_object(body)) || (notes && !json_is_object(notes)))
    return az_fail(err, AZ_STATE, "not a change");
  if (removed) {
    emu_store_remove(store, id);
    return true;
  }

  AZ_AUTO_BUF sealed = {0};
  if (!unscramble_member(change, "sealed", &sealed, err)) return false;
  json_auto_t *whole = sealed.size ? az_json_decode(sealed.data, sealed.size, err) : NULL;
  if (sealed.size && !whole) return false;

  struct emu_record *record = emu_store_put(store, id, body, whole, err);
  if (!record) return false;
  record->sealed = whole != NULL;
  json_decref(record->notes);
  record->notes = json_incref(notes);
  record->order = json_integer_value(json_object_get(change, "order"));
  az_buf_free(&record->content);
  return unscramble_member(change, "content", &record->content, err);
}

static bool replay_header(struct emu_store *store, const json_t *header, struct az_error *err) {
  json_int_t version = json_integer_value(json_object_get(header, "version"));
  json_int_t serial = json_integer_value(json_object_get(header, "serial"));
  if (!az_text_same(az_json_text(header, "format"), FORMAT) || serial < 0 || serial > 1LL << 53)
    return az_fail(err, AZ_STATE, "not a file of the emulator");
  if (version != VERSION)
    return az_fail(err, AZ_STATE, "it has version %lld, and this release reads version %d", version, VERSION);
  store->serial = serial;

  const char *url = az_json_text(header, "url");
  if (az_text_starts(url, "http")) snprintf(store->journal.url, sizeof store->journal.url, "%s", url);
  return true;
}

static bool replay_line(struct emu_store *store, const char *line, size_t size, bool first,
                        struct az_error *err) {
  json_auto_t *value = az_json_decode(line, size, err);
  if (!value) return false;
  if (first) return replay_header(store, value, err);
  if (!json_is_array(value)) return az_fail(err, AZ_STATE, "not a list of changes");
  AZ_EACH_ITEM (value, change)
    if (!replay_change(store, change, err)) return false;
  return true;
}

/* A last line of changes without its line break was never acknowledged, and is left out. */
static bool load(struct emu_store *store, const char *path, struct az_error *err) {
  AZ_AUTO_BUF text = {0};
  bool found;
  if (!az_file_read(path, MAX_FILE_BYTES, &text, &found, err)) return false;
  for (size_t at = 0, number = 1; at < text.size; number++) {
    const char *line = text.data + at, *end = memchr(line, '\n', text.size - at);
    if (!end && number > 1) break;
    size_t size = end ? (size_t)(end - line) : text.size;
    if (!replay_line(store, line, size, number == 1, err))
      return err->kind != AZ_MEMORY &&
             az_fail(err, AZ_STATE, "cannot read %s, line %zu: %s", path, number, err->message);
    at += size + 1;
  }
  return true;
}

/* Deletions that were under way when the last process stopped have ended by now. */
static void finish_deletions(struct emu_store *store) {
  const char *kept = "";
  for (struct emu_record *record; (record = emu_store_next(store, "", kept));) {
    if (json_object_get(record->notes, "deleting"))
      emu_store_remove(store, record->id);
    else
      kept = record->id;
  }
}

static int lock_directory(const char *directory, struct az_error *err) {
  int lock = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno == EWOULDBLOCK)
    az_error_set(err, AZ_LOCKED, "another emulator is using %s", directory);
  else
    fail_io("lock", directory, err);
  if (lock >= 0) close(lock);
  return -1;
}

bool emu_journal_open(struct emu_store *store, const char *directory, struct az_error *err) {
  if (!az_directory_make(directory, err)) return false;
  AZ_AUTO_TEXT *absolute = realpath(directory, NULL); /* the host may change its directory later */
  if (!absolute) return fail_io("open", directory, err);
  int lock = lock_directory(directory, err);
  if (lock < 0) return false;
  char *path = az_text_format("%s/resources.jsonl", absolute);
  bool loaded = path ? load(store, path, err) : az_fail_memory(err);
  if (!loaded) {
    free(path);
    close(lock);
    return false;
  }
  finish_deletions(store);
  store->journal.path = path;
  store->journal.file = -1;
  store->journal.lock = lock;
  return true;
}

bool emu_journal_start(struct emu_store *store, const char *url, struct az_error *err) {
  struct emu_journal *journal = &store->journal;
  if (!journal->path) return true;

  bool moved = *journal->url && strcmp(journal->url, url);
  if (moved && !emu_store_readdress(store, journal->url, url, err)) return false;
  snprintf(journal->url, sizeof journal->url, "%s", url);
  return rewrite(store, err);
}

static void compact(struct emu_store *store) {
  struct az_error ignored; /* the next commit tries again, and reports the failure */
  struct emu_journal *journal = &store->journal;
  if (journal->size > journal->compact_size && !rewrite(store, &ignored)) journal->stale = true;
}

void emu_journal_tidy(struct emu_store *store) {
  if (az_clock_now() >= store->journal.appended_at + SCRUB_SECONDS) compact(store);
}

void emu_journal_close(struct emu_store *store) {
  struct emu_journal *journal = &store->journal;
  if (!journal->path) return;

  compact(store);
  if (journal->file >= 0) close(journal->file);
  close(journal->lock);
  free(journal->path);
  az_buf_free(&journal->pending);
}
