/* The loop: runs ready stages, syncs the journal for all that wait on it, and lets the clients work. */
#include "core/engine/node.h"
#include "core/model/id.h"
#include "core/support/clock.h"

static const double TURN = 0.05;         /* the longest wait before the host is asked whether to go on */
static const double OUTCOME_DELAY = 0.2; /* an outcome may wait this long for an intent to share its sync */

static void enqueue(struct az_queue *queue, struct az_node *node) {
  node->next = NULL;
  if (queue->last)
    queue->last->next = node;
  else
    queue->first = node;
  queue->last = node;
}

static struct az_node *dequeue(struct az_queue *queue) {
  struct az_node *node = queue->first;
  if (node && !(queue->first = node->next)) queue->last = NULL;
  return node;
}

void az_wake(struct az_run *run, struct az_queue *queue) {
  for (struct az_node *node; (node = dequeue(queue));) enqueue(&run->ready, node);
}

bool az_await(struct az_run *run, struct az_queue *queue, struct az_error *err) {
  run->awaited = queue;
  return az_fail(err, AZ_CANCELLED, "waiting");
}

bool az_await_node(struct az_node *other, struct az_error *err) {
  struct az_run *run = other->run;
  if (other->progress == AZ_DONE) return true;
  run->skip_current = other->progress != AZ_PENDING;
  run->current->waits_for = other;
  return az_await(run, &other->waiters, err);
}

bool az_await_needs(struct az_node *node, struct az_error *err) {
  for (; node->needs_met < node->needs.count; node->needs_met++)
    if (!az_await_node(node->needs.items[node->needs_met], err)) return false;
  return true;
}

bool az_node_go(struct az_node *node, az_stage *stage, struct az_error *err) {
  node->stage = stage;
  return stage(node, err);
}

void az_node_drop_op(struct az_node *node) {
  if (node->op) az_op_free(node->op);
  node->op = NULL;
}

bool az_node_finish(struct az_node *node, enum az_progress progress) {
  struct az_run *run = node->run;
  az_node_drop_op(node);
  node->progress = progress;
  node->committed = false;
  run->unfinished--;
  if (progress == AZ_DONE && node->started) az_node_tell(node, "done", NULL);
  if (progress == AZ_SKIPPED && node->step != AZ_SAME) az_node_tell(node, "skipped", NULL);
  az_wake(run, &node->waiters);
  if (node->resource && --run->writes_left == 0) az_wake(run, &run->after_writes);
  return true;
}

static void on_done(struct az_op *op, void *context) {
  (void)op;
  struct az_node *node = context;
  node->run->in_flight--;
  enqueue(&node->run->ready, node);
}

bool az_node_request(struct az_node *node, struct az_request request, az_stage *then, struct az_error *err) {
  az_node_drop_op(node);
  request.id = node->id;
  request.api_version = node->type->api_version;
  request.redactor = node->run->redactor;
  request.on_done = on_done;
  request.context = node;
  if (!(node->op = az_op_start(node->client, &request, err))) return false;
  node->run->in_flight++;
  node->stage = then;
  return true;
}

bool az_node_commit(struct az_node *node, const json_t *intent, az_stage *then, struct az_error *err) {
  struct az_run *run = node->run;
  az_node_drop_op(node);
  json_decref(node->record_before);
  node->record_before = json_incref(az_state_record(run->state, node->id));
  if (!az_state_put(run->state, intent, err)) return false;
  node->committed = true;
  node->stage = then;
  enqueue(&run->unsynced, node);
  return true;
}

bool az_node_take_back(struct az_node *node, struct az_error *err) {
  struct az_state *state = node->run->state;
  node->committed = false;
  return node->record_before ? az_state_put(state, node->record_before, err)
                             : az_state_remove(state, node->id, err);
}

/* Gives up a node whose write has not left, or (`even_if_sent`) any node at all. */
static void abandon(struct az_node *node, bool even_if_sent) {
  if (node->progress != AZ_PENDING || !node->op || az_op_done(node->op)) return;
  bool sent = node->committed && (node->written || az_op_sent(node->op));
  if (sent && !even_if_sent) return;
  struct az_error err;
  if (node->committed && !sent && !az_node_take_back(node, &err)) az_run_fail(node->run, node, &err, NULL);
  node->run->in_flight--;
  az_node_finish(node, AZ_SKIPPED);
}

static void abandon_all(struct az_run *run, bool even_if_sent) {
  AZ_EACH_NODE (run->declared, node) abandon(node, even_if_sent);
  AZ_EACH_NODE (run->removals, node) abandon(node, even_if_sent);
  az_queries_abandon(run);
}

