/* The stack's own locks (the rule `lock`). One goes on after the other work in its scope, and comes off
 * before the work that it bars. Work that a lock bars both before and after the run is refused here, and so
 * is an action such as listKeys that every later run would need under it.
 *
 * Where one lock takes over from another, such as under a new name, the new one goes on first. So a run that
 * fails at any point leaves each scope as well locked as both programs have it. */
#include "core/model/id/id.h"
#include "core/plan/guards.h"
#include "core/plan/passes.h"
#include "core/plan/worklist.h"
#include "core/support/text.h"
#include "core/support/value.h"
#include <stdlib.h>
#include <string.h>

struct lock {
  struct az_plan *plan;
  struct az_worklist *worklist;
  const char *id;
  char *scope;               /* NULL while the id is not known */
  enum az_bar before, after; /* the run */
  struct az_write_step *write;
  struct az_removal_step *removal;
  bool *needs_it; /* by position: the vertices that need the lock, however indirectly */
  bool is_needed;
  bool is_awaited;               /* it is removed, and some work waits for that */
  bool is_moot;                  /* its scope is yet to be created, so it bars nothing unless that fails */
  bool is_left_out;              /* it stands for a write that the run's targets leave out */
  struct az_vector predecessors; /* the locks that it takes over from */
};

static void lock_clear(struct lock *lock) {
  free(lock->scope);
  free(lock->needs_it);
  az_vector_free(&lock->predecessors);
}

static enum az_bar bar_of(const struct az_type *type, const json_t *body) {
  const struct az_lock_rule *rule = &type->rules->lock;
  const char *level = json_string_value(az_value_open(az_json_at(body, rule->level)));
  return level && az_json_lists(rule->bars_writes, level) ? AZ_BARS_WRITES : AZ_BARS_DELETES;
}

static bool bars_now(const struct lock *lock, enum az_bar kind) {
  return !lock->is_moot && lock->before >= kind;
}

/* A delete is barred by a lock on anything that it would take along, too. */
static bool covers(const struct lock *lock, const struct az_work *work) {
  if (!lock->scope || !work->id) return true;
  if (!*lock->scope || az_text_same(work->id, lock->scope) || az_id_within(work->id, lock->scope))
    return true;
  return work->kind == AZ_BARS_DELETES && az_id_within(lock->scope, work->id);
}

static bool find_dependents(struct lock *lock, struct az_error *err) {
  const struct az_plan *plan = lock->plan;
  lock->needs_it = calloc(plan->write_count, sizeof *lock->needs_it);
  if (!lock->needs_it) return az_fail_memory(err);

  for (bool grew = lock->worklist->is_needed[lock->write->vertex->position]; grew;) {
    grew = false;
    AZ_EACH_WRITE (plan, step) {
      bool *needs_it = &lock->needs_it[step->vertex->position];
      AZ_EACH_VERTEX (step->vertex->needs, need) {
        if (*needs_it || (need != lock->write->vertex && !lock->needs_it[need->position])) continue;
        *needs_it = lock->is_needed = grew = true;
      }
    }
  }
  return true;
}

static bool refuse(const struct lock *lock, const struct az_work *work, const char *why,
                   struct az_error *err) {
  if (!work->is_certain || !lock->scope || !work->id) return true;

  const struct az_write_step *write = work->action     ? work->action->subject
                                      : work->question ? work->question->subject
                                                       : work->write;
  const char *action = work->action ? work->action->action : work->question ? work->question->action : NULL;
  if (action)
    az_error_set(err, AZ_CONFLICT, "its action %s cannot be called: the lock %s %s", action, lock->id, why);
  else
    az_error_set(err, AZ_CONFLICT, "cannot be %s: the lock %s %s",
                 work->kind == AZ_BARS_DELETES ? "deleted" : "written", lock->id, why);
  struct az_error_source source = write ? az_vertex_source(write->vertex) : az_removal_source(work->removal);
  az_note_failure(lock->plan->run->graph->notes, &source, err, NULL);
  return true;
}

static struct az_vector *removals_awaited(const struct az_work *work) {
  return work->write    ? &work->write->after_removals
         : work->action ? &work->action->after_removals
                        : &work->removal->after_removals;
}

static struct az_vector *writes_awaited(const struct az_work *work) {
  return work->write    ? &work->write->after_writes
         : work->action ? &work->action->after_writes
                        : &work->removal->after_writes;
}

