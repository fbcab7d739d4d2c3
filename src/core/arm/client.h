/* The ARM client. One thread drives it; requests, retries and polls advance only inside az_clients_step. */
#ifndef AZ_CLIENT_H
#define AZ_CLIENT_H

#include "core/support/redact.h"

struct az_client;
struct az_op;

/* The client's subscription, or NULL if it has none. */
const char *az_client_subscription(const struct az_client *client);
/* The ARM endpoint, without a final slash. */
const char *az_client_endpoint(const struct az_client *client);

/* One turn of the loop for all these clients. Returns as soon as an operation has finished or a signal has
 * arrived, and after `seconds` at the latest. */
void az_clients_step(struct az_client *const clients[], size_t count, double seconds);

/* az_op_start copies or shares what it needs, but for `redactor`, which must outlive the operation. */
struct az_request {
  const char *method;
  const char *id;     /* a path, unescaped; each segment is escaped for the wire */
  const char *action; /* one more segment, or NULL */
  const char *api_version;
  const json_t *query, *headers; /* objects of strings, or NULL */
  const json_t *body;            /* a value whose secrets are revealed on the wire alone, or NULL */
  double timeout;                /* for the whole operation; 0 for the default */
  const json_t *retry_on;        /* further error codes to retry, or NULL */
  const char *turn;              /* writes with equal keys run one at a time; may be NULL */
  const char *location_source;   /* an id whose `location` is read first and put in the body, or NULL */
  bool all_pages;                /* GET: follow `nextLink`, and give one array of every page's items */
  bool read_back;   /* PUT: the result is always a GET made after the write has ended, retried while 404 */
  bool await_state; /* GET: repeat until `provisioningState` is no longer a running state; a failed one is
                     * a result like any other */
  const struct az_redactor *redactor; /* secrets to keep out of errors and logs, besides the body's own */
  /* Called once, from az_clients_step and outside libcurl. It may free the operation and start others. */
  void (*on_done)(struct az_op *op, void *context);
  void *context;
};

struct az_op *az_op_start(struct az_client *client, const struct az_request *request, struct az_error *err);
/* Also abandons an operation that is still running; `on_done` is then never called. */
void az_op_free(struct az_op *op);

bool az_op_done(const struct az_op *op);
/* NULL after success. Only ARM's own 404 is AZ_HTTP with that status; a proxy's page is AZ_TRANSPORT. */
const struct az_error *az_op_error(const struct az_op *op);
/* Azure's whole error, redacted, or NULL. Borrowed. */
json_t *az_op_error_details(const struct az_op *op);
/* The final body, or NULL if there was none. Borrowed. */
json_t *az_op_result(const struct az_op *op);
/* The ETag of the final answer, from its header or its body, or NULL. */
const char *az_op_etag(const struct az_op *op);

#endif
