/* Has each provider find out whether the plan's changes would be accepted, and notes what it finds. That
 * changes no step, and fails nothing here: a preview shows the findings, and a run that applies is refused
 * for their errors. */
#include "core/plan/guards.h"
#include "core/plan/passes.h"
#include "core/plan/report.h"

struct check {
  struct az_job job;
  struct az_notes *notes;
  struct az_proposals proposals;
  struct az_error_source *sources; /* of the proposals */
};

static void propose(struct check *check, struct az_proposal proposal, struct az_error_source source) {
  if (!proposal.subject.client) return;
  check->sources[check->proposals.count] = source;
  check->proposals.items[check->proposals.count++] = proposal;
}

static enum az_proposed kind_of(const struct az_write_step *step) {
  if (step->comparison.recovers) return AZ_PROPOSES_RECOVERY;
  if (step->facts.remade) return AZ_PROPOSES_REMAKE;
  if (step->verb == AZ_REPLACE) return AZ_PROPOSES_CREATE;
  return step->verb == AZ_UPDATE || step->facts.read.exists ? AZ_PROPOSES_UPDATE : AZ_PROPOSES_CREATE;
}

static void gather(struct check *check, const struct az_plan *plan) {
  AZ_EACH_WRITE (plan, step) {
    if (step->provider != check->job.provider || step->role != AZ_MANAGED || step->verb == AZ_SAME) continue;
    struct az_proposal proposal = {az_write_subject(plan, step), kind_of(step), .perhaps = !step->id};
    proposal.subject.id = step->id;
    proposal.subject.body = az_step_body((struct az_step_view){.write = step});
    propose(check, proposal, az_vertex_source(step->vertex));
  }

  AZ_EACH_REMOVAL (plan->removals.values, step) {
    bool resets = step->how.kind == AZ_RESET;
    if (step->provider != check->job.provider || (step->how.kind != AZ_DELETED && !resets)) continue;
    propose(check,
            (struct az_proposal){step->subject, resets ? AZ_PROPOSES_RESET : AZ_PROPOSES_DELETE,
                                 .perhaps = step->deferred},
            step->successor ? az_vertex_source(step->successor->vertex) : az_removal_source(step));
  }
}

/* Takes the findings, also if noting has failed before. */
static bool note(struct check *check, const struct az_error_source *source, json_t **findings, bool ok,
                 struct az_error *err) {
  AZ_EACH_ITEM (*findings, finding) {
    struct az_verdict_texts verdict = {az_json_text(finding, "source"),  az_json_text(finding, "severity"),
                                       az_json_text(finding, "message"), az_json_text(finding, "code"),
                                       az_json_text(finding, "policy"),  az_json_text(finding, "field")};
    ok = ok && az_note_finding(check->notes, source, &verdict, err);
  }
  json_decref(*findings);
  *findings = NULL;
  return ok;
}

static enum az_outcome stage_check(struct az_task *task, struct az_error *err) {
  struct check *check = (struct check *)task;
  struct az_proposals *proposals = &check->proposals;
  enum az_outcome outcome = check->job.provider->methods->preflight(&check->job, proposals, err);
  if (outcome == AZ_WAIT) return AZ_WAIT;

  bool ok = outcome == AZ_DONE;
  for (size_t i = 0; i < proposals->count; i++)
    ok = note(check, &check->sources[i], &proposals->items[i].findings, ok, err);
  return az_done_if(note(check, NULL, &proposals->findings, ok, err));
}

bool az_plan_preflight(struct az_planner *planner, struct az_error *err) {
  const struct az_plan *plan = planner->plan;
  const struct az_graph *graph = plan->run->graph;
  const struct az_intent *intent = &plan->intent;
  if (intent->skips_preflight || graph->settings->skips_preflight) return true;
  if ((!intent->read && !intent->applies) || !az_plan_has_work(plan)) return true;

  struct az_loop *loop = &planner->loop;
  size_t most = plan->write_count + plan->removals.values.count;
  AZ_EACH (plan->run->providers, struct az_provider, provider) {
    if (!provider->methods->preflight) continue;
    struct check *check = az_loop_allocate(loop, 1, sizeof *check, err);
    if (!check) return false;
    *check = (struct check){.job.provider = provider,
                            .notes = graph->notes,
                            .proposals.items = az_loop_allocate(loop, most, sizeof(struct az_proposal), err),
                            .sources = az_loop_allocate(loop, most, sizeof(struct az_error_source), err)};
    if (!check->proposals.items || !check->sources) return false;

    gather(check, plan);
    if (check->proposals.count > 0 && !az_loop_add(loop, &check->job, stage_check, err)) return false;
  }
  return true;
}
