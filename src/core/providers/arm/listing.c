/* Reads listings page by page, and hands each entry to the job that waits for it. A page is asked for only
 * while it is likely to save requests, and a listing that fails costs nothing but the GETs that it would have
 * saved. */
#include "core/providers/arm/listing.h"
#include "core/model/diff/members.h"
#include "core/providers/arm/answers.h"
#include "core/providers/arm/entry.h"

enum { GETS_PER_BLIND_PAGE = 50 }; /* ours may come after others', so a few pages are read on trust */

static void on_page(struct az_op *op, void *context);

static bool is_worth_a_page(const struct az_list_query *query) {
  size_t saved = query->found * query->saves / query->targets.count;
  size_t earned = query->saves / GETS_PER_BLIND_PAGE + saved / AZ_GETS_PER_PAGE;
  return query->missing >= (query->serves_pair ? 2 : AZ_GETS_PER_PAGE) && query->pages <= earned;
}

/* Whether `query` is `own`, or the subscription's listing that takes that in. */
static bool covers(const struct az_list_query *query, const struct az_list_query *own) {
  return own && (own == query || own->wider == query);
}

static void note_shown(struct az_list_query *own) {
  if (own) own->missing--;
  if (own && own->wider) own->wider->missing--;
}

/* A listing that cannot be asked for is one that shows nothing. `link` is NULL for the first page. */
static void ask_for_page(struct az_list_query *query, const char *link) {
  struct az_subject list = {.id = query->path, .type = query->type, .client = query->client};
  struct az_request request = {
      .method = "GET", .link = link, .dispensable = true, .on_done = on_page, .context = query};
  struct az_error ignored;
  query->op = az_arm_start(query->arm, &list, &request, false, &ignored);
}

static void wake_all(struct az_list_query *query) {
  AZ_EACH (query->targets, struct az_list_target, target) az_queue_wake(&target->waiters);
}

static void hand_over(struct az_list_query *query, struct az_list_target *target, json_t *entry) {
  if (target->shown_by) return;
  target->shown_by = query;
  target->entry = json_incref(entry);
  note_shown(target->own);
  note_shown(target->parents);
  query->found++;
  az_queue_wake(&target->waiters);
}

/* A member with no `properties` has another shape than the child's own answer, as a cluster's pools do. */
static void take_children(struct az_list_query *query, const struct az_list_target *parent,
                          const json_t *entry) {
  json_auto_t *members = az_members_by_id(query->type, parent->id, entry);
  AZ_EACH_MEMBER (members, id, member) {
    struct az_list_target *child = az_map_get(&query->arm->list_index.targets, id);
    json_t *value = json_object_get(member, "value");
    if (child && covers(query, child->parents) && az_json_member(value, "properties"))
      hand_over(query, child, value);
  }
}

static void take_entries(struct az_list_query *query, const json_t *page) {
  AZ_EACH_ITEM (json_is_array(page) ? page : az_json_member(page, "value"), entry) {
    struct az_list_target *target = az_map_get(&query->arm->list_index.targets, az_json_text(entry, "id"));
    if (!target || !covers(query, target->own)) continue;

    hand_over(query, target, entry);
    if (az_type_lists_children(query->type)) take_children(query, target, entry);
  }
}

static void on_page(struct az_op *op, void *context) {
  struct az_list_query *query = context;
  AZ_AUTO_OP *ended = op;
  query->op = NULL;
  query->arm->in_flight--;
  query->pages++;

  const json_t *page = az_op_error(ended) ? NULL : az_op_result(ended);
  take_entries(query, page);

  const char *link = az_json_text(page, "nextLink");
  if (link && *link && is_worth_a_page(query)) ask_for_page(query, link);
  if (!query->op) wake_all(query);
}

/* Begins the listing if it is due, and tells whether a page is on its way. What one identity is shown says
 * nothing of what another may read. */
static bool may_yet_show(struct az_list_query *query, struct az_arm *arm, struct az_client *client) {
  if (!query) return false;
  if (may_yet_show(query->wider, arm, client)) return true;
  if (!query->client && is_worth_a_page(query)) {
    query->arm = arm;
    query->client = client;
    ask_for_page(query, NULL);
  }
  return query->op && query->client == client;
}

enum az_outcome az_arm_glance(struct az_job *job, const struct az_subject *subject, json_t **out,
                              struct az_error *err) {
  struct az_arm *arm = az_arm_of(job->provider);
  const struct az_run_view *view = arm->view;
  *out = NULL;
  if (view->settings->avoids_listings || !az_list_index_suits(subject)) return AZ_DONE;
  if (!arm->list_index.is_taken && !az_list_index_take(&arm->list_index, view, err)) return AZ_FAIL;

  struct az_list_target *target = az_map_get(&arm->list_index.targets, subject->id);
  if (!target) return AZ_DONE;
  if (!target->shown_by) {
    bool waits = may_yet_show(target->parents, arm, subject->client) ||
                 may_yet_show(target->own, arm, subject->client);
    return waits ? az_task_park(&job->task, &target->waiters) : AZ_DONE;
  }

  json_auto_t *entry = target->entry;
  target->entry = NULL;
  if (!entry || target->shown_by->client != subject->client) return AZ_DONE;

  json_auto_t *marked = az_arm_mark_answer(view, subject, entry);
  bool confirms = false;
  if (!marked) return az_no_memory(err);
  if (!az_entry_confirms(view, subject, marked, &confirms, err)) return AZ_FAIL;
  if (confirms) *out = json_incref(marked);
  return AZ_DONE;
}

void az_arm_abandon_listings(struct az_arm *arm) {
  AZ_EACH (arm->list_index.queries.values, struct az_list_query, query) {
    if (!query->op) continue;
    az_op_drop(&query->op);
    arm->in_flight--;
    wake_all(query);
  }
}
