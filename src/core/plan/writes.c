/* Drafts the write steps. Each is a job that goes through the stages place, read, work out the body and
 * decide, and waits for the drafts whose outputs it uses.
 *
 * An id that rests on another resource's answer is only learnt here, after other steps may have been decided
 * without it. So the steps are drafted again, from the reads that were made, until no id is news. Every step
 * of the finished plan has then been decided with all the ids that the plan has. */
#include "core/model/diff/ignored.h"
#include "core/model/id/id.h"
#include "core/plan/draft.h"
#include "core/plan/shown.h"
#include "core/support/text.h"
#include <stdlib.h>

static enum az_outcome stage_place(struct az_task *task, struct az_error *err);
static enum az_outcome stage_prepare(struct az_task *task, struct az_error *err);

static struct az_draft *parent_of(const struct az_draft *draft) {
  const struct az_write_step *parent =
      draft->step->id ? az_plan_parent_of(draft->planner->plan, draft->step->id) : NULL;
  return parent ? &draft->planner->drafts[parent->vertex->position] : NULL;
}

static bool check_not_inline(const struct az_draft *draft, struct az_error *err) {
  if (!draft->step->id || draft->step->role == AZ_ONLY_READ) return true;
  const struct az_write_step *outer = az_plan_parent_of(draft->planner->plan, draft->step->id);
  if (!outer) return true;

  const struct az_vertex *vertex = outer->vertex;
  struct az_draft *parent = &draft->planner->drafts[vertex->position];
  const json_t *body = outer->facts.body ? outer->facts.body : vertex->facts.body, *member;
  if (!az_listing_find(&parent->listed, vertex->type, body, draft->step->id, &member, err)) return false;
  if (!member) return true;
  return az_fail(err, AZ_VALIDATION, "is declared twice: %s has a duplicate inline, in '%s'", draft->step->id,
                 vertex->resource->name);
}

/* A parent's record does not follow the writes of a child that was declared on its own. */
static bool check_takes_in_child(const struct az_draft *draft, bool *out, struct az_error *err) {
  const struct az_vertex *vertex = draft->step->vertex;
  if (!vertex->client || !az_type_lists_children(vertex->type)) return true;
  json_auto_t *members = az_members_by_id(vertex->type, vertex->id, vertex->facts.body);
  AZ_EACH_MEMBER (members, id, member)
    *out |= az_state_record(draft->planner->plan->run->graph->state, id) != NULL;
  return members || az_fail_memory(err);
}

/* Even a plan that trusts the state has to read what it takes over, of which the state knows nothing, and
 * what a run has left unfinished, of which it knows too little. */
static bool wants_reading(struct az_draft *draft, bool *out, struct az_error *err) {
  const struct az_plan *plan = draft->planner->plan;
  const struct az_write_step *step = draft->step;
  *out = false;
  if (!step->id || step->facts.read.source != AZ_UNREAD) return true;
  if (step->record)
    return az_plan_reads_record(plan, step->record, step->vertex->client, out, err) &&
           (*out || check_takes_in_child(draft, out, err));
  if (!step->vertex->client) return true;

  bool takes_over = step->vertex->resource->import != NULL;
  if (!takes_over && step->role == AZ_MANAGED && !az_draft_leaves_parent(draft, &takes_over, err))
    return false;
  if (takes_over || step->role == AZ_ONLY_READ) {
    *out = takes_over || plan->intent.read;
    return true;
  }

  /* Nothing can be in a container that is not there, or that this run has just made. */
  const struct az_vertex *container = step->vertex->container;
  const struct az_write_step *outer = container ? &plan->writes[container->position] : NULL;
  bool may_exist = !outer || (!outer->made && (outer->record || outer->facts.read.exists));
  *out = plan->intent.read && step->role == AZ_MANAGED && may_exist;
  return true;
}

static enum az_outcome read_as(struct az_draft *draft, enum az_look look, struct az_error *err) {
  struct az_write_step *step = draft->step;
  struct az_subject subject = az_write_subject(draft->planner->plan, step);
  return step->provider->methods->read(&draft->job, &subject, look, &step->facts.read, err);
}

/* Applying an import stores its answer as the baseline, which only a GET can give. */
static bool may_glance(const struct az_draft *draft) {
  if (draft->planner->last) return false;
  return draft->step->record ||
         (draft->step->vertex->resource->import && !draft->planner->plan->intent.applies);
}

