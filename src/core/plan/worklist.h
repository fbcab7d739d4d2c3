/* All of a plan's work that a lock may bar, arranged so that each lock (locks.c) meets only what is near its
 * scope. */
#ifndef AZ_WORKLIST_H
#define AZ_WORKLIST_H

#include "core/plan/plan.h"

/* A lock bars the kinds of work up to its own. */
enum az_bar { AZ_BARS_NOTHING, AZ_BARS_DELETES, AZ_BARS_WRITES };

static inline bool az_is_lock(const struct az_type *type) { return type->rules->lock.level != NULL; }

/* It has a write, a removal or an action; or a question, with its asker as the write. */
struct az_work {
  struct az_write_step *write;
  struct az_removal_step *removal;
  struct az_action_step *action;
  const struct az_question *question;
  const char *id; /* NULL while it is not known */
  enum az_bar kind;
  bool is_certain;
};

struct az_worklist {
  struct az_work *all;
  size_t count;
  struct az_map within; /* vectors, by each start of a work's id that ends before a slash */
  struct az_map at;     /* vectors, by the id */
  struct az_vector unplaced;
  bool *is_needed; /* by position: whether some vertex needs that one */
};

bool az_worklist_fill(const struct az_plan *plan, struct az_worklist *worklist, struct az_error *err);
/* Appends the work that a lock on `scope` may cover, in the order of the plan. NULL stands for any scope. */
bool az_worklist_near(const struct az_worklist *worklist, const char *scope, struct az_vector *out,
                      struct az_error *err);
void az_worklist_clear(struct az_worklist *worklist);

#endif
