/* How jobs wait for the ARM client: for a request of their own, or for a read that several share. */
#ifndef AZ_ARM_REQUESTS_H
#define AZ_ARM_REQUESTS_H

#include "core/client/client.h"
#include "core/client/op/activity.h"
#include "core/provider/provider.h"
#include "core/providers/arm/chain.h"
#include "core/providers/arm/list_index.h"

struct az_arm {
  struct az_provider provider;
  const struct az_run_view *view;
  struct az_map queries;
  struct az_map new_scopes; /* the ids of the subscriptions and management groups that the run has made */
  struct az_list_index list_index;
  struct az_activity activity;
  struct az_preflight *preflight; /* NULL unless one is under way */
  json_t *least_roles;            /* by action, those that roles.c has found; or NULL */
  json_t *served_lists; /* as a set, the paths of the lists of children that have answered; or NULL */
  json_t *unanswered;   /* likewise the ids of released resources that the plan could not read */
  size_t in_flight;
  /* For an owner that has no loop (script/direct.h): may add to each request of a job, and take over its
   * `on_done`. False when out of memory. May be NULL. */
  bool (*amend)(struct az_job *job, enum az_request_kind kind, struct az_request *request);
};

static inline struct az_arm *az_arm_of(struct az_provider *provider) { return (struct az_arm *)provider; }
static inline const struct az_run_view *az_arm_view(struct az_provider *provider) {
  return az_arm_of(provider)->view;
}

/* The id of what holds the resource, malloc'ed; NULL when out of memory. */
char *az_arm_container_id(const char *id);

void az_op_drop(struct az_op **op);
#define AZ_AUTO_OP __attribute__((cleanup(az_op_drop))) struct az_op

/* The subject supplies an id and a version that the request lacks. Whoever ends it lowers `in_flight`.
 * Unless it `may_change` something, the client refuses a write and registers no provider. */
struct az_op *az_arm_start(struct az_arm *arm, const struct az_subject *subject, struct az_request *request,
                           bool may_change, struct az_error *err);
/* Starts the job's own request, and gives AZ_WAIT. */
enum az_outcome az_arm_send(struct az_job *job, const struct az_subject *subject, struct az_request request,
                            struct az_error *err);
/* Hands over the job's request once it has ended; NULL if none was sent. */
struct az_op *az_arm_take(struct az_job *job);
/* The same two for a call of several requests. Going on hands the request chain to the job, and resuming
 * takes it back. */
enum az_outcome az_arm_go_on(struct az_job *job, const struct az_subject *subject, struct az_chain *chain,
                             enum az_request_kind kind, struct az_request request, struct az_error *err);
struct az_chain az_arm_resume(struct az_job *job);
/* Goes on with a request to a vault, whose API version is `request.api_version`. */
enum az_outcome az_arm_go_on_data_plane(struct az_job *job, const struct az_subject *subject,
                                        struct az_chain *chain, enum az_request_kind kind, const char *url,
                                        struct az_request request, struct az_error *err);
/* Passes on the error of a request that has failed, and gives AZ_FAIL. */
enum az_outcome az_arm_fail(struct az_job *job, const struct az_op *op, struct az_error *err);

struct az_query {
  struct az_request request; /* a GET, or an action that only reads */
  const char *occasion;      /* queries with the same occasion, id, action and body share one answer */
  bool ahead;                /* AZ_WAIT does not park the task, which will ask again */
  /* Changes the answer once, before anyone sees it, and gives a new reference. May be NULL. */
  json_t *(*digest)(const json_t *answer, const void *context);
  const void *context;
};

/* Sets `out` to the answer (null if it has no body), which lives as long as the provider. */
enum az_outcome az_arm_query(struct az_provider *provider, struct az_task *task,
                             const struct az_subject *subject, struct az_query query, const json_t **out,
                             struct az_error *err);

/* Gives up the queries under way, and wakes those who wait for them. */
void az_arm_abandon_queries(struct az_arm *arm);
void az_arm_close_requests(struct az_arm *arm);

#endif