static enum az_outcome stage_read(struct az_task *task, struct az_error *err) {
  struct az_draft *draft = (struct az_draft *)task;
  AZ_TRY(read_as(draft, may_glance(draft) ? AZ_GLANCE : AZ_LOOK, err));
  return az_task_go(task, stage_place, err);
}

static enum az_outcome stage_read_whole(struct az_task *task, struct az_error *err) {
  AZ_TRY(read_as((struct az_draft *)task, AZ_LOOK, err));
  return az_task_go(task, stage_prepare, err);
}

/* While a step has no id it is read as the record of its name, which need not be that of its id. */
static void read_as_record(struct az_write_step *step, const struct az_record *record) {
  if (!record || !az_text_same(step->read_id, record->id)) az_read_result_clear(&step->facts.read);
  step->record = record;
  step->read_id = record ? record->id : NULL;
}

static bool lies_in_what_is_dropped(const struct az_graph *graph, const struct az_record *record) {
  const struct az_record *container = az_state_container(graph->state, record->id);
  return container && !az_map_get(&graph->by_id, container->id);
}

/* An id that is not known yet replaces nothing: the record of that name is kept until it is. A move that was
 * cut short has left two, of which the likelier is in a container that is still declared, or else the newer.
 */
static bool claim_namesake(struct az_draft *draft, struct az_error *err) {
  struct az_planner *planner = draft->planner;
  const struct az_graph *graph = planner->plan->run->graph;
  const struct az_vertex *vertex = draft->step->vertex;
  if (draft->step->record) return true;
  struct az_vector namesakes = az_history_named(&graph->history, vertex->type->name, vertex->resource->name,
                                                vertex->resource->aliases);

  const struct az_record *record = NULL;
  AZ_EACH (namesakes, const struct az_record, namesake) {
    if (az_map_get(&graph->by_id, namesake->id) || az_map_get(&planner->claimed, namesake->id)) continue;
    const struct az_record *current = az_state_record(graph->state, namesake->id);
    if (!current) continue;
    if (!record || lies_in_what_is_dropped(graph, record) || !lies_in_what_is_dropped(graph, current))
      record = current;
  }
  read_as_record(draft->step, record);
  return !record || az_map_put(&planner->claimed, record->id, draft, err);
}

static bool trust_records(struct az_draft *draft, struct az_error *err) {
  struct az_write_step *step = draft->step;
  struct az_read_result *read = &step->facts.read;
  const struct az_record *record = step->record;
  if (read->source != AZ_UNREAD) return true;
  if (record) {
    const json_t *answer = record->seen ? record->seen : record->baseline;
    *read = (struct az_read_result){AZ_RECORDED, .exists = true, .answer = az_json_share(answer)};
    return true;
  }

  bool leaves_parent = false;
  if (step->id && !az_draft_leaves_parent(draft, &leaves_parent, err)) return false;
  struct az_draft *parent = leaves_parent ? parent_of(draft) : NULL;
  if (!parent || !parent->step->record) return true;
  const json_t *member;
  if (!az_listing_find(&parent->shown, parent->step->vertex->type, parent->step->record->baseline, step->id,
                       &member, err))
    return false;
  if (member)
    *read = (struct az_read_result){AZ_RECORDED, .exists = true,
                                    .answer = json_incref(json_object_get(member, "value"))};
  return true;
}

/* If the id turns out to be the record's, the write undoes its drift, so the plan must show that. */
static bool wants_namesake_read(const struct az_draft *draft, bool *out, struct az_error *err) {
  const struct az_write_step *step = draft->step;
  *out = false;
  if (step->id || !step->record || step->role != AZ_MANAGED || step->facts.read.source != AZ_UNREAD)
    return true;

  struct az_error elsewhere; /* its client may come with its container, which is not known yet */
  if (!az_endpoints_check(&draft->planner->endpoints, step->record, step->vertex->client, &elsewhere))
    return true;
  return az_plan_reads_record(draft->planner->plan, step->record, step->vertex->client, out, err);
}

static enum az_outcome place(struct az_draft *draft, struct az_error *err) {
  struct az_write_step *step = draft->step;
  const struct az_vertex *vertex = step->vertex;
  if (step->id || step->record) return AZ_DONE;

