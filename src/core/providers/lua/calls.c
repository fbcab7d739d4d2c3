#include "core/providers/lua/calls.h"
#include <stdlib.h>

enum { PACED_AT_ONCE = 128 }; /* enough to fill a client's 100 requests in flight */

struct call {
  struct az_link link; /* unlinked once it has ended */
  struct az_host_calls *calls;
  struct az_job *job;
  bool is_counted;            /* in `paced` */
  struct az_host_call queued; /* holds its values; its `function` is NULL unless it is queued */
  json_int_t number;
  json_t *answer;
  bool has_failed;
  struct az_error *error; /* NULL if there was no memory for it. An error is large, and few calls have one */
};

static struct call *call_at(struct az_link *link) { return AZ_OWNER(link, struct call, link); }

static void each_value(const struct az_host_call *call, void (*visit)(json_t *value)) {
  const json_t *values[] = {call->inputs, call->outputs, call->applied, call->attempted};
  for (size_t i = 0; i < sizeof values / sizeof *values; i++) visit((json_t *)values[i]);
}

static void hold(json_t *value) { json_incref(value); }

static void unlink_call(struct call *call) {
  az_list_remove(&call->link);
  call->calls->paced -= call->is_counted;
  call->is_counted = false;
  each_value(&call->queued, json_decref);
  call->queued = (struct az_host_call){0};
}

static void drop(struct az_job *job) {
  struct call *call = job->work;
  unlink_call(call);
  json_decref(call->answer);
  free(call->error);
  free(call);
  job->work = NULL;
}

static bool begin(struct call *own, const struct az_host_call *call, bool is_paced, struct az_error *err) {
  struct az_host_calls *calls = own->calls;
  if (!calls->host.start(calls->host.context, call, err)) return false;
  unlink_call(own);
  own->is_counted = is_paced;
  calls->paced += is_paced;
  az_list_append(&calls->running, &own->link);
  return true;
}

static enum az_outcome enqueue(struct call *own, const struct az_host_call *call) {
  own->queued = *call;
  each_value(call, hold);
  az_list_append(&own->calls->queued, &own->link);
  return AZ_WAIT;
}

enum az_outcome az_host_calls_start(struct az_host_calls *calls, struct az_job *job, struct az_host_call call,
                                    bool is_paced, struct az_error *err) {
  struct call *own = calloc(1, sizeof *own);
  if (!own) return az_no_memory(err);
  own->calls = calls;
  own->job = job;
  own->number = call.number = ++calls->last_number;
  job->work = own;

  bool must_wait = is_paced && (calls->paced >= PACED_AT_ONCE || az_list_first(&calls->queued));
  if (must_wait) return enqueue(own, &call);
  if (begin(own, &call, is_paced, err)) return AZ_WAIT;
  drop(job);
  return AZ_FAIL;
}

enum az_outcome az_host_calls_finish(struct az_job *job, json_t **out_answer, struct az_error *err) {
  const struct call *call = job->work;
  bool ok = !call->has_failed;
  if (call->error)
    *err = *call->error;
  else if (!ok)
    az_fail_memory(err);
  if (out_answer) *out_answer = json_incref(call->answer);

  drop(job);
  return az_done_if(ok);
}

enum az_flight az_host_calls_flight(const struct az_job *job) {
  const struct call *call = job->work;
  if (call->queued.function) return AZ_QUEUED;
  return call->link.next ? AZ_IN_FLIGHT : AZ_GROUNDED;
}

void az_host_calls_cancel(struct az_host_calls *calls, struct az_job *job) {
  if (az_host_calls_flight(job) == AZ_IN_FLIGHT)
    calls->host.cancel(calls->host.context, ((const struct call *)job->work)->number);
  drop(job);
}

static void end(struct call *call, const struct az_host_result *result) {
  call->answer = result->answer;
  call->has_failed = result->error.kind != AZ_OK;
  call->error = call->has_failed ? malloc(sizeof *call->error) : NULL;
  if (call->error) *call->error = result->error;
  unlink_call(call);
  az_task_wake(&call->job->task);
}

/* Calls mostly end in the order that they began in, so the search is short. */
static void deliver(struct az_host_calls *calls, const struct az_host_result *result) {
  for (struct az_link *link = az_list_first(&calls->running); link;
       link = az_list_after(&calls->running, link)) {
    if (call_at(link)->number != result->number) continue;
    end(call_at(link), result);
    return;
  }
  json_decref(result->answer);
}

/* What has become of the calls is not known then, which is what AZ_CANCELLED says. */
static void end_all(struct az_host_calls *calls, const struct az_error *err) {
  struct az_host_result result = {.error = *err};
  result.error.kind = err->kind == AZ_MEMORY ? AZ_MEMORY : AZ_CANCELLED;
  for (struct az_link *link; (link = az_list_first(&calls->running));) {
    calls->host.cancel(calls->host.context, call_at(link)->number);
    end(call_at(link), &result);
  }
}

static bool deliver_ended(struct az_host_calls *calls, struct az_error *err) {
  for (;;) {
    struct az_host_result result = {0};
    if (!calls->host.take(calls->host.context, &result, err)) return false;
    if (result.number == 0) return true;
    deliver(calls, &result);
  }
}

/* Tells whether there was room for a queued call. */
static bool admit(struct az_host_calls *calls) {
  bool has_admitted = false;
  for (struct az_link *link; calls->paced < PACED_AT_ONCE && (link = az_list_first(&calls->queued));
       has_admitted = true) {
    struct call *call = call_at(link);
    struct az_host_result failure = {0};
    if (!begin(call, &call->queued, true, &failure.error)) end(call, &failure);
  }
  return has_admitted;
}

bool az_host_calls_poll(struct az_host_calls *calls) {
  if (!az_list_first(&calls->running) && !az_list_first(&calls->queued)) return false;

  /* A call may end as it begins, and nothing else would then bring on another poll. */
  struct az_error err;
  do {
    if (!deliver_ended(calls, &err)) end_all(calls, &err);
  } while (admit(calls));
  return true;
}
