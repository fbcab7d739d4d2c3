#include "core/client/call/throttle.h"
#include "core/model/id/id.h"
#include "core/os/tree.h"
#include "core/support/text.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { READS, WRITES, DELETES, LANE_COUNT, NAME_SIZE = 64 };

/* ARM's published refill rates, per second. They only set how soon a lane that has run low looks again:
 * each answer corrects the level, so a faster or slower bucket is followed all the same. */
static const struct bucket {
  const char *name;
  double refill;
} BUCKETS[LANE_COUNT] = {{"reads", 25}, {"writes", 10}, {"deletes", 10}};

struct az_lane {
  struct az_link link, queue;
  struct subscription *subscription;
  const struct bucket *bucket;
  double capacity;         /* the most that a header has shown; 0 until one comes, which means no pacing */
  double level, level_at;  /* tokens that we believe we may spend, and when that was */
  unsigned long long sent; /* serial of the latest request */
  unsigned long long seen; /* serial of the request whose answer last set the level */
  size_t in_flight;
};

struct subscription {
  char name[NAME_SIZE]; /* lower case; empty for the tenant. First, so that it serves as the search key */
  struct az_link link;
  double paused_until;
  size_t pollers;
  struct az_lane lanes[LANE_COUNT];
};

static int compare_names(const void *a, const void *b) { return strcmp(a, b); }

static struct subscription *subscription_of(struct az_throttle *throttle, const char *id) {
  /* The name of a data plane is its origin's host and port. */
  struct az_id_part own = az_id_last_name(id, *id == '/' ? az_id_subscription_size(id) : strlen(id));
  char name[NAME_SIZE] = "";
  for (size_t i = 0; i < NAME_SIZE - 1 && i < own.size; i++) name[i] = az_char_lower(own.text[i]);
  struct subscription *found = az_tree_find(&throttle->by_name, name, compare_names);
  if (found) return found;

  struct subscription *subscription = calloc(1, sizeof *subscription);
  if (subscription) memcpy(subscription->name, name, NAME_SIZE);
  if (!subscription || !az_tree_add(&throttle->by_name, subscription, compare_names)) {
    free(subscription);
    return NULL;
  }
  for (int i = 0; i < LANE_COUNT; i++)
    subscription->lanes[i] = (struct az_lane){.subscription = subscription, .bucket = &BUCKETS[i]};
  az_list_append(&throttle->subscriptions, &subscription->link);
  return subscription;
}

void az_throttle_free(struct az_throttle *throttle) {
  for (struct az_link *link; (link = az_list_pop(&throttle->subscriptions));) {
    struct subscription *subscription = AZ_OWNER(link, struct subscription, link);
    az_tree_remove(&throttle->by_name, subscription, compare_names);
    free(subscription);
  }
}

bool az_throttle_enter(struct az_throttle *throttle, struct az_ticket *ticket, const char *id,
                       const char *method) {
  struct subscription *subscription = subscription_of(throttle, id);
  if (!subscription) return false;
  int kind = strcmp(method, "GET") == 0 ? READS : strcmp(method, "DELETE") == 0 ? DELETES : WRITES;
  ticket->lane = &subscription->lanes[kind];
  az_list_append(&ticket->lane->queue, &ticket->link);
  if (!ticket->lane->link.next) az_list_append(&throttle->busy, &ticket->lane->link);
  return true;
}

static struct az_ticket *first_ticket(const struct az_lane *lane) {
  struct az_link *link = az_list_first(&lane->queue);
  return link ? AZ_OWNER(link, struct az_ticket, link) : NULL;
}

static double ready_at(const struct az_lane *lane) {
  double paced = lane->capacity > 0 ? lane->level_at + (1 - lane->level) / lane->bucket->refill : 0;
  return fmax(paced, lane->subscription->paused_until);
}

struct az_ticket *az_throttle_next(struct az_throttle *throttle, double *out_wake_at) {
  double now = az_now(throttle->clock);
  *out_wake_at = INFINITY;
  for (struct az_link *link = az_list_first(&throttle->busy), *next; link; link = next) {
    struct az_lane *lane = AZ_OWNER(link, struct az_lane, link);
    next = az_list_after(&throttle->busy, link);
    if (!first_ticket(lane)) {
      az_list_remove(link);
    } else if (ready_at(lane) > now) {
      *out_wake_at = fmin(*out_wake_at, ready_at(lane));
    } else {
      az_list_append(&throttle->busy, link);
      return first_ticket(lane);
    }
  }
  return NULL;
}