/* Whether a lock whose id is not known yet may turn out to be one that is dropped. */
static bool awaits_late_lock(const struct az_plan *plan) {
  AZ_EACH_VERTEX (plan->run->graph->late, vertex) {
    const struct az_write_step *step = &plan->writes[vertex->position];
    bool is_presumed = vertex->id_presumed && step->record && step->role == AZ_MANAGED;
    if (az_is_lock(vertex->type) && !vertex->id && !is_presumed && step->role != AZ_HELD) return true;
  }
  return false;
}

static bool follow_lifting(struct lock *lock, const struct az_work *work, struct az_error *err) {
  if (work->question && !work->write) return true; /* the outputs come last anyway */
  if (lock->removal) {
    struct az_removal_step *lifting = lock->removal;
    bool goes_early = !work->removal || work->removal->early;
    if (goes_early && awaits_late_lock(lock->plan))
      return refuse(
          lock, work,
          "would have to come off before it is known whether another declaration is that lock. Declare "
          "the lock with the late id in a run of its own",
          err);
    lock->is_awaited = true;
    lifting->early |= goes_early;
    return az_vector_add(removals_awaited(work), lifting, err);
  }

  /* It usually needs its own scope, whose update it bars. */
  struct az_write_step *weakening = lock->write;
  if (az_body_holds(&weakening->facts, AZ_UNKNOWN)) return true;
  weakening->timing = AZ_FIRST;
  return az_vector_add(writes_awaited(work), weakening, err);
}

static void forget(struct az_vector *vector, const void *item) {
  size_t kept = 0;
  for (size_t i = 0; i < vector->count; i++)
    if (vector->items[i] != item) vector->items[kept++] = vector->items[i];
  vector->count = kept;
}

static bool precede_locking(struct lock *lock, const struct az_work *work, struct az_error *err) {
  if (work->question) return true;
  if (work->action)
    return lock->after < work->kind || az_vector_add(&lock->write->after_actions, work->action, err);
  if (!lock->needs_it && !find_dependents(lock, err)) return false;

  /* Removals wait for the writes, and so for those that need the lock. */
  bool comes_later =
      work->write ? lock->needs_it[work->write->vertex->position] : lock->is_needed && !work->removal->early;
  if (comes_later)
    return lock->after < work->kind ||
           refuse(lock, work, "must go on first, since a resource depends on it", err);
  if (work->write) return az_vector_add(&lock->write->after_writes, work->write, err);

  if (!work->removal->early) lock->write->timing = AZ_LAST;
  forget(&work->removal->after_writes, lock->write);
  return az_vector_add(&lock->write->after_removals, work->removal, err);
}

static bool arrange(struct lock *lock, const struct az_work *work, struct az_error *err) {
  if (!covers(lock, work)) return true;

  if (work->question && lock->after >= work->kind)
    return refuse(lock, work,
                  "bars that, although every run needs the answer. Weaken the lock, or do without the action",
                  err);

  bool is_barred = bars_now(lock, work->kind);
  if (is_barred && lock->after >= work->kind)
    return refuse(lock, work,
                  "stays. Take it out of the program or weaken it, which one run can do along with this",
                  err);
  if (is_barred) return follow_lifting(lock, work, err);

  /* What the old lock bars waits for this one, which takes over from it. */
  if (lock->predecessors.count > 0 && lock->after < work->kind) return true;
  AZ_EACH (lock->predecessors, const struct lock, old) {
    if (!bars_now(old, work->kind) || !covers(old, work)) continue;
    return refuse(lock, work,
                  "takes over from another that bars it too. Take the lock out of the program or weaken it, "
                  "which one run can do along with this",
                  err);
  }
  return lock->after <= lock->before || precede_locking(lock, work, err);
}

static bool arrange_all(struct lock *lock, struct az_error *err) {
  if (!lock->worklist->all && !az_worklist_fill(lock->plan, lock->worklist, err)) return false;

  AZ_AUTO_VECTOR near = {0};
  if (!az_worklist_near(lock->worklist, lock->scope, &near, err)) return false;
  AZ_EACH (near, const struct az_work, work)
    if (!arrange(lock, work, err)) return false;
  return true;
}

static char *scope_of(const char *id) { return strndup(id, az_id_container_size(id, strlen(id))); }

/* All the locks that the program declares or the state holds. */
struct locks {
  struct az_plan *plan;
  struct az_worklist worklist;
  struct az_vector all;
  struct az_map weakened, strengthened; /* vectors, by scope */
};

static void locks_clear(struct locks *locks) {
  AZ_EACH (locks->all, struct lock, lock) {
    lock_clear(lock);
    free(lock);
  }
  az_vector_free(&locks->all);
  az_worklist_clear(&locks->worklist);
  az_map_free_vectors(&locks->weakened);
  az_map_free_vectors(&locks->strengthened);
}

