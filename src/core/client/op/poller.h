/* Following a request to its end. One tolerant poller serves every verb: it prefers Azure-AsyncOperation,
 * then Operation-Location, then Location, then the resource's own provisioningState, and it judges each
 * answer by its body as well as its status. */
#ifndef AZ_POLLER_H
#define AZ_POLLER_H

#include "core/client/op/next.h"
#include "core/client/op/prepared.h"
#include "core/os/clock.h"

/* Start with the first paragraph set and the rest zero. */
struct az_poller {
  const struct az_prepared *prepared;
  const struct az_clock *clock;
  double interval; /* the user's wait between polls; negative for ours */

  double affordable;               /* see az_throttle_poll_wait; as of the latest answer, or 0 before any */
  enum az_leg_kind follow;         /* what is polled; AZ_LEG_REQUEST while nothing is */
  char *status_url, *location_url; /* from Azure, and known to be of our origin */
  char *result_url;
  json_t *last_status; /* the result of an action that has no other */
  json_t *own_answer;  /* to a write: the result for a type that has no GET */
  bool accepted;       /* Azure has answered the write with 2xx */
  bool promised;       /* and that was a 202 */
  double since;        /* when the waiting began */
  int polls;
  int reads;     /* of a resource that should be on its way out, with no sign of that */
  char word[48]; /* the last that Azure used for its progress */
};

void az_poller_free(struct az_poller *poller);
/* Reads the answer to a leg, once its retries are over. For AZ_LEG_REQUEST that must be a success. */
struct az_next az_poller_next(struct az_poller *poller, const struct az_leg *leg,
                              const struct az_reply *reply, struct az_error *err);
/* Polls what `follow` says. */
struct az_next az_poller_follow(const struct az_poller *poller, double delay);
/* Notes Azure's word, which may be NULL, and gives the wait before asking again. */
double az_poller_wait(struct az_poller *poller, const char *word, const struct az_reply *reply);

#endif
