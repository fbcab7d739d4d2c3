#include "core/client/op/poller.h"
#include "core/client/op/progress.h"
#include "core/client/wire/url.h"
#include "core/support/text.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  FIRST_POLL_SECONDS = 1,
  MAX_POLL_SECONDS = 30,
  IMMEDIATE_POLLS = 3,
  UNSEEN_CREATE_SECONDS = 600,
  MAX_READS = 30,
};

static const double EAGER_POLL_SECONDS = 0.25;

/* Where a `status` may also be part of a result, only these words mean that the operation is running. */
static const char *const PLAINLY_RUNNING[] = {"InProgress", "Accepted", NULL};

/* One answer, with all that is needed to judge it. */
struct look {
  struct az_poller *poller;
  const struct az_prepared *prepared;
  const struct az_leg *leg;
  const struct az_reply *reply;
  const char *state; /* the body's provisioningState, or NULL */
  struct az_error *err;
};

void az_poller_free(struct az_poller *poller) {
  free(poller->status_url);
  free(poller->location_url);
  free(poller->result_url);
  json_decref(poller->last_status);
  json_decref(poller->own_answer);
}

static void note_word(struct az_poller *poller, const char *word) {
  if (word && az_header_safe(word)) snprintf(poller->word, sizeof poller->word, "%s", word);
}

static double time_spent(const struct az_poller *poller) { return az_now(poller->clock) - poller->since; }

double az_poller_wait(struct az_poller *poller, const char *word, const struct az_reply *reply) {
  note_word(poller, word);
  if (poller->polls == 0) poller->since = az_now(poller->clock);
  poller->polls++;

  double asked = reply->retry_after;
  if (asked > 0 || (asked == 0 && poller->polls <= IMMEDIATE_POLLS)) return asked;

  /* Waits that grow with the time spent keep a long operation's requests few. "At once" must not become a
   * spin either. */
  double usual = fmin(FIRST_POLL_SECONDS + time_spent(poller) / 2, MAX_POLL_SECONDS);
  /* While reads are to spare, they buy time: whatever waits for this operation starts that much sooner. */
  double eager = fmax(EAGER_POLL_SECONDS, time_spent(poller) / 10);
  if (poller->affordable > 0) usual = fmin(usual, fmax(eager, poller->affordable));
  if (poller->interval >= 0) usual = poller->interval;
  return asked == 0 ? fmin(time_spent(poller) / 10, usual) : usual;
}

struct az_next az_poller_follow(const struct az_poller *poller, double delay) {
  const char *url = poller->prepared->url;
  if (poller->follow == AZ_LEG_STATUS) url = poller->status_url;
  if (poller->follow == AZ_LEG_LOCATION) url = poller->location_url;
  return az_next_call(poller->follow, url, delay);
}

static struct az_next poll_again(const struct look *look) {
  return az_poller_follow(look->poller, az_poller_wait(look->poller, NULL, look->reply));
}

/* For when Azure's own account of the operation is not to be had. */
static struct az_next poll_resource_now(const struct look *look) {
  look->poller->follow = AZ_LEG_RESOURCE;
  return az_poller_follow(look->poller, 0);
}

static struct az_next poll_resource_later(const struct look *look) {
  look->poller->follow = AZ_LEG_RESOURCE;
  return poll_again(look);
}

static struct az_next read_resource(const struct look *look) {
  return az_next_call(AZ_LEG_RESULT, look->prepared->url, 0);
}

/* Replaces `*url` by where the link leads, with the API version that some services forget. False if it is
 * not to be followed, which `err` explains; no link at all changes nothing. */
