/* Where a stack's state is kept. A store moves bytes durably; state.c gives them their meaning. Every call
 * blocks until it is done. */
#ifndef AZ_STORE_H
#define AZ_STORE_H

#include "core/support/json.h"

enum az_part { AZ_SNAPSHOT, AZ_BACKUP, AZ_JOURNAL };
enum { AZ_MAX_STATE_BYTES = 1 << 30 };

struct az_store {
  const struct az_store_methods *methods;
  char *description; /* for messages; holds no credential */
};

struct az_store_methods {
  /* Takes the lock, which dies with the process. `holder` says who we are; a refusal is AZ_LOCKED and
   * quotes the text of whoever holds it. */
  bool (*lock)(struct az_store *store, const char *holder, struct az_error *err);
  /* False, with AZ_LOCKED, once the lock may have passed to someone else. Cheap; called at every turn of
   * the engine's loop, which also lets the store keep its credential fresh. */
  bool (*still_locked)(struct az_store *store, struct az_error *err);
  void (*unlock)(struct az_store *store);
  /* Takes the lock away from another run, where the store can. */
  bool (*break_lock)(struct az_store *store, struct az_error *err);
  /* Appends the part to `out`. Needs no lock and creates nothing. */
  bool (*read)(struct az_store *store, enum az_part part, struct az_buf *out, bool *out_found,
               struct az_error *err);
  /* Swaps in new contents, whole or not at all. Needs the lock. */
  bool (*replace)(struct az_store *store, enum az_part part, const char *bytes, size_t size,
                  struct az_error *err);
  /* Adds to the journal, which `replace` has started under this lock. A failure may leave a torn tail. */
  bool (*append)(struct az_store *store, const char *bytes, size_t size, struct az_error *err);
  /* Frees the store, giving up the lock if it is held. */
  void (*close)(struct az_store *store);
};

/* `name` is "<project>/<stack>", each made of letters, digits, '.', '_' and '-'. Opening does no I/O. */
struct az_store *az_file_store_open(const char *directory, const char *name, struct az_error *err);

#endif
