/* The emulator's resources, and their copy on disk. */
#ifndef EMU_STORE_H
#define EMU_STORE_H

#include "core/support/json.h"
#include "emulator/tree.h"

enum { EMU_MAX_NESTING = 128 };

struct emu_record {
  char *id;
  /* Bodies are kept as text, which takes a fraction of the memory of a parsed value. */
  char *shown;            /* what a GET answers with */
  char *whole;            /* with the withheld fields too; NULL if there are none. Never saved. */
  json_t *notes;          /* an object of what no answer shows, or NULL */
  long long order;        /* rises with the time of creation */
  double busy_until;      /* when the last operation on it ends */
  const char *busy_state; /* its provisioningState until then */
};

struct emu_journal {
  char *path; /* NULL when nothing is saved */
  int file, lock;
  size_t size, compact_size;
  struct az_buf pending; /* the changes since the last commit */
  bool stale;            /* a change was not saved, so the file must be written anew */
};

struct emu_store {
  struct emu_tree records;
  long long serial; /* counts writes, across restarts too */
  struct emu_journal journal;
};

/* store.c */

struct emu_record *emu_store_find(const struct emu_store *store, const char *id);
/* The record after `after` that lies within `container` ("" for all), or NULL. */
struct emu_record *emu_store_next(const struct emu_store *store, const char *container, const char *after);
// NOLINTBEGIN(bugprone-macro-parentheses): `record` is a name to declare
#define EMU_EACH_RECORD(store, container, record)                                                            \
  for (struct emu_record *record = emu_store_next(store, container, container); (record);                    \
       (record) = emu_store_next(store, container, (record)->id))

// NOLINTEND(bugprone-macro-parentheses)

/* Creates or overwrites; the notes stay. `whole` may be NULL. */
struct emu_record *emu_store_put(struct emu_store *store, const char *id, const json_t *shown,
                                 const json_t *whole, struct az_error *err);
/* Sets one note; a NULL `value` removes it. */
bool emu_store_note(struct emu_store *store, struct emu_record *record, const char *name, const json_t *value,
                    struct az_error *err);
/* Removes the resource and all that lies within it. `id` may be the record's own. */
void emu_store_remove(struct emu_store *store, const char *id);
void emu_store_close(struct emu_store *store);

json_t *emu_record_body(const struct emu_record *record, bool whole, struct az_error *err);
bool emu_nests_deeper(const json_t *value, int levels);

/* journal.c */

/* Locks the directory and loads what it holds into an empty store. */
bool emu_journal_open(struct emu_store *store, const char *directory, struct az_error *err);
void emu_journal_put(struct emu_journal *journal, const struct emu_record *record);
void emu_journal_remove(struct emu_journal *journal, const char *id);
/* Saves the changes since the last commit, all or none. */
bool emu_journal_commit(struct emu_store *store, struct az_error *err);
void emu_journal_close(struct emu_journal *journal);

#endif
