/* The answers to plain reads: a resource, the pages of a list, and the location that a body borrows. */
#include "core/arm/internal.h"
#include "core/arm/url.h"
#include "core/model/id.h"
#include "core/support/limits.h"
#include <stdlib.h>
#include <string.h>

/* The next call goes to `url`, which the operation takes over; if it is NULL, `err` says why. */
static void call_other(struct az_op *op, enum az_phase phase, char *url, const struct az_error *err) {
  free(op->other_url);
  op->other_url = url;
  if (url)
    az_call(op, phase, url, 0);
  else
    az_op_abort(op, err->kind, "%s", err->message);
}

/* A parent's API versions are its children's. */
static char *location_source_url(const struct az_op *op, struct az_error *err) {
  AZ_AUTO_BUF url = {0};
  az_buf_puts(&url, az_client_endpoint(op->client));
  if (!az_url_add_path(&url, op->location_source, err)) return NULL;
  const char *query = strchr(op->url, '?');
  if (az_id_is_group(op->location_source) || !query)
    az_url_add_query(&url, "api-version", AZ_RESOURCES_VERSION);
  else
    az_buf_append(&url, query, strcspn(query, "&"));
  az_fail_memory(err);
  return az_buf_take(&url);
}

void az_op_read_location(struct az_op *op) {
  struct az_error err;
  call_other(op, AZ_LOCATING, location_source_url(op, &err), &err);
}

void az_op_on_location(struct az_op *op, const struct az_reply *reply) {
  char *source = op->location_source;
  json_t *location = az_json_member(reply->body, "location");
  size_t group = az_id_group_size(source);
  struct az_error err;
  if (az_reply_ok(reply) && json_is_string(location)) {
    if (az_op_locate(op, location, &err))
      az_call(op, AZ_REQUESTING, op->url, 0);
    else
      az_op_abort(op, err.kind, "%s", err.message);
  } else if ((az_reply_ok(reply) || reply->status == 400) && group && source[group]) {
    /* It has no location, or is of a provider that lacks our API version: ask what contains it. */
    source[az_id_container_size(source, strlen(source))] = '\0';
    az_op_read_location(op);
  } else if (az_reply_ok(reply)) {
    az_op_abort(op, AZ_VALIDATION, "no location was given, and %s has none to lend", source);
  } else {
    az_op_note_reply(op, az_reply_kind(reply), reply);
    az_op_note_more(op, " (while reading the location of its container)");
    az_op_fail(op);
  }
}

static void on_page(struct az_op *op, const struct az_reply *reply) {
  json_t *items = json_is_array(reply->body) ? reply->body : az_json_member(reply->body, "value");
  const char *link = az_json_text(reply->body, "nextLink");
  struct az_error err;
  if (!op->result) op->result = json_array();
  if (!json_is_array(items) && !json_is_null(items) && !link) {
    az_op_abort(op, AZ_TRANSPORT, "the answer is not a list: it has no `value`");
  } else if (!op->result || (json_is_array(items) && json_array_extend(op->result, items) != 0)) {
    az_op_abort(op, AZ_MEMORY, "out of memory");
  } else if (!link || !*link) {
    az_op_succeed(op, op->result);
  } else if (++op->pages == AZ_MAX_PAGES || strcmp(link, op->call.url) == 0) {
    az_op_abort(op, AZ_LIMIT, "the list has more than %d pages, or a page that links to itself",
                AZ_MAX_PAGES);
  } else {
    call_other(op, AZ_REQUESTING, az_url_resolve(op->url, link, &err), &err);
  }
}

void az_op_on_read(struct az_op *op, const struct az_reply *reply) {
  if (op->all_pages) {
    on_page(op, reply);
  } else if (op->await_state && az_op_provisioning(op, reply->body)) {
    if (op->polls == 0) op->accepted_at = az_clock_now();
    az_call(op, AZ_REQUESTING, op->url, az_op_poll_delay(op, reply));
  } else {
    az_op_conclude(op, reply);
  }
}
