/* The inside of the preflight: three checks that run side by side, and what they share. */
#ifndef AZ_ARM_PREFLIGHT_H
#define AZ_ARM_PREFLIGHT_H

#include "core/providers/arm/requests.h"

enum az_preflight_check { AZ_CHECK_BODIES, AZ_CHECK_NAMES, AZ_CHECK_RIGHTS, AZ_CHECK_COUNT };

/* What Azure has against a change. Only the first four can be sure. */
enum az_objection {
  AZ_OBJECTS_POLICY,
  AZ_OBJECTS_NAME,
  AZ_OBJECTS_QUOTA,
  AZ_OBJECTS_RIGHT,
  AZ_OBJECTS_OTHER
};

/* How far one proposal has been checked. */
struct az_checked {
  struct az_op *name_request; /* or NULL */
  unsigned objections;        /* a bit for each az_objection that it has a finding for */
  bool right_is_settled;
  bool lacks_right;
};

/* The proposals that one request validates. */
struct az_batch {
  struct az_client *client;
  char *scope;
  struct az_vector proposals;
  json_t *resources;    /* of its template; NULL once it is sent */
  json_t *nested;       /* by the id of a group, the resources of the deployment that is nested for it */
  const char *location; /* of one of its resources, or NULL */
  size_t count, bytes;  /* of the template, the second roughly */
  struct az_op *op;
};

struct az_preflight {
  struct az_arm *arm;
  struct az_proposals *proposals;
  struct az_checked *checked; /* by the position of the proposal */
  struct az_map written;      /* by id, the proposals that write */
  struct az_map removed;      /* by id, the others */
  struct az_vector lifting;   /* those that may lift a policy or grant access */

  double deadline;
  size_t posts_left;    /* Azure takes each from the bucket that the plan's writes need */
  struct az_vector ops; /* all that it has started */
  struct az_pending_requests {
    struct az_preflight *preflight;
    size_t count;
  } pending[AZ_CHECK_COUNT];
  struct az_queue waiters;

  struct az_vector batches;
  struct az_map permissions; /* by client and scope, the request for them */
  size_t narrow_requests;    /* of those, how many are about a single resource */
  bool has_several_scopes;
  char *unchecked[AZ_CHECK_COUNT]; /* the first reason why that check was not made in full, or NULL */
};

#define AZ_EACH_PROPOSAL(preflight, proposal)                                                                \
  for (struct az_proposal *proposal = (preflight)->proposals->items;                                         \
       proposal != (preflight)->proposals->items + (preflight)->proposals->count; proposal++)

static inline struct az_checked *az_checked_of(const struct az_preflight *preflight,
                                               const struct az_proposal *proposal) {
  return &preflight->checked[proposal - preflight->proposals->items];
}

/* preflight.c */

/* Starts a request that ends by the deadline and is not repeated. The preflight owns it. */
struct az_op *az_preflight_send(struct az_preflight *preflight, enum az_preflight_check check,
                                struct az_client *client, struct az_request request, struct az_error *err);
double az_preflight_seconds_left(const struct az_preflight *preflight);
/* Whether the plan is yet to make what has the first `size` bytes of `id` for its id. */
bool az_preflight_is_unmade(const struct az_preflight *preflight, const char *id, size_t size);
#define AZ_ID_IS_LATE "an id is not known yet"
/* Note that a check was not made in full: for that reason, or because of how the request ended. */
bool az_preflight_give_up(struct az_preflight *preflight, enum az_preflight_check check, const char *reason,
                          struct az_error *err);
bool az_preflight_give_up_on(struct az_preflight *preflight, enum az_preflight_check check,
                             const struct az_op *op, struct az_error *err);

struct az_verdict {
  enum az_objection objection;
  const char *message, *code, *policy, *field; /* all but the first may be NULL */
  const char *doubt;                           /* a sentence that says why it is not sure, or NULL */
};
/* `proposal` is NULL if it is not known which of them is meant. */
bool az_preflight_find(struct az_preflight *preflight, struct az_proposal *proposal,
                       struct az_verdict verdict, struct az_error *err);

/* templates.c */
bool az_preflight_send_bodies(struct az_preflight *preflight, struct az_error *err);
/* Whether a template has a stand-in, or nothing, in place of some part of the value. */
bool az_preflight_conceals(const struct az_preflight *preflight, const json_t *value);

/* refusals.c */
bool az_preflight_judge_bodies(struct az_preflight *preflight, struct az_error *err);

/* names.c */
bool az_preflight_send_names(struct az_preflight *preflight, struct az_error *err);
bool az_preflight_judge_names(struct az_preflight *preflight, struct az_error *err);

/* rights.c: the first asks whatever the answers so far have made necessary; the second may read the roles. */
bool az_preflight_send_rights(struct az_preflight *preflight, struct az_error *err);
enum az_outcome az_preflight_judge_rights(struct az_preflight *preflight, struct az_task *task,
                                          struct az_error *err);

/* doubts.c: each gives why that refusal of the proposal may not come after all, or NULL if it will. */
const char *az_doubt_of_denial(const struct az_preflight *preflight, const struct az_proposal *proposal,
                               const json_t *violation);
const char *az_doubt_of_name(const struct az_preflight *preflight, const struct az_proposal *proposal);
const char *az_doubt_of_quota(const struct az_preflight *preflight, const struct az_proposal *proposal);
const char *az_doubt_of_right(const struct az_preflight *preflight, const struct az_proposal *proposal);

#endif
