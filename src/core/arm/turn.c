/* Writes that Azure cannot carry out together hold a turn, from their request until their end. */
#include "core/arm/internal.h"
#include <search.h>
#include <stdlib.h>
#include <string.h>

struct az_turn {
  char *key; /* lower case */
  struct az_op *holder;
  struct az_link queue;
};

static int compare_turns(const void *a, const void *b) {
  return strcmp(((const struct az_turn *)a)->key, ((const struct az_turn *)b)->key);
}

bool az_turn_join(struct az_op *op, const char *key) {
  struct az_turn *turn = malloc(sizeof *turn);
  if (!turn) return false;
  *turn = (struct az_turn){.key = az_text_lower(key), .holder = op};
  struct az_turn **found = turn->key ? tsearch(turn, &op->client->turns, compare_turns) : NULL;
  op->turn = found ? *found : NULL;
  if (op->turn == turn) return true;
  free(turn->key);
  free(turn);
  if (op->turn) az_list_append(&op->turn->queue, &op->waiting);
  return op->turn;
}

bool az_turn_held(const struct az_op *op) { return !op->turn || op->turn->holder == op; }

static void on_turn_come(struct az_timer *timer) { az_op_begin(AZ_OWNER(timer, struct az_op, wake)); }

void az_turn_leave(struct az_op *op) {
  struct az_turn *turn = op->turn;
  op->turn = NULL;
  if (!turn || turn->holder != op) return;
  struct az_link *next = az_list_pop(&turn->queue);
  if (next) {
    /* By way of a timer, so that a queue in which each fails at once is not unwound by recursion. */
    turn->holder = AZ_OWNER(next, struct az_op, waiting);
    az_timer_set(&op->client->timers, &turn->holder->wake, 0, on_turn_come);
    return;
  }
  tdelete(turn, &op->client->turns, compare_turns);
  free(turn->key);
  free(turn);
}
