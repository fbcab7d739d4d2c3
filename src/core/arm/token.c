#include "core/arm/internal.h"
#include "core/support/digest.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
  ASSUMED_LIFETIME = 600,
  RENEW_MARGIN = 300,
  RENEW_AGAIN_SECONDS = 30,
  ATTEMPTS = 10,
  ATTEMPTS_UNREACHED = 4,
};

static void on_attempt_due(struct az_timer *timer) { az_sign_in(AZ_OWNER(timer, struct az_token, timer)); }

void az_token_attempt(struct az_token *token, double delay) {
  az_timer_set(&token->client->timers, &token->timer, az_clock_now() + delay, on_attempt_due);
}

enum az_token_state az_token_check(struct az_token *token) {
  if (token->failed) {
    token->failed = false;
    return AZ_TOKEN_FAILED;
  }
  if (token->renewing) return AZ_TOKEN_PENDING;
  if (token->value && az_clock_now() < token->renew_at) return AZ_TOKEN_READY;
  token->renewing = true;
  token->attempts = 0;
  az_token_attempt(token, 0);
  return AZ_TOKEN_PENDING;
}

void az_token_grant(struct az_token *token, const char *value, double lifetime, double renew_in) {
  bool usable = value && *value && az_header_safe(value);
  char *copy = usable && az_client_conceal(token->client, value) ? strdup(value) : NULL;
  if (!copy) {
    az_error_set(&token->error, usable ? AZ_MEMORY : AZ_AUTH,
                 usable ? "out of memory" : "it gave no valid token");
    az_token_deny(token, false, -1);
    return;
  }
  free(token->value);
  free(token->claims);
  token->value = copy;
  token->claims = NULL;
  token->generation++;
  token->renewing = false;
  if (!(lifetime > 0)) lifetime = ASSUMED_LIFETIME;
  double now = az_clock_now(), latest = fmax(lifetime - RENEW_MARGIN, lifetime / 2);
  token->expires_at = now + lifetime;
  /* However short its life, a token has to serve the requests that waited for it. */
  token->renew_at = now + fmax(0.05, renew_in > 0 ? fmin(renew_in, latest) : latest);
}

static void explain(struct az_token *token) {
  struct az_error *err = &token->error, cause = *err;
  enum az_sign_in sign_in = token->client->settings.sign_in;
  AZ_AUTO_BUF text = {0};
  if (cause.kind == AZ_MEMORY || !az_redact(token->client->credentials, cause.message, &text)) {
    az_fail_memory(err);
    return;
  }
  az_error_set(err, AZ_AUTH, "cannot sign in with %s: %s%s %s", az_sign_in_name(sign_in), az_buf_text(&text),
               text.size && text.data[text.size - 1] == '.' ? "" : ".", az_sign_in_advice(sign_in));
  err->status = cause.status;
  memcpy(err->code, cause.code, sizeof err->code);
}

void az_token_deny(struct az_token *token, bool transient, double retry_after) {
  struct az_client *client = token->client;
  double now = az_clock_now();
  int limit = token->generation || token->error.status ? ATTEMPTS : ATTEMPTS_UNREACHED;
  if (token->value && now < token->expires_at && token->error.kind != AZ_MEMORY) {
    /* The old token is still good, which is the point of renewing early. */
    token->renew_at = fmin(token->expires_at, now + RENEW_AGAIN_SECONDS);
    token->renewing = false;
  } else if (transient && az_retry_allowed(client, ++token->attempts, limit)) {
    az_token_attempt(token, retry_after >= 0 ? retry_after : az_retry_delay(client, token->attempts));
  } else {
    explain(token);
    token->renewing = false;
    token->failed = true;
  }
}

/* Continuous access evaluation: Bearer error="insufficient_claims", claims="<base64>". */
static char *demanded_claims(const char *challenge) {
  static const char key[] = "claims=\"";
  const char *start = challenge ? strstr(challenge, key) : NULL;
  if (!start) return NULL;
  start += strlen(key);
  AZ_AUTO_BUF encoded = {0};
  AZ_AUTO_BUF claims = {0};
  az_buf_append(&encoded, start, strcspn(start, "\""));
  az_buf_append(&encoded, "===", -encoded.size % 4);
  return !encoded.failed && az_base64_decode(az_buf_text(&encoded), &claims) ? az_buf_take(&claims) : NULL;
}

bool az_token_refused(struct az_token *token, unsigned generation, const char *challenge) {
  if (token->client->settings.sign_in == AZ_BY_TOKEN) return false;
  if (generation != token->generation || !token->value) return true;
  free(token->value);
  free(token->claims);
  token->value = NULL;
  token->claims = demanded_claims(challenge);
  return true;
}

void az_token_free(struct az_token *token) {
  if (token->transfer) az_transfer_abort(&token->client->transport, token->transfer);
  az_process_free(&token->cli);
  az_buf_free(&token->form);
  free(token->value);
  free(token->claims);
}
