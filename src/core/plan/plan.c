/* Frees a plan, and answers questions about it. Nothing here changes a plan or reads Azure. */
#include "core/plan/plan.h"
#include "core/model/id/id.h"
#include "core/support/text.h"
#include <stdlib.h>
#include <string.h>

static void free_removal(struct az_removal_step *step) {
  az_removal_clear(&step->how);
  az_read_result_clear(&step->read);
  az_comparison_clear(&step->comparison);
  json_decref(step->foreign_children);
  json_decref(step->along);
  az_vector_free(&step->inner);
  az_vector_free(&step->after_removals);
  az_vector_free(&step->after_writes);
  free(step);
}

void az_write_step_clear(struct az_write_step *step) {
  az_facts_clear(&step->facts);
  az_comparison_clear(&step->comparison);
  az_vector_free(&step->after_removals);
  az_vector_free(&step->after_writes);
  az_vector_free(&step->after_actions);
  free(step->note);
}

void az_plan_clear_actions(struct az_plan *plan) {
  AZ_EACH (plan->actions, struct az_action_step, step) {
    json_decref(step->body);
    json_decref(step->source);
    az_vector_free(&step->after_removals);
    az_vector_free(&step->after_writes);
    free(step->action);
    free(step);
  }
  az_vector_free(&plan->actions);
  az_map_free_vectors(&plan->actions_by_subject);
  AZ_EACH (plan->questions.values, struct az_question, question) free(question);
  az_map_free(&plan->questions);
}

void az_plan_free(struct az_plan *plan) {
  if (!plan) return;
  AZ_EACH_WRITE (plan, step) az_write_step_clear(step);
  AZ_EACH (plan->removals.values, struct az_removal_step, step) free_removal(step);
  az_plan_clear_actions(plan);
  AZ_EACH (plan->refreshes, struct az_refresh_step, step) {
    az_read_result_clear(&step->read);
    az_comparison_clear(&step->comparison);
    json_decref(step->drift);
    free(step);
  }

  free(plan->writes);
  az_map_free(&plan->removals);
  az_map_free(&plan->taken);
  az_vector_free(&plan->deployers);

  az_vector_free(&plan->refreshes);
  json_decref(plan->outputs);
  json_decref(plan->output_changes);
  json_decref(plan->calls);
  json_decref(plan->answers);
  json_decref(plan->calls_met);
  free(plan);
}

static const struct az_write_step *step_of(const struct az_plan *plan, const struct az_vertex *vertex) {
  return vertex ? &plan->writes[vertex->position] : NULL;
}

const struct az_write_step *az_plan_write_of(const struct az_plan *plan, const char *id) {
  return step_of(plan, az_map_get(&plan->run->graph->by_id, id));
}

const struct az_write_step *az_plan_parent_of(const struct az_plan *plan, const char *id) {
  return step_of(plan, az_graph_parent(plan->run->graph, id));
}

const struct az_removal_step *az_plan_deleted_container(const struct az_plan *plan, const char *id) {
  const struct az_removal_step *container = az_id_find_container(&plan->removals, id);
  return container && container->how.kind != AZ_DELETED ? container->container : container;
}

bool az_removal_comes_back(const struct az_removal_step *step) {
  return step->successor && az_text_same(step->successor->id, step->subject.id);
}

bool az_removal_goes_first(const struct az_removal_step *step) {
  return step && (step->early || az_removal_goes_first(step->container));
}

bool az_plan_reads_record(const struct az_plan *plan, const struct az_record *record,
                          const struct az_client *client, bool *out, struct az_error *err) {
  /* A refresh masks all new text beside a secret. That is no answer to compare with, and as a baseline it
   * would make secrets of plain values for good. */
  bool is_masked = az_value_holds(record->seen, AZ_DIGEST);
  *out = client && (plan->intent.read || record->status != AZ_READY || is_masked);
  if (client || record->status == AZ_READY) return true;
  return az_fail(
      err, AZ_AUTH,
      "an earlier run left it unfinished, so only Azure can tell what it holds now. Sign in to plan it");
}

static bool is_new(const struct az_write_step *step) {
  if (step->role != AZ_MANAGED || !az_verb_makes(step->verb)) return step->made;
  return (!step->facts.read.exists || step->verb == AZ_REPLACE) && !step->comparison.recovers;
}

struct az_subject az_write_subject(const struct az_plan *plan, const struct az_write_step *step) {
  const struct az_vertex *vertex = step->vertex;
  const struct az_write_step *container = step_of(plan, vertex->container);
  return (struct az_subject){.id = step->record ? step->record->id : step->id,
                             .type = vertex->type,
                             .client = vertex->client,
                             .resource = vertex->resource,
                             .record = step->record,
                             .body = step->facts.body,
                             .newborn = container && is_new(container)};
}

bool az_write_is_built_in(const struct az_plan *plan, const struct az_write_step *step) {
  const struct az_write_step *parent = az_plan_parent_of(plan, step->id);
  struct az_subject subject = az_write_subject(plan, step), above = {0};
  if (parent) {
    above = az_write_subject(plan, parent);
    above.id = parent->vertex->id;
    subject.newborn = parent->made || az_verb_makes(parent->verb);
  }
  return step->provider->methods->is_built_in(&subject, parent ? &above : NULL);
}

bool az_write_upgrades(const struct az_write_step *step) {
  if (!step->record || step->role != AZ_MANAGED || step->vertex->resource->version_chosen) return false;
  return !az_text_same(step->record->api_version, step->vertex->type->api_version);
}

static struct az_safeguards declared_safeguards(const struct az_write_step *step) {
  const struct az_resource *resource = step->vertex->resource;
  return (struct az_safeguards){resource->protect, resource->retain, resource->purge};
}

struct az_safeguards az_safeguards_before(const struct az_write_step *step) {
  const struct az_record *record = step->replaces ? step->replaces->subject.record : step->record;
  return record ? (struct az_safeguards){record->protect, record->retain, record->purge}
                : declared_safeguards(step);
}

/* Outside the targets a safeguard is set, but not lifted. */
struct az_safeguards az_safeguards_after(const struct az_write_step *step) {
  struct az_safeguards before = az_safeguards_before(step), after = declared_safeguards(step);
  if (step->role == AZ_MANAGED) return after;
  return (struct az_safeguards){before.protect || after.protect, before.retain || after.retain, before.purge};
}

static bool is_work(const struct az_plan *plan, const struct az_write_step *step) {
  if (step->role != AZ_MANAGED) return false;
  struct az_safeguards before = az_safeguards_before(step), after = az_safeguards_after(step);
  if ((before.protect && !after.protect) || (before.retain && !after.retain)) return true;
  if (before.purge != after.purge) return true;
  if (step->recheck && !plan->intent.read) return true;
  if (plan->run->graph->settings->upgrades_api && az_write_upgrades(step)) return true;
  return step->verb != AZ_SAME || step->imports;
}

bool az_plan_has_work(const struct az_plan *plan) {
  AZ_EACH_WRITE (plan, step)
    if (is_work(plan, step)) return true;
  AZ_EACH (plan->refreshes, const struct az_refresh_step, step)
    if (json_array_size(json_object_get(step->drift, "changes")) > 0) return true;

  return plan->removals.values.count > 0 || plan->actions.count > 0 ||
         json_array_size(plan->output_changes) > 0;
}
