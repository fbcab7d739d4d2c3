/* An access token that renews itself from its source, once for all the requests that wait for it. */
#ifndef AZ_TOKEN_H
#define AZ_TOKEN_H

#include "core/arm/process.h"
#include "core/arm/timer.h"
#include "core/arm/transport.h"

struct az_client;

/* Start with the first three fields set and the rest zero. */
struct az_token {
  struct az_client *client;
  const char *audience; /* NULL for ARM's */
  const char *tenant;   /* NULL for the client's own */

  char *value;
  unsigned generation; /* counts the values */
  double renew_at, expires_at;
  char *claims; /* what ARM has demanded of the next token, or NULL */

  bool renewing, failed;
  int attempts;
  struct az_timer timer;
  struct az_transfer *transfer;
  struct az_buf form; /* the body that `transfer` is sending */
  struct az_process cli;
  double cli_deadline;
  struct az_error error;
};

enum az_token_state { AZ_TOKEN_READY, AZ_TOKEN_PENDING, AZ_TOKEN_FAILED };

/* Starts a renewal if one is due. A failure, found in `error`, is reported once; the next call tries anew. */
enum az_token_state az_token_check(struct az_token *token);
/* Drops the value after a 401, unless it has been replaced since. `challenge` is the WWW-Authenticate header,
 * or NULL. False if there is no other token to be had. */
bool az_token_refused(struct az_token *token, unsigned generation, const char *challenge);
void az_token_free(struct az_token *token);

/* Between token.c, which keeps the token, and sign_in.c, which fetches it. */

/* Has az_sign_in called after `delay`. */
void az_token_attempt(struct az_token *token, double delay);
/* Makes one attempt, which ends in one of the two calls below. */
void az_sign_in(struct az_token *token);
/* A `lifetime` or `renew_in` that is not positive is unknown. */
void az_token_grant(struct az_token *token, const char *value, double lifetime, double renew_in);
/* The attempt has failed with `error`. A transient failure is retried, after `retry_after` if that is not
 * negative. */
void az_token_deny(struct az_token *token, bool transient, double retry_after);

#endif
