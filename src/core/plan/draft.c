/* What Outputs can see while a plan is made: the drafts of other steps, and the answers of requests that only
 * read. An action that changes something is never called here; it becomes a step, and its answer is unknown.
 */
#include "core/plan/draft.h"
#include "core/graph/absent.h"
#include "core/plan/actions.h"

static struct az_draft *draft_of(struct az_evaluation *eval) {
  return ((struct az_draft_evaluation *)eval)->draft;
}

static const struct az_write_step *step_of(struct az_evaluation *eval, const struct az_vertex *vertex) {
  return &draft_of(eval)->planner->plan->writes[vertex->position];
}

static const struct az_facts *facts(struct az_evaluation *eval, const struct az_vertex *vertex) {
  return &step_of(eval, vertex)->facts;
}

static enum az_outcome await(struct az_evaluation *eval, struct az_vertex *vertex) {
  struct az_draft *draft = draft_of(eval);
  return az_task_await(&draft->job.task, &draft->planner->drafts[vertex->position].job.task);
}

/* Leaves `out` alone in a plan that reads nothing. A later round has to ask what applying would. */
static enum az_outcome ask(struct az_evaluation *eval, const struct az_subject *subject, const char *action,
                           const json_t *body, const json_t **out, struct az_error *err) {
  struct az_draft *draft = draft_of(eval);
  const struct az_plan *plan = draft->planner->plan;
  const struct az_write_step *step = az_plan_write_of(plan, subject->id);
  /* What even a plan that trusts the state has to read, it must not know less of for having used a listing.
   */
  bool is_listed = !action && step && step->facts.read.source == AZ_LISTED;
  if (!plan->intent.read && !plan->confirmed && !is_listed) return AZ_DONE;

  struct az_provider *provider = az_provider_for(plan->run, subject->type);
  return provider->methods->ask(provider, &draft->job.task, subject, action, body,
                                step && step->written ? "after" : "before", out, err);
}

static enum az_outcome read_whole(struct az_evaluation *eval, const struct az_vertex *vertex,
                                  const json_t **out, struct az_error *err) {
  struct az_subject subject = az_write_subject(draft_of(eval)->planner->plan, step_of(eval, vertex));
  draft_of(eval)->lacks_secret |= vertex->type->traits.one_time_secret;
  return ask(eval, &subject, NULL, NULL, out, err);
}

static enum az_outcome read_container(struct az_evaluation *eval, const char *id, const struct az_type *type,
                                      const json_t **out, struct az_error *err) {
  struct az_subject subject = {.id = id, .type = type, .client = eval->vertex->client};
  return ask(eval, &subject, NULL, NULL, out, err);
}

static bool was_there_before(const struct az_draft *draft) {
  const struct az_state *state = draft->planner->plan->run->graph->state;
  return draft->step ? draft->step->record != NULL : json_object_get(state->outputs, draft->output) != NULL;
}

static bool may_call(const struct az_draft *draft, const struct az_write_step *subject) {
  if (draft->step) return draft->step->role != AZ_HELD && draft->planner->plan->intent.goal == AZ_DEPLOY;
  const struct az_plan *confirmed = az_confirmed_plan(draft->planner->plan);
  bool is_targeted =
      !confirmed->intent.targets || confirmed->writes[subject->vertex->position].role == AZ_MANAGED;
  return confirmed->intent.goal == AZ_DEPLOY && is_targeted;
}

/* `is_new` comes in telling whether the resource or the body is one that the action has never met. */
static bool plan_call(struct az_draft *draft, const struct az_invocation *invocation, const json_t **out,
                      bool *is_new, struct az_error *err) {
  struct az_plan *plan = draft->planner->plan;
  enum az_call_status status = AZ_NEVER_CALLED;
  bool presume = was_there_before(draft) && !az_call_version(invocation->source);
  if (!az_plan_meet_call(plan, invocation, err) || !az_plan_find_answer(plan, invocation, out, err))
    return false;
  if (*out) return true;
  if (!*is_new && !az_plan_recall(plan, invocation, presume, &status, err)) return false;

  bool is_due = status != AZ_CALL_DONE || draft->needs_answers;
  *is_new = is_due && may_call(draft, &plan->writes[invocation->vertex->position]);
  draft->passed_over |= !is_due;
  return !*is_new || az_plan_add_action(plan, invocation, status, err);
}

/* Azure would refuse the question while our own lock is on. The answer is then only known while applying,
 * once the lock has come off; the pass on locks refuses a plan in which it stays. */
static bool plan_question(struct az_draft *draft, const struct az_invocation *invocation, bool *is_new,
                          struct az_error *err) {
  struct az_plan *plan = draft->planner->plan;
  const char *id = plan->writes[invocation->vertex->position].id;
  if (az_call_version(invocation->source))
    return az_fail(err, AZ_VALIDATION, "the action %s only reads, so it takes no version",
                   invocation->action);
  if (plan->intent.goal != AZ_DEPLOY) return true;
  if (!az_plan_add_question(plan, invocation, draft->step, err)) return false;
  return *is_new || az_plan_is_read_only(draft->planner, id, is_new, err);
}

static enum az_outcome invoke(struct az_evaluation *eval, const struct az_invocation *invocation,
                              const json_t **out, bool *out_is_new, struct az_error *err) {
  struct az_draft *draft = draft_of(eval);
  const struct az_write_step *step = step_of(eval, invocation->vertex);
  bool may_be_another = !step->id && !invocation->vertex->id_presumed;
  *out_is_new = may_be_another || step->facts.unmade || !az_unknowns_presumed(invocation->body);
  if (!az_absent_warn(eval, invocation->action, json_array_get(invocation->source, 1), invocation->body, err))
    return AZ_FAIL;
  if (step->provider->methods->action_changes(invocation->action))
    return az_done_if(plan_call(draft, invocation, out, out_is_new, err));

  if (!plan_question(draft, invocation, out_is_new, err)) return AZ_FAIL;
  if (*out_is_new || !step->id || az_value_holds(invocation->body, AZ_UNKNOWN)) return AZ_DONE;
  struct az_subject subject = az_write_subject(draft->planner->plan, step);
  return ask(eval, &subject, invocation->action, invocation->body, out, err);
}

struct az_draft_evaluation az_draft_evaluation(struct az_draft *draft) {
  static const struct az_evaluation_methods methods = {
      .facts = facts, .await = await, .read = read_whole, .read_container = read_container, .invoke = invoke};
  struct az_evaluation eval = {.methods = &methods,
                               .purpose = AZ_TO_PLAN,
                               .graph = draft->planner->plan->run->graph,
                               .vertex = draft->step ? draft->step->vertex : NULL,
                               .lenient = draft->step && draft->step->role == AZ_HELD};
  return (struct az_draft_evaluation){eval, draft};
}