static bool take_link(const struct az_prepared *prepared, const char *link, char **url,
                      struct az_error *err) {
  if (!link) return true;
  AZ_AUTO_TEXT *resolved = az_url_resolve(prepared->url, link, err);
  if (!resolved) return false;

  AZ_AUTO_BUF whole = {0};
  const char *query = strchr(prepared->url, '?');
  az_buf_append(&whole, resolved, strcspn(resolved, "#"));
  if (query && !az_url_has_query(resolved, "api-version"))
    az_buf_printf(&whole, "%c%.*s", strchr(resolved, '?') ? '&' : '?', (int)strcspn(query + 1, "&"),
                  query + 1);
  if (whole.failed) return az_fail_memory(err);

  free(*url);
  *url = az_buf_take(&whole);
  return true;
}

static bool is_own_path(const struct look *look, const char *url) {
  size_t size = strcspn(url, "?");
  return size == strcspn(look->prepared->url, "?") && az_text_same_start(url, look->prepared->url, size);
}

/* Whether we may not read a polling URL, as happens to an identity with rights on the resource alone. At a
 * Location, any other 403 is the outcome of the operation. */
static bool denies_reading(const struct az_reply *reply) {
  if (reply->status != 403 || az_reply_is_providers(reply)) return false;

  AZ_AUTO_BUF code = {0};
  az_reply_code(reply, &code);
  return code.size == 0 || az_text_starts(code.data, "Authorization") || az_text_same(code.data, "Forbidden");
}

/* The write has ended well, and this answer is the resource. */
static struct az_next conclude_write(const struct look *look) {
  bool was_read = look->leg->kind != AZ_LEG_REQUEST && is_own_path(look, look->leg->url);
  return look->prepared->read_back && !was_read ? read_resource(look) : AZ_NEXT(CONCLUDE);
}

/* The first answer, when it gives no URL worth polling. `link_error` says why one was turned down. */
static struct az_next after_unlinked_answer(const struct look *look, const struct az_error *link_error) {
  bool writes = az_prepared_writes(look->prepared);
  bool unfinished = look->reply->status == 202 || link_error->kind;
  if (writes) {
    note_word(look->poller, look->state);
    unfinished |= az_progress_running(look->state) || (look->reply->status == 201 && !look->state);
  }

  if (unfinished && look->prepared->method != AZ_POST) return poll_resource_later(look);
  if (unfinished)
    return az_next_abort(look->err, link_error->kind ? link_error->kind : AZ_OPERATION,
                         "Azure accepted the action, but its outcome cannot be followed: %s",
                         link_error->kind ? link_error->message : "the answer names no URL to poll");

  if (!writes) return AZ_NEXT(CONCLUDE);
  return az_progress_failed(look->state) ? AZ_NEXT(FAILED) : conclude_write(look);
}

/* Sets `err` if a link is turned down. */
static void take_polling_links(const struct look *look, struct az_error *err) {
  struct az_poller *poller = look->poller;
  const struct az_http *http = look->reply->http;
  free(poller->status_url);
  free(poller->location_url);
  poller->status_url = poller->location_url = NULL;

  const char *status = az_http_header(http, "Azure-AsyncOperation");
  if (!status) status = az_http_header(http, "Operation-Location");
  take_link(look->prepared, status, &poller->status_url, err);

  /* Outside a 202, a Location may only be saying where a finished resource is. */
  bool settled = look->state && !az_progress_running(look->state);
  if (look->reply->status != 202 && az_prepared_writes(look->prepared) && settled) return;

  struct az_error refusal;
  if (take_link(look->prepared, az_http_header(http, "Location"), &poller->location_url, &refusal)) return;
  if (!err->kind || refusal.kind == AZ_MEMORY) *err = refusal;
}

static struct az_next after_request(const struct look *look) {
  struct az_poller *poller = look->poller;
  poller->accepted = true;
  poller->promised = look->reply->status == 202;
  poller->since = az_now(poller->clock);
  bool running = az_progress_running(look->state);
  if (running) note_word(poller, look->state);
  json_decref(poller->own_answer);
  poller->own_answer = az_prepared_writes(look->prepared) ? json_incref(look->reply->body) : NULL;

