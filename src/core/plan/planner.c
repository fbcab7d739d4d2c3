/* The planner runs its passes in order, and stops after the first one that notes a failure. A plan is a
 * function of the graph, the records and what the providers read: the planner sends no change and puts
 * nothing in the state. */
#include "core/plan/planner.h"
#include "core/plan/guards.h"
#include "core/plan/passes.h"
#include "core/plan/report.h"
#include "core/plan/unplaced.h"
#include "core/support/text.h"
#include <stdio.h>
#include <stdlib.h>

static struct az_plan *new_plan(const struct az_run_context *run, const struct az_intent *intent,
                                const struct az_results *last) {
  const struct az_graph *graph = run->graph;
  struct az_plan *plan = malloc(sizeof *plan);
  if (!plan) return NULL;
  *plan = (struct az_plan){.run = run,
                           .intent = *intent,
                           .confirmed = last ? az_confirmed_plan(last->plan) : NULL,
                           .writes = calloc(graph->vertices.count + 1, sizeof *plan->writes),
                           .calls = json_object(),
                           .calls_complete = intent->read && !intent->targets};
  if (!plan->writes || !plan->calls) {
    az_plan_free(plan);
    return NULL;
  }

  plan->write_count = graph->vertices.count;
  AZ_EACH_VERTEX (graph->vertices, vertex) {
    plan->writes[vertex->position] = (struct az_write_step){.vertex = vertex,
                                                            .provider = az_provider_for(run, vertex->type),
                                                            .id = vertex->id,
                                                            .record = vertex->record};
  }
  return plan;
}

static az_pass *pass_at(const struct az_plan *plan, size_t index) {
  static az_pass *const REFRESHING[] = {az_plan_endpoints, az_plan_refresh, NULL};
  static az_pass *const EVALUATING[] = {az_plan_targets,   az_plan_writes,  az_plan_writes_again,
                                        az_plan_existence, az_plan_outputs, NULL};
  static az_pass *const CHANGING[] = {az_plan_targets,   az_plan_writes,    az_plan_writes_again,
                                      az_plan_existence, az_plan_outputs,   az_plan_removals,
                                      az_plan_guards,    az_plan_endpoints, az_plan_order,
                                      az_plan_locks,     az_plan_deferrals, az_plan_hints,
                                      az_plan_contents,  az_plan_bodies,    az_plan_output_changes,
                                      az_plan_policies,  az_plan_preflight, NULL};
  static az_pass *const CONTINUING[] = {az_plan_carry,        az_plan_writes,
                                        az_plan_writes_again, az_plan_existence,
                                        az_plan_outputs,      az_plan_removals,
                                        az_plan_guards,       az_plan_order,
                                        az_plan_locks,        az_plan_deferrals,
                                        az_plan_confine,      az_plan_bodies,
                                        az_plan_policies,     NULL};
  enum az_goal goal = plan->intent.goal;
  if (plan->confirmed) return CONTINUING[index];
  return (goal == AZ_REFRESH ? REFRESHING : goal == AZ_EVALUATE ? EVALUATING : CHANGING)[index];
}

struct az_planner *az_planner_new(const struct az_run_context *run, const struct az_intent *intent,
                                  const struct az_results *last, struct az_error *err) {
  struct az_planner *planner = malloc(sizeof *planner);
  if (planner)
    *planner = (struct az_planner){.plan = new_plan(run, intent, last),
                                   .last = last,
                                   .loop = {.graph = run->graph, .providers = &run->providers}};
  if (planner && planner->plan ? az_endpoints_open(&planner->endpoints, run, err) : az_fail_memory(err))
    return planner;
  az_planner_free(planner);
  return NULL;
}

enum az_outcome az_planner_advance(struct az_planner *planner, struct az_plan **out) {
  enum az_outcome outcome;
  while ((outcome = az_loop_turn(&planner->loop)) == AZ_DONE) {
    az_pass *pass = pass_at(planner->plan, planner->passes_begun++);
    if (!pass) break;
    planner->is_whole |= pass == az_plan_policies;

    struct az_error err;
    if (!pass(planner, &err)) return az_done_if(az_fail_run(planner->loop.graph->notes, &err));
  }