static bool add_lock(struct locks *locks, struct lock given, struct az_error *err) {
  struct lock *lock = calloc(1, sizeof *lock);
  if (!lock || !az_vector_add(&locks->all, lock, err)) {
    free(lock);
    return az_fail_memory(err);
  }

  *lock = given;
  lock->plan = locks->plan;
  lock->worklist = &locks->worklist;
  if (lock->id && !(lock->scope = scope_of(lock->id))) return az_fail_memory(err);
  if (!lock->id || lock->after == lock->before) return true;
  return az_map_append(lock->after < lock->before ? &locks->weakened : &locks->strengthened, lock->scope,
                       lock, err);
}

static bool add_declared(struct locks *locks, struct az_write_step *step, struct az_error *err) {
  const struct az_type *type = step->vertex->type;
  const struct az_read_result *read = &step->facts.read;
  struct lock lock = {.id = step->id, .write = step};
  if (step->id && read->exists) lock.before = bar_of(type, read->answer);
  lock.after =
      step->role == AZ_MANAGED && step->verb != AZ_SAME ? bar_of(type, step->facts.body) : lock.before;
  if (!add_lock(locks, lock, err)) return false;
  if (step->role != AZ_HELD || !step->id || bar_of(type, step->facts.body) <= lock.before) return true;

  lock.after = bar_of(type, step->facts.body);
  lock.is_left_out = true;
  return add_lock(locks, lock, err);
}

/* The lock may be at the level of a write that was cut short, or at one that a refresh has seen. */
static enum az_bar strongest_bar(const struct az_type *type, const struct az_record *record) {
  if (bar_of(type, record->seen ? record->seen : record->declared) == AZ_BARS_WRITES) return AZ_BARS_WRITES;
  AZ_EACH_ITEM (record->attempted, body)
    if (bar_of(type, body) == AZ_BARS_WRITES) return AZ_BARS_WRITES;
  return AZ_BARS_DELETES;
}

static bool find_recorded_bar(const struct az_plan *plan, const struct az_record *record, enum az_bar *out,
                              struct az_error *err) {
  const struct az_write_step *step = az_plan_write_of(plan, record->id);
  const struct az_type *type =
      step ? step->vertex->type
           : az_catalog_type(plan->run->graph->settings->catalog, record->type, record->api_version, err);
  *out = type && az_is_lock(type) ? strongest_bar(type, record) : AZ_BARS_NOTHING;
  return type || err->kind != AZ_MEMORY;
}

static bool lies_in_absent(const struct az_plan *plan, const char *id) {
  for (size_t size = strlen(id); (size = az_id_container_size(id, size));) {
    const struct az_vertex *vertex = az_map_find(&plan->run->graph->by_id, id, size);
    const struct az_write_step *step = vertex ? &plan->writes[vertex->position] : NULL;
    if (step && step->role == AZ_MANAGED && step->verb == AZ_CREATE && !step->facts.read.exists) return true;
  }
  return false;
}

static bool add_undeclared(struct locks *locks, const struct az_record *record, struct az_error *err) {
  enum az_bar bar;
  if (!find_recorded_bar(locks->plan, record, &bar, err)) return false;
  if (bar == AZ_BARS_NOTHING) return true;

  struct az_removal_step *removal = az_map_get(&locks->plan->removals, record->id);
  bool goes = removal && removal->how.kind == AZ_DELETED;
  return add_lock(locks,
                  (struct lock){.id = record->id,
                                .before = bar,
                                .after = goes ? AZ_BARS_NOTHING : bar,
                                .removal = removal,
                                .is_moot = lies_in_absent(locks->plan, record->id)},
                  err);
}

/* Whether the new lock is to bar something that the old one bars now and will not. The scope of one of them
 * holds that of the other, and what they share must be there both before and after the run. */
static bool takes_over(const struct lock *new, const struct lock *old) {
  const struct az_vertex *container = new->write->vertex->container;
  if (!old->is_moot && container && new->plan->writes[container->position].facts.unmade) return false;
  return new->after > old->after && !az_plan_deleted_container(old->plan, old->id) &&
         !az_plan_deleted_container(new->plan, new->id);
}