  struct az_error link_error = {0};
  take_polling_links(look, &link_error);
  if (link_error.kind == AZ_MEMORY) return az_next_abort(look->err, AZ_MEMORY, "out of memory");

  poller->follow = poller->status_url     ? AZ_LEG_STATUS
                   : poller->location_url ? AZ_LEG_LOCATION
                                          : AZ_LEG_REQUEST;
  if (poller->follow == AZ_LEG_REQUEST) return after_unlinked_answer(look, &link_error);

  bool plainly_created = poller->follow == AZ_LEG_LOCATION && look->reply->status == 201 &&
                         look->reply->body && !running && is_own_path(look, poller->location_url);
  return plainly_created ? conclude_write(look) : poll_again(look);
}

static struct az_next after_successful_status(const struct look *look) {
  struct az_poller *poller = look->poller;
  if (look->prepared->method == AZ_DELETE) return az_next_succeed(NULL);

  const char *made = look->prepared->read_back ? NULL : az_json_text(look->reply->body, "resourceLocation");
  if (made) {
    if (take_link(look->prepared, made, &poller->result_url, look->err))
      return az_next_call(AZ_LEG_RESULT, poller->result_url, 0);
    if (look->err->kind == AZ_MEMORY) return AZ_NEXT(ABORT);
  }

  if (az_prepared_writes(look->prepared)) return read_resource(look);
  if (!poller->location_url || strcmp(poller->location_url, look->leg->url) == 0) return AZ_NEXT(CONCLUDE);

  if (!poller->last_status) poller->last_status = json_incref(look->reply->body);
  return az_next_call(AZ_LEG_RESULT, poller->location_url, 0);
}

static struct az_next after_status(const struct look *look) {
  const struct az_reply *reply = look->reply;
  const char *word = az_json_text(reply->body, "status");
  if (!word) word = look->state;
  note_word(look->poller, word);
  if (az_progress_failed(word)) return AZ_NEXT(FAILED);

  bool unreadable = reply->status == 403 || reply->status == 404 || reply->status == 405 ||
                    (reply->status == 401 && !az_reply_refuses_token(reply));
  if (unreadable && look->prepared->method != AZ_POST) return poll_resource_now(look);
  if (!az_reply_ok(reply)) return AZ_NEXT(UNSEEN);

  if (az_progress_succeeded(word)) return after_successful_status(look);
  if (word || reply->status == 202) return poll_again(look);
  return az_next_abort(look->err, AZ_OPERATION,
                       "the operation's status has no `status`, so its outcome is unknown");
}

static struct az_next after_successful_location(const struct look *look) {
  const json_t *body = look->reply->body;
  if (look->prepared->method == AZ_DELETE) return az_next_succeed(NULL);
  if (look->prepared->method == AZ_POST) return AZ_NEXT(CONCLUDE);

  bool is_resource = json_object_size(body) > 0 && !az_json_text(body, "status");
  return is_resource ? conclude_write(look) : read_resource(look);
}

static const char *word_at_location(const struct look *look) {
  const json_t *body = look->reply->body;
  const char *status = az_json_text(body, "status");
  if (az_text_among(status, PLAINLY_RUNNING)) return status;

  /* The result of an action may have a `status` of its own. */
  bool about_operation = look->prepared->method != AZ_POST || json_is_object(az_json_member(body, "error"));
  return about_operation && az_progress_failed(status) ? status : look->state;
}

static bool location_tells_nothing(const struct look *look) {
  long status = look->reply->status;
  bool deletes = look->prepared->method == AZ_DELETE,
       own_path = is_own_path(look, look->poller->location_url);
  if (status == 404) return deletes || own_path;
  if (status == 200) return deletes && own_path;
  return status == 405 || denies_reading(look->reply);
}

static struct az_next after_location(const struct look *look) {
  const struct az_reply *reply = look->reply;
  bool has_resource = look->prepared->method != AZ_POST;
  const char *word = word_at_location(look);
  note_word(look->poller, word);