  if (outcome == AZ_FAIL) az_plan_name_aliases(planner->plan);
  if (outcome == AZ_WAIT || (outcome == AZ_FAIL && !planner->is_whole)) return outcome;
  az_drafts_close(planner);
  *out = planner->plan;
  planner->plan = NULL;
  return outcome;
}

bool az_planner_is_waiting(const struct az_planner *planner) { return az_loop_is_waiting(&planner->loop); }

void az_planner_free(struct az_planner *planner) {
  if (!planner) return;
  az_loop_close(&planner->loop);
  az_drafts_close(planner);
  az_map_free(&planner->read_only);
  az_endpoints_close(&planner->endpoints);
  az_plan_free(planner->plan);
  free(planner);
}

static bool needs_own_consent(const struct az_plan *plan, const struct az_write_step *step) {
  const struct az_vertex *container = step->vertex->container;
  if (!step->facts.remade || az_names_step(plan->intent.replaced, step)) return false;
  return !container || !plan->writes[container->position].facts.remade;
}

/* A new declaration may turn out to be what deleteBeforeReplace has deleted, and is then created again. */
static bool check_late_consent(const struct az_plan *plan, const struct az_write_step *step,
                               struct az_error *err) {
  if (!step->replaces || !step->replaces->early) return true;
  if (step->facts.remade || !step->vertex->resource->delete_first) return true;
  const struct az_write_step *late = az_newcomer_for(plan, step->replaces);
  return !late || az_fail(err, AZ_CONFLICT,
                          "is deleted first, before it is known whether that takes '%s'; nothing was "
                          "changed. Consent with allowReplace (azlua: --allow-replace)",
                          late->vertex->resource->name);
}

/* The errors of policies have failed the planning already. */
static void refuse_for_findings(struct az_notes *notes) {
  for (size_t i = 0; i < az_finding_count(notes); i++) {
    const json_t *subject = az_finding_at(notes, i)->subject, *verdict = az_finding_at(notes, i)->verdict;
    if (!az_text_same(az_json_text(verdict, "severity"), "error")) continue;
    struct az_error err;
    const char *code = az_json_text(verdict, "code");
    az_error_set(&err, AZ_HTTP, "Azure would refuse it: %s", az_json_text(verdict, "message"));
    snprintf(err.code, sizeof err.code, "%s", code ? code : "");
    struct az_error_source source = {az_json_text(subject, "resource"), az_json_text(subject, "where"),
                                     az_json_text(subject, "id"), true};
    az_note_failure(notes, &source, &err, NULL);
  }
}

bool az_plan_check_consent(const struct az_plan *plan) {
  struct az_graph *graph = plan->run->graph;
  struct az_error err;
  if (plan->unrelated && !plan->intent.force) {
    az_error_set(
        &err, AZ_CONFLICT,
        "this program shares no resource with the state of stack %s, so all that the state holds would go; "
        "nothing was changed. If that is meant, consent with force (azlua: --force)",
        graph->settings->stack);
    az_fail_run(graph->notes, &err);
  }

  AZ_EACH_WRITE (plan, step) {
    if (plan->intent.allow_replace) break;
    if (!check_late_consent(plan, step, &err)) az_fail_vertex(graph, step->vertex, &err);
    if (!needs_own_consent(plan, step)) continue;
    az_error_set(&err, AZ_CONFLICT,
                 "must be deleted and created again, because %s; nothing was changed. Consent with "
                 "allowReplace (azlua: --allow-replace)",
                 step->comparison.reason);
    az_fail_vertex(graph, step->vertex, &err);
  }
  az_plan_name_aliases(plan);
  refuse_for_findings(graph->notes);
  return !az_has_failed(graph->notes);
}