/* Tokens left unspent. Eating into them lengthens the wait, which is how a slower bucket is followed. */
static double reserve(const struct az_lane *lane) { return fmax(2, fmin(10, lane->capacity / 10)); }

static void refill(struct az_lane *lane, double now) {
  double level = lane->level + (now - lane->level_at) * lane->bucket->refill;
  lane->level = fmin(level, fmax(1, lane->capacity - reserve(lane)));
  lane->level_at = now;
}

void az_throttle_depart(const struct az_throttle *throttle, struct az_ticket *ticket) {
  struct az_lane *lane = ticket->lane;
  az_list_remove(&ticket->link);
  ticket->serial = ++lane->sent;
  ticket->sent_at = az_now(throttle->clock);
  refill(lane, ticket->sent_at);
  lane->level--;
  lane->in_flight++;
}

static double remaining_in(const struct az_lane *lane, const struct az_http *answer, const char *infix,
                           const char *bucket) {
  char name[96];
  snprintf(name, sizeof name, "x-ms-ratelimit-remaining-%s-%s%s",
           *lane->subscription->name ? "subscription" : "tenant", infix, bucket);
  return az_http_number(answer, name);
}

/* The tokens left according to the answer, or -1. */
static double remaining(const struct az_lane *lane, const struct az_http *answer) {
  double own = remaining_in(lane, answer, "", lane->bucket->name);
  if (own < 0) own = remaining_in(lane, answer, "resource-", "requests");
  if (own < 0) own = remaining_in(lane, answer, "resource-", "entities-read");
  double shared = remaining_in(lane, answer, "global-", lane->bucket->name);
  return own < 0 || shared < 0 ? fmax(own, shared) : fmin(own, shared);
}

void az_throttle_arrive(struct az_ticket *ticket, const struct az_http *answer) {
  struct az_lane *lane = ticket->lane;
  double left = answer ? remaining(lane, answer) : -1;
  lane->in_flight--;
  if (left < 0) {
    lane->level++; /* as far as we can tell it cost nothing */
  } else if (ticket->serial > lane->seen) {
    /* The count was taken when the request arrived, so it misses those sent since or still on their way. */
    double uncounted = fmax((double)(lane->sent - ticket->serial), (double)lane->in_flight);
    lane->seen = ticket->serial;
    lane->capacity = fmax(lane->capacity, left + 1);
    lane->level = left - uncounted - reserve(lane);
    lane->level_at = ticket->sent_at;
  }
}

static bool is_held_up(const struct az_lane *lane, double now) {
  return first_ticket(lane) && ready_at(lane) > now;
}

void az_poll_share_give_back(struct az_poll_share *share) {
  if (share->sharers) --*share->sharers;
  share->sharers = NULL;
}

/* Polls get that part of the bucket's refill, and what it holds spread over that many seconds. */
static const double POLLS_PART = 0.6, SPENDING_SECONDS = 10;

double az_throttle_poll_wait(const struct az_throttle *throttle, const struct az_ticket *ticket,
                             struct az_poll_share *share) {
  struct subscription *subscription = ticket->lane->subscription;
  az_poll_share_give_back(share);
  share->sharers = &subscription->pollers;
  subscription->pollers++;

  const struct az_lane *lanes = subscription->lanes;
  struct az_lane reads = lanes[READS];
  double now = az_now(throttle->clock);
  if (reads.capacity == 0 || is_held_up(&lanes[WRITES], now) || is_held_up(&lanes[DELETES], now))
    return INFINITY;
  refill(&reads, now);
  if (reads.level <= 0) return INFINITY;
  return (double)subscription->pollers / (POLLS_PART * reads.bucket->refill + reads.level / SPENDING_SECONDS);
}

void az_throttle_pause(const struct az_throttle *throttle, const struct az_ticket *ticket, double seconds) {
  struct subscription *subscription = ticket->lane->subscription;
  subscription->paused_until = fmax(subscription->paused_until, az_now(throttle->clock) + seconds);
}