  if (has_resource && location_tells_nothing(look)) return poll_resource_now(look);
  if (az_reply_refuses_token(reply) || denies_reading(reply)) return AZ_NEXT(REFUSED);
  if (!az_reply_ok(reply) || az_progress_failed(word)) return AZ_NEXT(FAILED);
  if (reply->status != 202 && !az_progress_running(word)) return after_successful_location(look);

  const char *link = az_http_header(reply->http, "Location");
  if (take_link(look->prepared, link, &look->poller->location_url, look->err)) return poll_again(look);
  return has_resource && look->err->kind != AZ_MEMORY ? poll_resource_later(look) : AZ_NEXT(ABORT);
}

static struct az_next after_deleted_resource(const struct look *look) {
  const struct az_reply *reply = look->reply;
  note_word(look->poller, look->state ? look->state : "present");

  bool empty = az_reply_ok(reply) && reply->status != 202 && !reply->body;
  if (empty || az_reply_says_absent(reply)) return az_next_succeed(NULL);
  if (!az_reply_ok(reply)) return AZ_NEXT(REFUSED);
  if (az_progress_failed(look->state)) return AZ_NEXT(FAILED);

  if (az_progress_succeeded(look->state)) look->poller->reads++;
  if (look->poller->reads < MAX_READS) return poll_again(look);
  return az_next_abort(look->err, AZ_OPERATION,
                       "the deletion can no longer be followed, and the resource still exists");
}

static struct az_next after_written_resource(const struct look *look) {
  const struct az_reply *reply = look->reply;
  /* What was answered with 202 may stay invisible until it is finished. */
  if (reply->status == 404 && look->poller->promised && time_spent(look->poller) < UNSEEN_CREATE_SECONDS) {
    struct az_next next = poll_again(look);
    next.kind = AZ_NEXT_OUTWAIT;
    return next;
  }
  bool seemed_done = !look->poller->promised && !look->poller->status_url && !*look->poller->word;
  if (reply->status == 405 && seemed_done) return az_next_succeed(look->poller->own_answer);
  if (!az_reply_ok(reply)) return AZ_NEXT(UNSEEN);

  note_word(look->poller, look->state);
  if (az_progress_running(look->state) || reply->status == 202) return poll_again(look);
  return az_progress_failed(look->state) ? AZ_NEXT(FAILED) : AZ_NEXT(CONCLUDE);
}

static struct az_next after_result(const struct look *look) {
  const struct az_reply *reply = look->reply;
  json_t *last_status = look->poller->last_status;
  if (last_status && (reply->status == 404 || reply->status == 405)) return az_next_succeed(last_status);
  if (az_prepared_writes(look->prepared) && reply->status == 405)
    return az_next_succeed(look->poller->own_answer);
  if (az_prepared_writes(look->prepared) && denies_reading(reply) && !is_own_path(look, look->leg->url))
    return read_resource(look);
  if (!az_reply_ok(reply)) return AZ_NEXT(UNSEEN);

  if (reply->status == 202)
    return az_next_call(AZ_LEG_RESULT, look->leg->url, az_poller_wait(look->poller, NULL, reply));
  if (look->prepared->method != AZ_PUT || !az_progress_failed(look->state)) return AZ_NEXT(CONCLUDE);

  note_word(look->poller, look->state);
  return AZ_NEXT(FAILED);
}

struct az_next az_poller_next(struct az_poller *poller, const struct az_leg *leg,
                              const struct az_reply *reply, struct az_error *err) {
  struct look look = {poller, poller->prepared, leg, reply, az_progress_of(reply->body), err};
  switch (leg->kind) {
  case AZ_LEG_REQUEST: return after_request(&look);
  case AZ_LEG_STATUS: return after_status(&look);
  case AZ_LEG_LOCATION: return after_location(&look);
  case AZ_LEG_RESOURCE:
    return look.prepared->method == AZ_DELETE ? after_deleted_resource(&look) : after_written_resource(&look);
  default: return after_result(&look);
  }
}
