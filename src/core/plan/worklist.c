#include "core/plan/worklist.h"
#include "core/support/text.h"
#include <stdlib.h>
#include <string.h>

void az_worklist_clear(struct az_worklist *worklist) {
  free(worklist->all);
  az_map_free_vectors(&worklist->within);
  az_map_free_vectors(&worklist->at);
  az_vector_free(&worklist->unplaced);
  free(worklist->is_needed);
}

static bool add_work(struct az_worklist *worklist, struct az_work given, struct az_error *err) {
  struct az_work *work = &worklist->all[worklist->count++];
  *work = given;
  if (!work->id) return az_vector_add(&worklist->unplaced, work, err);

  AZ_AUTO_TEXT *start = strdup(work->id);
  if (!start) return az_fail_memory(err);
  for (char *slash; (slash = strrchr(start, '/'));) {
    *slash = '\0';
    if (!az_map_append(&worklist->within, start, work, err)) return false;
  }
  return az_map_append(&worklist->at, work->id, work, err);
}

static bool list_calls(const struct az_plan *plan, struct az_worklist *worklist, struct az_error *err) {
  AZ_EACH (plan->actions, struct az_action_step, step) {
    struct az_work work = {
        .action = step, .id = step->subject->id, .kind = AZ_BARS_WRITES, .is_certain = true};
    if (!add_work(worklist, work, err)) return false;
  }
  AZ_EACH (plan->questions.values, const struct az_question, question) {
    struct az_work work = {.write = question->asker,
                           .question = question,
                           .id = question->subject->id,
                           .kind = AZ_BARS_WRITES,
                           .is_certain = true};
    if (!add_work(worklist, work, err)) return false;
  }
  return true;
}

/* The weakest lock that bars the removal. Locks are Resource Manager's, and do not reach a data plane. */
static enum az_bar removal_bar(const struct az_removal_step *step) {
  const struct az_type *type = step->subject.type;
  if (az_is_lock(type) || type->traits.on_data_plane) return AZ_BARS_NOTHING;
  if (step->how.kind == AZ_RESET) return AZ_BARS_WRITES;
  if (step->how.kind != AZ_DELETED || type->traits.removed_silently || type->rules->no_delete.url)
    return AZ_BARS_NOTHING;
  return type->traits.removed_by_write ? AZ_BARS_WRITES : AZ_BARS_DELETES;
}

/* A step is also barred where it reaches beyond its own id, as a deployment stack does. */
static bool add_with_reach(struct az_worklist *worklist, struct az_work work, const json_t *writes,
                           const json_t *deletes, struct az_error *err) {
  if (!add_work(worklist, work, err)) return false;
  AZ_EACH_MEMBER (writes, id, named) {
    work.id = id;
    if (!add_work(worklist, work, err)) return false;
  }
  work.kind = AZ_BARS_DELETES;
  AZ_EACH_ITEM (deletes, id) {
    work.id = json_string_value(id);
    if (!add_work(worklist, work, err)) return false;
  }
  return true;
}

static size_t count_work(const struct az_plan *plan) {
  size_t count = plan->actions.count + plan->questions.values.count;
  AZ_EACH_WRITE (plan, step)
    count += 1 + json_object_size(step->comparison.deploys) + json_array_size(step->comparison.also_deletes);
  AZ_EACH_REMOVAL (plan->removals.values, step) count += 1 + json_array_size(step->how.also_deletes);
  return count;
}

bool az_worklist_fill(const struct az_plan *plan, struct az_worklist *worklist, struct az_error *err) {
  worklist->all = calloc(count_work(plan) + 1, sizeof *worklist->all);
  worklist->is_needed = calloc(plan->write_count + 1, sizeof *worklist->is_needed);
  if (!worklist->all || !worklist->is_needed) return az_fail_memory(err);

  AZ_EACH_WRITE (plan, step) {
    AZ_EACH_VERTEX (step->vertex->needs, need) worklist->is_needed[need->position] = true;
    const struct az_type *type = step->vertex->type;
    if (!az_write_may_send(step) || az_is_lock(type) || type->traits.on_data_plane) continue;
    struct az_work work = {
        .write = step, .id = step->id, .kind = AZ_BARS_WRITES, .is_certain = step->verb != AZ_SAME};
    if (!add_with_reach(worklist, work, step->comparison.deploys, step->comparison.also_deletes, err))
      return false;
  }

  AZ_EACH (plan->removals.values, struct az_removal_step, step) {
    struct az_work work = {
        .removal = step, .id = step->subject.id, .kind = removal_bar(step), .is_certain = true};
    if (work.kind != AZ_BARS_NOTHING && !add_with_reach(worklist, work, NULL, step->how.also_deletes, err))
      return false;
  }
  return list_calls(plan, worklist, err);
}

static bool add_all(struct az_vector *to, struct az_vector from, struct az_error *err) {
  AZ_EACH (from, const struct az_work, work)
    if (!az_vector_add(to, work, err)) return false;
  return true;
}

static int compare_positions(const void *a, const void *b) {
  const struct az_work *first = *(const struct az_work *const *)a,
                       *second = *(const struct az_work *const *)b;
  return (first > second) - (first < second);
}

bool az_worklist_near(const struct az_worklist *worklist, const char *scope, struct az_vector *out,
                      struct az_error *err) {
  if (!scope || !*scope) {
    for (size_t i = 0; i < worklist->count; i++)
      if (!az_vector_add(out, &worklist->all[i], err)) return false;
    return true;
  }

  AZ_AUTO_TEXT *start = strdup(scope);
  if (!start) return az_fail_memory(err);
  if (!add_all(out, worklist->unplaced, err) || !add_all(out, az_map_items(&worklist->within, start), err))
    return false;
  for (char *slash; (slash = strrchr(start, '/')); *slash = '\0')
    if (!add_all(out, az_map_items(&worklist->at, start), err)) return false;

  if (out->count > 1) qsort(out->items, out->count, sizeof *out->items, compare_positions);
  return true;
}
