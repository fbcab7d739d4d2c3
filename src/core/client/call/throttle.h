/* The queues in which requests wait for ARM's leave to be sent. ARM keeps a token bucket for each
 * subscription's reads, writes and deletes; a lane mirrors one, from the rate-limit headers of its answers.
 */
#ifndef AZ_THROTTLE_H
#define AZ_THROTTLE_H

#include "core/client/wire/http.h"
#include "core/client/wire/list.h"
#include "core/os/clock.h"

struct az_lane;

/* Start with the clock set and the rest zero. */
struct az_throttle {
  const struct az_clock *clock;
  void *by_name;                /* a search tree of the subscriptions */
  struct az_link subscriptions; /* the same, for freeing */
  struct az_link busy;          /* lanes that may have requests waiting */
};

/* A request's place in its lane, and then the record of its sending. */
struct az_ticket {
  struct az_link link;
  struct az_lane *lane;
  unsigned long long serial;
  double sent_at;
};

/* An operation's part in a subscription's reads. Start from {0}. */
struct az_poll_share {
  size_t *sharers;
};

void az_throttle_free(struct az_throttle *throttle);

/* Queues a request for the resource `id`, or for a data plane, whose origin then stands for a subscription.
 * False when out of memory. */
bool az_throttle_enter(struct az_throttle *throttle, struct az_ticket *ticket, const char *id,
                       const char *method);
/* A ticket whose request may be sent now; lanes take turns. With none, `out_wake_at` tells when to ask
 * again, or is INFINITY. */
struct az_ticket *az_throttle_next(struct az_throttle *throttle, double *out_wake_at);
/* Takes a ticket out of its queue and counts its request as sent. */
void az_throttle_depart(const struct az_throttle *throttle, struct az_ticket *ticket);
/* Counts it as ended, and learns from the answer, if there is one. */
void az_throttle_arrive(struct az_ticket *ticket, const struct az_http *answer);
/* The wait between polls at which the operations of the ticket's subscription use up the reads that it has to
 * spare. It is INFINITY while no answer has told of any, and while changes queue for their own bucket, since
 * no poll can speed those up. The caller counts among those operations until its share is given back. */
double az_throttle_poll_wait(const struct az_throttle *throttle, const struct az_ticket *ticket,
                             struct az_poll_share *share);
void az_poll_share_give_back(struct az_poll_share *share);
/* Holds back every request to the ticket's subscription. */
void az_throttle_pause(const struct az_throttle *throttle, const struct az_ticket *ticket, double seconds);

#endif
