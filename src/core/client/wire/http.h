/* One HTTP exchange over a libcurl handle, which is kept for the next. Every request of ours is set up here,
 * so every one verifies TLS, follows no redirect and has limits on time and size. */
#ifndef AZ_HTTP_H
#define AZ_HTTP_H

#include "core/client/wire/upload.h"
#include <curl/curl.h>

/* Start from {0}. */
struct az_headers {
  struct curl_slist *list;
  bool failed; /* out of memory; az_http_prepare reports it */
};
/* Adds a "Name: value" line. */
void az_headers_add(struct az_headers *headers, const char *format, ...) AZ_PRINTF(2);
/* Whether the text is free of the control characters that would end a header line. */
bool az_header_safe(const char *text);

struct az_http_request {
  const char *method, *url;
  const char *body; /* not copied: it must outlive the exchange. May be NULL */
  size_t body_size;
  const struct az_file_range *file; /* the body, in place of those two. May be NULL */
  struct az_headers headers;        /* az_http_prepare takes them over, also when it fails */
  const char *ca_file;              /* NULL for the system's authorities */
  double timeout;
  size_t answer_limit;
  bool at_most_once; /* never let libcurl send it a second time by itself */
  bool is_http1;     /* its server has been seen not to multiplex, so it waits for no other connection */
  bool verbatim;     /* leave the answer's Content-Encoding undone */
};

/* Start from {0}. */
struct az_http {
  CURL *easy;
  struct curl_slist *headers;
  struct az_upload upload;
  struct az_buf body;
  struct az_buf fields; /* of the answer: "name:value", each ended by a NUL */
  size_t answer_limit;
  CURLcode result;
  long status;
  bool too_large;
  char detail[CURL_ERROR_SIZE];
};

bool az_http_prepare(struct az_http *http, struct az_http_request *request, struct az_error *err);
/* Takes libcurl's verdict. True if a whole answer came, whatever its status. */
bool az_http_finish(struct az_http *http, CURLcode result, struct az_error *err);
/* Lets go of the file and the answer, once the exchange has been read or given up. It may be prepared again.
 */
void az_http_rest(struct az_http *http);
void az_http_free(struct az_http *http);

bool az_http_multiplexed(const struct az_http *http);
/* After a failure: whether no connection was made, so that the server cannot have seen the request. */
bool az_http_unsent(const struct az_http *http);
/* Whether trying again could turn out differently, be it after a failure or a status such as 503. */
bool az_http_transient(const struct az_http *http);

/* A header of the answer, or NULL if it is absent or empty. Valid until the next exchange. */
const char *az_http_header(const struct az_http *http, const char *name);
/* A header that holds a whole number, or -1. */
double az_http_number(const struct az_http *http, const char *name);
/* Whether the answer's Content-Type holds that word. */
bool az_http_content_is(const struct az_http *http, const char *word);
/* The seconds that the server asks us to wait, or -1 if it does not say. `wall` is the present. */
double az_http_retry_after(const struct az_http *http, double wall);

#endif