  struct az_draft_evaluation view = az_draft_evaluation(draft);
  bool was_presumed = vertex->id_presumed;
  AZ_TRY(az_evaluation_place(&view.eval, err));
  draft->planner->has_learnt |= vertex->id || vertex->id_presumed != was_presumed;
  if (!vertex->id) return AZ_DONE;

  read_as_record(step, vertex->record);
  step->id = vertex->id;
  return AZ_DONE;
}

/* A step is read at once, without waiting for those that it needs, so that a long chain is read in parallel.
 */
static enum az_outcome stage_place(struct az_task *task, struct az_error *err) {
  struct az_draft *draft = (struct az_draft *)task;
  struct az_write_step *step = draft->step;
  struct az_draft_evaluation view = az_draft_evaluation(draft);
  bool reads;
  if (!wants_reading(draft, &reads, err)) return AZ_FAIL;

  if (!reads) {
    AZ_TRY(az_evaluation_await_needs(&view.eval, &draft->needs_met));
    AZ_TRY(place(draft, err));
    AZ_TRY(az_evaluation_await_needs(&view.eval, &draft->needs_met));
    if (!wants_reading(draft, &reads, err)) return AZ_FAIL;
  }
  if (!az_endpoints_check(&draft->planner->endpoints, step->record, step->vertex->client, err))
    return AZ_FAIL;
  if (reads) return az_task_go(task, stage_read, err);

  if (step->role == AZ_ONLY_READ) return az_draft_decide(draft, err);
  if (!step->id && !claim_namesake(draft, err)) return AZ_FAIL;
  if (!wants_namesake_read(draft, &reads, err)) return AZ_FAIL;
  if (reads) return az_task_go(task, stage_read_whole, err);
  if (!trust_records(draft, err)) return AZ_FAIL;
  return az_task_go(task, stage_prepare, err);
}

/* Any other declaration is written or gets a new baseline, and a listing serves for neither. */
static bool is_as_recorded(const struct az_draft *draft) {
  const struct az_write_step *step = draft->step;
  const struct az_seal *seal = az_state_seal(draft->planner->plan->run->graph->state, step->record);
  const json_t *declared = step->record->declared;
  if (az_body_holds(&step->facts, AZ_UNKNOWN)) return false;

  json_auto_t *kept =
      az_ignored_for_record(seal, step->facts.body, declared, step->vertex->resource->ignored);
  json_auto_t *sealed = kept ? az_seal_value(seal, kept) : NULL;
  return az_json_equal(sealed, declared);
}

static bool confirms_record(const struct az_write_step *step) {
  return step->verb == AZ_SAME && !step->recheck && !step->comparison.foreign;
}

static enum az_outcome stage_decide(struct az_task *task, struct az_error *err) {
  struct az_draft *draft = (struct az_draft *)task;
  struct az_write_step *step = draft->step;
  bool is_listed = step->facts.read.source == AZ_LISTED;
  if (is_listed && step->record && !is_as_recorded(draft)) return az_task_go(task, stage_read_whole, err);
  enum az_outcome outcome = az_draft_decide(draft, err);
  if (is_listed && outcome == AZ_FAIL) return az_task_go(task, stage_read_whole, err);
  AZ_TRY(outcome);
  if (!az_draft_weigh_renewals(draft, err)) return AZ_FAIL;

  if (is_listed && !confirms_record(step)) {
    step->facts.remade = false;
    return az_task_go(task, stage_read_whole, err);
  }
  if (step->role != AZ_MANAGED || step->verb == AZ_SAME || !draft->passed_over || draft->needs_answers)
    return AZ_DONE;
  draft->needs_answers = true;
  return az_task_go(task, stage_prepare, err);
}

static enum az_outcome stage_prepare(struct az_task *task, struct az_error *err) {
  struct az_draft *draft = (struct az_draft *)task;
  struct az_write_step *step = draft->step;
  struct az_facts *facts = &step->facts;
  struct az_draft_evaluation view = az_draft_evaluation(draft);
  AZ_TRY(az_evaluation_prepare(&view.eval, step->record, facts, err));
  AZ_TRY(az_evaluation_await_needs(&view.eval, &draft->needs_met));
  if (!check_not_inline(draft, err)) return AZ_FAIL;