/* Each pair is found once, from the lock with the narrower scope. */
static bool find_takeovers(struct locks *locks, struct lock *lock, struct az_error *err) {
  if (!lock->scope || lock->after == lock->before) return true;
  bool is_new = lock->after > lock->before;
  size_t size = strlen(lock->scope);
  for (size = is_new ? size : az_id_container_size(lock->scope, size); size;
       size = az_id_container_size(lock->scope, size)) {
    const struct az_vector *others =
        az_map_find(is_new ? &locks->weakened : &locks->strengthened, lock->scope, size);
    if (!others) continue;
    AZ_EACH (*others, struct lock, other) {
      struct lock *new = is_new ? lock : other, *old = is_new ? other : lock;
      if (takes_over(new, old) && !az_vector_add(&new->predecessors, old, err)) return false;
    }
  }
  return true;
}

/* A removal that work waits for cannot wait for other removals, nor for a lock that goes on last. It still
 * waits for the other writes, unless it has to precede some: what holds the lock stays if its successor
 * cannot be made, and must then stay locked. */
static bool untangle_lifting(const struct lock *lock, struct az_error *err) {
  if (!lock->is_awaited) return true;
  struct az_removal_step *lifting = lock->removal;
  AZ_AUTO_VECTOR awaited = lifting->after_writes;
  lifting->after_writes = (struct az_vector){0};
  lifting->after_removals.count = 0;
  if (lifting->early) return true;

  for (const struct az_removal_step *outer = lifting->container; outer; outer = outer->container)
    AZ_EACH (outer->after_writes, const struct az_write_step, write)
      if (!az_vector_add(&awaited, write, err)) return false;
  AZ_EACH (awaited, const struct az_write_step, write)
    if (write->timing != AZ_LAST && !az_vector_add(&lifting->after_writes, write, err)) return false;
  return true;
}

static void refuse_gap(const struct lock *left_out, struct az_error *err) {
  AZ_EACH (left_out->predecessors, const struct lock, old) {
    az_error_set(err, AZ_CONFLICT, "takes over from the lock %s, which this run lifts; add it to the targets",
                 old->id);
    az_fail_vertex(left_out->plan->run->graph, left_out->write->vertex, err);
  }
}

static bool precede_predecessors(const struct lock *lock, struct az_error *err) {
  struct az_write_step *write = lock->write;
  AZ_EACH (lock->predecessors, const struct lock, old) {
    forget(&write->after_removals, old->removal); /* even with deleteBeforeReplace */

    /* It usually needs its own scope, whose update the old one bars. */
    bool can_go_first = write->timing == AZ_IN_TURN && !az_body_holds(&write->facts, AZ_UNKNOWN);
    if (bars_now(old, AZ_BARS_WRITES) && can_go_first) write->timing = AZ_FIRST;
    if (!az_vector_add(old->removal ? &old->removal->after_writes : &old->write->after_writes, write, err))
      return false;
  }
  return true;
}

bool az_plan_locks(struct az_planner *planner, struct az_error *err) {
  struct az_plan *plan = planner->plan;
  __attribute__((cleanup(locks_clear))) struct locks locks = {.plan = plan};
  AZ_EACH_WRITE (plan, step)
    if (step->role != AZ_ONLY_READ && az_is_lock(step->vertex->type) && !add_declared(&locks, step, err))
      return false;
  AZ_EACH_RECORD (plan->run->graph->state, record)
    if (!az_plan_write_of(plan, record->id) && !add_undeclared(&locks, record, err)) return false;

  AZ_EACH (locks.all, struct lock, lock)
    if (!find_takeovers(&locks, lock, err)) return false;
  AZ_EACH (locks.all, struct lock, lock) {
    if (lock->is_left_out)
      refuse_gap(lock, err);
    else if (!arrange_all(lock, err))
      return false;
  }
  AZ_EACH (locks.all, const struct lock, lock)
    if (!untangle_lifting(lock, err)) return false;
  AZ_EACH (locks.all, const struct lock, lock)
    if (!precede_predecessors(lock, err)) return false;
  return true;
}

static bool index_read_only(struct az_planner *planner, struct az_error *err) {
  planner->knows_read_only = true;
  AZ_EACH_RECORD (planner->plan->run->graph->state, record) {
    enum az_bar bar;
    if (!find_recorded_bar(planner->plan, record, &bar, err)) return false;
    if (bar != AZ_BARS_WRITES) continue;
    AZ_AUTO_TEXT *scope = scope_of(record->id);
    if (!scope || !az_map_put(&planner->read_only, scope, record, err)) return az_fail_memory(err);
  }
  return true;
}

bool az_plan_is_read_only(struct az_planner *planner, const char *id, bool *out, struct az_error *err) {
  if (!planner->knows_read_only && !index_read_only(planner, err)) return false;
  *out = id && (az_map_get(&planner->read_only, id) || az_id_find_container(&planner->read_only, id));
  return true;
}
