/* What life.c, which drives an operation, shares with operation.c, which makes and frees it. */
#ifndef AZ_OP_LIFE_H
#define AZ_OP_LIFE_H

#include "core/client/call/retry.h"
#include "core/client/op/last_error.h"
#include "core/client/op/operation.h"
#include "core/client/op/outcome.h"
#include "core/client/op/pages.h"
#include "core/client/op/poller.h"
#include "core/client/op/recourse.h"

enum az_op_state {
  AZ_OP_AWAITING_TURN, /* or the lookup of its account */
  AZ_OP_CALLING,
  AZ_OP_AWAITING_REGISTRATION,
  AZ_OP_EXPLAINING, /* it has failed, and reads more about why; nothing replaces its error any more */
  AZ_OP_SUCCEEDED,
  AZ_OP_FAILED,
};

/* How far the request itself has got. */
enum az_op_delivery { AZ_OP_UNSENT, AZ_OP_SENT, AZ_OP_MAYBE_CARRIED_OUT };

struct az_op {
  struct az_ops *ops;  /* NULL once it has been reported, or the client freed */
  struct az_link link; /* in one of the lists of `ops` */
  enum az_op_state state;
  enum az_op_delivery delivery;
  struct az_prepared prepared;
  struct az_bearer *bearer;
  struct az_timer timer; /* for its deadline, or before that for the start of its turn */
  struct az_turn_place turn;

  struct az_restriction *restriction; /* NULL for none; not to be used once it is done */
  struct az_link admission;           /* among those that wait for the lookup of accounts */
  enum az_service service;
  bool may_register;

  struct az_leg leg;
  struct az_call call;
  struct az_tally leg_tally, resend_tally;

  struct az_recourse recourse;
  struct az_poller poller;
  struct az_poll_share share;
  struct az_pages pages;
  struct {
    struct az_link place;   /* among the waiters of a registration */
    struct az_link waiters; /* if it is one itself */
    int rounds;
  } registration;

  struct az_last_error last_error;
  struct az_op_outcome outcome;
  struct {
    void (*on_done)(struct az_op *op, void *context);
    void *context;
    bool gone; /* nobody will free it */
  } owner;
};

static inline const char *az_ops_endpoint(const struct az_ops *ops) {
  return ops->settings->text[AZ_ENDPOINT];
}

extern const struct az_call_listener AZ_OP_LISTENER;

void az_op_begin(struct az_op *op);
/* Begins in the middle, at what a resume token says comes next. */
void az_op_pick_up(struct az_op *op, struct az_next next, const struct az_error *err);
void az_op_fail(struct az_op *op, const struct az_error *err);
/* Ends it as AZ_CANCELLED. */
void az_op_call_off(struct az_op *op, const char *why);
/* Takes the operation out of every queue. */
void az_op_stop(struct az_op *op);
void az_op_start_leg(struct az_op *op, struct az_leg leg, double delay);
void az_op_finish(struct az_op *op, enum az_op_state state);

/* waits.c. Each does nothing outside a run. */

enum az_wait { AZ_FOR_REFUSAL = 1, AZ_FOR_RECENT_WRITE, AZ_FOR_TARGET, AZ_FOR_NEIGHBOURS };
/* Tells the run what is being waited for, once the refusal has been noted. */
void az_op_announce(struct az_op *op, enum az_wait wait, const char *detail);
void az_op_enter_activity(struct az_op *op);
/* The name of what the run has just written and this answer names, or NULL. */
const char *az_op_recent_cause(const struct az_op *op, const struct az_reply *reply);
/* Whether the operation goes on after a refusal or a failure that has been noted, and that nothing else waits
 * out. */
bool az_op_seek_recourse(struct az_op *op, const struct az_reply *reply);
/* Takes the answer to AZ_LEG_TARGET. The conflict stays the operation's error. */
void az_op_take_target(struct az_op *op, const struct az_reply *reply);

#endif