  const struct az_plan *plan = draft->planner->plan;
  bool was_shown = plan->confirmed && step->role == AZ_MANAGED;
  if (was_shown && !az_keep_to_shown(plan, &plan->confirmed->writes[step->vertex->position], facts, err))
    return AZ_FAIL;

  if (facts->read.answer && az_body_holds(facts, AZ_SECRET)) {
    struct az_subject subject = az_write_subject(draft->planner->plan, step);
    json_t *concealed = step->provider->methods->conceal(step->provider, &subject, facts->read.answer);
    if (!az_json_set(&facts->read.answer, concealed, err)) return AZ_FAIL;
  }
  return az_task_go(task, stage_decide, err);
}

/* A step that an earlier round has decided is only gone through for the actions that it needs. */
static enum az_outcome stage_revisit(struct az_task *task, struct az_error *err) {
  struct az_draft *draft = (struct az_draft *)task;
  const struct az_write_step *step = draft->step;
  if (step->progress == AZ_STEP_APPLIED || step->role != AZ_MANAGED) return AZ_DONE;

  struct az_draft_evaluation view = az_draft_evaluation(draft);
  json_auto_t *body = NULL;
  draft->needs_answers = step->verb != AZ_SAME;
  return az_evaluation_evaluate(&view.eval, step->vertex->resource->declaration.body, &body, err);
}

static struct az_error_source source(const struct az_job *job) {
  return az_vertex_source(((const struct az_draft *)job)->step->vertex);
}

static void clear_draft(struct az_draft *draft) {
  az_listing_clear(&draft->listed);
  az_listing_clear(&draft->shown);
}

/* Keeps of a step only its role and what has been read from Azure. */
static void reset(struct az_write_step *step) {
  struct az_write_step fresh = {.vertex = step->vertex,
                                .provider = step->provider,
                                .role = step->role,
                                .id = step->vertex->id,
                                .record = step->vertex->record,
                                .read_id = step->read_id};
  if (az_was_looked_at(&step->facts.read)) az_read_result_copy(&fresh.facts.read, &step->facts.read);
  az_write_step_clear(step);
  *step = fresh;
}

static bool start_drafts(struct az_planner *planner, struct az_error *err) {
  struct az_plan *plan = planner->plan;
  planner->has_learnt = false;
  if (!plan->confirmed && !az_graph_note_expected(plan->run->graph, err)) return false;
  AZ_EACH_WRITE (plan, step) {
    struct az_draft *draft = &planner->drafts[step->vertex->position];
    clear_draft(draft);
    *draft = (struct az_draft){.job = {.provider = step->provider, .source = source},
                               .planner = planner,
                               .step = step,
                               .renews = draft->renews};
  }

  AZ_EACH_WRITE (plan, step) {
    struct az_draft *draft = &planner->drafts[step->vertex->position];
    if (!check_not_inline(draft, err)) az_fail_vertex(plan->run->graph, step->vertex, err);
  }
  if (az_has_failed(plan->run->graph->notes)) return true;

  AZ_EACH_WRITE (plan, step) {
    az_stage *stage = step->progress == AZ_STEP_UNDECIDED ? stage_place : stage_revisit;
    if (!az_loop_add(&planner->loop, &planner->drafts[step->vertex->position].job, stage, err)) return false;
  }
  return true;
}

bool az_plan_writes(struct az_planner *planner, struct az_error *err) {
  planner->drafts = calloc(planner->plan->write_count + 1, sizeof *planner->drafts);
  return planner->drafts ? start_drafts(planner, err) : az_fail_memory(err);
}

bool az_plan_writes_again(struct az_planner *planner, struct az_error *err) {
  struct az_plan *plan = planner->plan;
  if (!planner->has_learnt) return true;

  planner->passes_begun--; /* this pass comes once more when the drafts have finished */
  az_map_free(&planner->claimed);
  az_plan_clear_actions(plan);
  AZ_EACH_WRITE (plan, step) {
    if (step->progress == AZ_STEP_UNDECIDED) reset(step);
    if (step->id && !az_vertex_link_container(plan->run->graph, step->vertex, err)) return false;
  }
  return start_drafts(planner, err);
}

void az_drafts_close(struct az_planner *planner) {
  for (size_t i = 0; planner->drafts && i < planner->plan->write_count; i++) clear_draft(&planner->drafts[i]);
  free(planner->drafts);
  planner->drafts = NULL;
  az_map_free(&planner->claimed);
}
