/* Reads that several nodes may share: actions, listings, and resources that the program does not declare. */
#include "core/engine/node.h"
#include <stdlib.h>

struct query {
  struct az_node *subject;
  az_digester *digest;
  struct az_op *op; /* NULL once it has ended */
  struct az_queue waiters;
  json_t *answer;
  struct az_error *failure;
};

static void end(struct query *query) {
  az_op_free(query->op);
  query->op = NULL;
  query->subject->run->in_flight--;
  az_wake(query->subject->run, &query->waiters);
}

static void on_done(struct az_op *op, void *context) {
  struct query *query = context;
  if (!az_op_error(op))
    query->answer = az_op_result(op) ? json_incref(az_op_result(op)) : json_null();
  else if ((query->failure = malloc(sizeof *query->failure)))
    *query->failure = *az_op_error(op);
  end(query);
}

static struct query *start(struct az_node *subject, const char *key, struct az_request *request,
                           az_digester *digest, struct az_error *err) {
  struct az_run *run = subject->run;
  struct query *query = calloc(1, sizeof *query);
  if (!query || !az_list_add(&run->queries, query, err)) {
    free(query);
    az_fail_memory(err);
    return NULL;
  }
  *query = (struct query){.subject = subject, .digest = digest};
  request->redactor = run->redactor;
  request->on_done = on_done;
  request->context = query;
  if (json_object_set_new(run->queries_by_key, key, json_integer((json_int_t)run->queries.count - 1)) != 0) {
    az_fail_memory(err);
    return NULL;
  }
  if (!(query->op = az_op_start(subject->client, request, err))) return NULL;
  run->in_flight++;
  return query;
}

const json_t *az_query(struct az_node *subject, const char *label, struct az_request request,
                       az_digester *digest, struct az_error *err) {
  struct az_run *run = subject->run;
  AZ_AUTO_BUF key = {0};
  json_auto_t *body = request.body ? az_value_reveal(request.body) : json_null();
  az_buf_printf(&key, "%s %s/%s ", label, request.id, request.action ? request.action : "");
  if (!az_json_encode(body, 0, &key, err)) return NULL;
  const json_t *position = json_object_get(run->queries_by_key, key.data);
  struct query *query = position ? run->queries.items[json_integer_value(position)]
                                 : start(subject, key.data, &request, digest, err);
  if (!query) return NULL;
  if (query->op) {
    az_await(run, &query->waiters, err);
    return NULL;
  }
  if (query->answer && query->digest) {
    if (!az_value_set(&query->answer, query->digest(query->subject, &request, query->answer), err))
      return NULL;
    query->digest = NULL;
  }
  if (query->failure)
    *err = *query->failure;
  else if (!query->answer)
    az_fail_memory(err);
  return query->answer;
}

void az_queries_abandon(struct az_run *run) {
  for (size_t i = 0; i < run->queries.count; i++) {
    struct query *query = run->queries.items[i];
    if (query->op) end(query);
  }
}

void az_queries_free(struct az_run *run) {
  az_queries_abandon(run);
  for (size_t i = 0; i < run->queries.count; i++) {
    struct query *query = run->queries.items[i];
    json_decref(query->answer);
    free(query->failure);
    free(query);
  }
  free(run->queries.items);
}