static void advance(struct az_node *node) {
  struct az_run *run = node->run;
  struct az_error err = {0};
  run->current = node;
  run->awaited = NULL;
  run->skip_current = false;
  node->waits_for = NULL;
  if (run->stopping && !(node->committed && node->op)) {
    if (node->committed && !az_node_take_back(node, &err)) az_run_fail(run, node, &err, NULL);
    az_node_finish(node, AZ_SKIPPED);
  } else if (node->stage(node, &err)) {
    return;
  } else if (run->skip_current) {
    az_node_finish(node, AZ_SKIPPED);
  } else if (run->awaited) {
    enqueue(run->awaited, node);
  } else {
    bool from_azure = node->op && az_op_done(node->op) && az_op_error(node->op) && err.status;
    az_run_fail(run, node, &err, from_azure ? az_op_error_details(node->op) : NULL);
    az_node_finish(node, AZ_FAILED);
  }
}

static struct az_node *find_in_cycle(const struct az_list *list, size_t steps) {
  AZ_EACH_NODE (*list, node) {
    if (node->progress != AZ_PENDING || !node->waits_for) continue;
    struct az_node *walker = node;
    while (walker && steps-- > 0) walker = walker->waits_for;
    if (walker) return walker;
  }
  return NULL;
}

/* Makes `node` ready, out of the queue that it waits in. The others there just wait again. */
static void release(struct az_node *node) { az_wake(node->run, &node->waits_for->waiters); }

/* Nothing can move, so some nodes wait for each other. */
static void break_cycle(struct az_run *run) {
  size_t steps = run->declared.count + run->removals.count;
  struct az_node *start = find_in_cycle(&run->declared, steps);
  if (!start) start = find_in_cycle(&run->removals, steps);
  AZ_AUTO_BUF names = {0};
  struct az_node *node = start;
  do {
    /* Records from different runs may disagree about the order of deletes; only containment is certain. */
    if (!node->resource && !(node->waits_for->id && az_id_within(node->waits_for->id, node->id))) {
      node->needs_met++;
      release(node);
      return;
    }
    az_buf_printf(&names, "%s -> ", az_node_name(node));
  } while ((node = node->waits_for) != start);
  struct az_error err;
  az_error_set(&err, AZ_VALIDATION, "dependency cycle: %s%s", az_buf_text(&names), az_node_name(start));
  az_run_fail(run, start, &err, NULL);
  run->stopping = true;
  release(start);
}

static void stop(struct az_run *run, const struct az_error *err) {
  if (!run->stopping) az_run_fail(run, NULL, err, NULL);
  run->stopping = true;
}

static void sync_journal(struct az_run *run, double *synced_at) {
  struct az_error err;
  if (run->phase != AZ_APPLYING || !(run->unsynced.first || az_clock_now() > *synced_at + OUTCOME_DELAY))
    return;
  if (!az_state_sync(run->state, &err)) stop(run, &err);
  *synced_at = az_clock_now();
  az_wake(run, &run->unsynced);
}

static void poll_host(struct az_run *run) {
  const struct az_hooks *hooks = &run->settings.hooks;
  struct az_store *store = run->state->store;
  struct az_error err;
  if (hooks->may_continue && !hooks->may_continue(hooks->context, &err)) stop(run, &err);
  if (run->state->locked && !store->methods->still_locked(store, &err)) {
    stop(run, &err);
    abandon_all(run, true); /* not even a retry may go out: another run may be writing now */
  }
}

static void enlist(struct az_run *run, const struct az_list *list) {
  AZ_EACH_NODE (*list, node) {
    node->progress = AZ_PENDING;
    node->needs_met = 0;
    run->unfinished++;
    run->writes_left += node->resource != NULL;
    enqueue(&run->ready, node);
  }
}

bool az_schedule(struct az_run *run, struct az_list *first, struct az_list *second) {
  double synced_at = az_clock_now(), polled_at = 0;
  bool wound_down = false;
  enlist(run, first);
  if (second) enlist(run, second);
  while (run->unfinished > 0) {
    if (run->phase != AZ_PLACING && az_clock_now() > polled_at + TURN / 2) {
      poll_host(run);
      polled_at = az_clock_now();
    }
    /* In slices, so that the first requests leave while later nodes are still being prepared. */
    for (int slice = 256; slice > 0 && run->ready.first; slice--) advance(dequeue(&run->ready));
    sync_journal(run, &synced_at);
    if (run->stopping && !wound_down) abandon_all(run, false);
    wound_down = run->stopping;
    if (run->in_flight > 0)
      az_clients_step((struct az_client *const *)run->clients.items, run->clients.count,
                      run->ready.first ? 0 : TURN);
    else if (!run->ready.first && run->unfinished > 0)
      break_cycle(run);
  }
  return !az_run_has_failed(run);
}
