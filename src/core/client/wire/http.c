#include "core/client/wire/http.h"
#include "core/client/wire/sockets.h"
#include "core/os/clock.h"
#include "core/os/roots.h"
#include "core/support/text.h"
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  CONNECT_SECONDS = 30,
  MAX_RETRY_AFTER_SECONDS = 3600,
  MAX_KEPT_BUFFER = 1 << 12,
  LEAST_UPLOAD_BUFFER = 1 << 14,
  MAX_FIELD_BYTES = 1 << 20,
  UPLOAD_BUFFER_BYTES = 1 << 19,
};

void az_headers_add(struct az_headers *headers, const char *format, ...) {
  char *line = NULL;
  va_list arguments;
  va_start(arguments, format);
  int size = vasprintf(&line, format, arguments);
  va_end(arguments);
  struct curl_slist *list = size < 0 ? NULL : curl_slist_append(headers->list, line);
  if (size >= 0) free(line);
  if (list) headers->list = list;
  headers->failed |= !list;
}

bool az_header_safe(const char *text) {
  for (; *text; text++)
    if (((unsigned char)*text < ' ' && *text != '\t') || *text == 0x7f) return false;
  return true;
}

/* A short count aborts the transfer. The limit applies after decompression. */
static size_t on_body(char *bytes, size_t size, size_t count, void *argument) {
  struct az_http *http = argument;
  size *= count;
  http->too_large = size > http->answer_limit - http->body.size;
  if (http->too_large) return 0;
  return az_buf_append(&http->body, bytes, size) ? size : 0;
}

/* The headers are kept here because what curl_easy_header gives lasts only until its next call. */
static size_t on_field(char *line, size_t size, size_t count, void *argument) {
  struct az_http *http = argument;
  size_t kept = size *= count;
  while (kept && strchr(" \t\r\n", line[kept - 1])) kept--;
  if (kept > strlen("HTTP/") && memcmp(line, "HTTP/", strlen("HTTP/")) == 0)
    az_buf_truncate(&http->fields, 0); /* they were those of an interim answer */
  http->too_large = http->fields.size > MAX_FIELD_BYTES;
  if (http->too_large) return 0;

  az_buf_append(&http->fields, line, kept);
  return az_buf_append(&http->fields, "", 1) ? size : 0;
}

#define SET(option, value) (curl_easy_setopt(http->easy, CURLOPT_##option, value) == CURLE_OK)

/* Given a directory as well as a bundle, libcurl parses the bundle anew for each connection, in some 30 ms.
 */
static bool set_authorities(struct az_http *http, const char *ca_file) {
  const char *bundle = NULL;
#if CURL_AT_LEAST_VERSION(7, 87, 0) /* the first to keep what it has parsed */
  curl_easy_getinfo(http->easy, CURLINFO_CAINFO, &bundle);
  if (!ca_file && !bundle) ca_file = az_roots_find();
#endif
  if (ca_file) return SET(CAINFO, ca_file) && SET(CAPATH, NULL) && SET(PROXY_CAINFO, ca_file);
  return !bundle || SET(CAPATH, NULL);
}

static bool set_route(struct az_http *http, const struct az_http_request *request) {
  if (!SET(URL, request->url) || !SET(NOSIGNAL, 1L) || !SET(TCP_KEEPALIVE, 1L)) return false;
  if (!SET(OPENSOCKETFUNCTION, az_socket_open)) return false;
  /* libcurl resends a request when a reused connection turns out to be dead, but never on a new one. */
  if (!SET(FRESH_CONNECT, (long)request->at_most_once)) return false;
  /* Plain HTTP goes to this machine or its identity service: a proxy could read it and not deliver it. */
  if (az_text_starts(request->url, "http://")) return SET(PROXY, "");
  return set_authorities(http, request->ca_file) && SET(SUPPRESS_CONNECT_HEADERS, 1L) &&
         SET(SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2) && SET(PIPEWAIT, (long)!request->is_http1);
}

static bool set_upload(struct az_http *http) {
  return SET(UPLOAD, 1L) && SET(INFILESIZE_LARGE, (curl_off_t)http->upload.range.size) &&
         SET(READFUNCTION, az_upload_read) && SET(READDATA, &http->upload) &&
         SET(SEEKFUNCTION, az_upload_seek) && SET(SEEKDATA, &http->upload) &&
         SET(UPLOAD_BUFFERSIZE, (long)UPLOAD_BUFFER_BYTES);
}

static bool set_message(struct az_http *http, const struct az_http_request *request) {
  const char *method = request->method;
  if (!SET(HTTPHEADER, http->headers) || !SET(USERAGENT, "lua-azure")) return false;
  if (strcmp(method, "GET") == 0) return true;
  if (strcmp(method, "HEAD") == 0) return SET(NOBODY, 1L);
  if (!SET(CUSTOMREQUEST, method)) return false;
  if (request->file) return set_upload(http);
  if (strcmp(method, "DELETE") == 0 && !request->body) return true;
  if (request->body_size < LEAST_UPLOAD_BUFFER && !SET(UPLOAD_BUFFERSIZE, (long)LEAST_UPLOAD_BUFFER))
    return false;
  return SET(POSTFIELDSIZE_LARGE, (curl_off_t)request->body_size) &&
         SET(POSTFIELDS, request->body ? request->body : "");
}

static bool set_answer(struct az_http *http, const struct az_http_request *request) {
  /* The answer to a HEAD announces a size, which may be any, and brings nothing. */
  size_t announced_limit = strcmp(request->method, "HEAD") == 0 ? 0 : request->answer_limit;
  return SET(WRITEFUNCTION, on_body) && SET(WRITEDATA, http) && SET(HEADERFUNCTION, on_field) &&
         SET(HEADERDATA, http) && SET(ERRORBUFFER, http->detail) &&
         SET(ACCEPT_ENCODING, request->verbatim ? NULL : "") &&
         SET(MAXFILESIZE_LARGE, (curl_off_t)announced_limit) && SET(CONNECTTIMEOUT, (long)CONNECT_SECONDS) &&
         SET(PRIVATE, http) && SET(TIMEOUT_MS, (long)fmin(ceil(request->timeout * 1000), 1e9));
}

static void recycle(struct az_buf *buf) {
  if (buf->failed || buf->capacity > MAX_KEPT_BUFFER) az_buf_free(buf);
  az_buf_truncate(buf, 0);
}

void az_http_rest(struct az_http *http) {
  az_upload_close(&http->upload);
  recycle(&http->body);
  recycle(&http->fields);
}

static bool lacked_memory(const struct az_http *http) {
  return http->result == CURLE_OUT_OF_MEMORY || http->body.failed || http->fields.failed;
}

bool az_http_prepare(struct az_http *http, struct az_http_request *request, struct az_error *err) {
  az_headers_add(&request->headers, "Expect:"); /* no round trip before a large body */
  if (http->easy) curl_easy_reset(http->easy);
  if (!http->easy) http->easy = curl_easy_init();
  curl_slist_free_all(http->headers);
  az_http_rest(http);
  *http = (struct az_http){.easy = http->easy,
                           .headers = request->headers.list,
                           .body = http->body,
                           .fields = http->fields,
                           .answer_limit = request->answer_limit};

  if (!http->easy || request->headers.failed) return az_http_finish(http, CURLE_OUT_OF_MEMORY, err);
  if (request->file && !az_upload_open(&http->upload, request->file, err)) return false;

  bool ready = set_route(http, request) && set_message(http, request) && set_answer(http, request);
  return ready ? true : az_http_finish(http, CURLE_OUT_OF_MEMORY, err);
}

bool az_http_finish(struct az_http *http, CURLcode result, struct az_error *err) {
  http->result = result;
  az_upload_close(&http->upload);
  if (result == CURLE_OK) {
    curl_easy_getinfo(http->easy, CURLINFO_RESPONSE_CODE, &http->status);
    return true;
  }

  if (result == CURLE_ABORTED_BY_CALLBACK) return az_upload_fail(&http->upload, err);
  /* libcurl has one code for both. */
  if (result == CURLE_OUT_OF_MEMORY && http->fields.size && !http->body.size)
    return az_fail(err, AZ_MEMORY, "out of memory, or a header of the answer is past the limit of %d KiB",
                   CURL_MAX_HTTP_HEADER >> 10);
  if (lacked_memory(http)) return az_fail_memory(err);
  if (http->fields.size > MAX_FIELD_BYTES)
    return az_fail(err, AZ_LIMIT, "the answer's headers are past the limit of %d MiB", MAX_FIELD_BYTES >> 20);
  if (result == CURLE_FILESIZE_EXCEEDED || http->too_large)
    return az_fail(err, AZ_LIMIT, "the answer is larger than the limit of %zu MiB", http->answer_limit >> 20);
  const char *advice = result == CURLE_PEER_FAILED_VERIFICATION
                           ? " (to trust another certificate authority, set caFile or SSL_CERT_FILE)"
                           : "";
  return az_fail(err, result == CURLE_OPERATION_TIMEDOUT ? AZ_TIMEOUT : AZ_TRANSPORT, "%s%s",
                 *http->detail ? http->detail : curl_easy_strerror(result), advice);
}

void az_http_free(struct az_http *http) {
  az_upload_close(&http->upload);
  curl_easy_cleanup(http->easy);
  curl_slist_free_all(http->headers);
  az_buf_free(&http->body);
  az_buf_free(&http->fields);
  *http = (struct az_http){0};
}

bool az_http_multiplexed(const struct az_http *http) {
  long version = 0;
  curl_easy_getinfo(http->easy, CURLINFO_HTTP_VERSION, &version);
  return version >= CURL_HTTP_VERSION_2_0;
}

bool az_http_unsent(const struct az_http *http) {
  return http->result == CURLE_COULDNT_RESOLVE_PROXY || http->result == CURLE_COULDNT_RESOLVE_HOST ||
         http->result == CURLE_COULDNT_CONNECT || http->result == CURLE_SSL_CONNECT_ERROR;
}

bool az_http_transient(const struct az_http *http) {
  switch (http->result) {
  case CURLE_OK:
    return http->status == 408 || http->status == 429 || http->status == 500 ||
           (http->status >= 502 && http->status <= 504);

  case CURLE_ABORTED_BY_CALLBACK:
  case CURLE_FILESIZE_EXCEEDED:
  case CURLE_PEER_FAILED_VERIFICATION:
  case CURLE_SSL_CACERT_BADFILE:
  case CURLE_UNSUPPORTED_PROTOCOL:
  case CURLE_URL_MALFORMAT: return false;
  default: return !http->too_large && !lacked_memory(http);
  }
}

const char *az_http_header(const struct az_http *http, const char *name) {
  const struct az_buf *fields = &http->fields;
  size_t size = strlen(name);
  for (size_t at = 0; !fields->failed && at < fields->size; at += strlen(fields->data + at) + 1) {
    const char *field = fields->data + at;
    if (!az_text_starts(field, name) || field[size] != ':') continue;
    const char *value = field + size + 1 + strspn(field + size + 1, " \t");
    return *value ? value : NULL;
  }
  return NULL;
}

double az_http_number(const struct az_http *http, const char *name) {
  const char *text = az_http_header(http, name);
  return text && *text >= '0' && *text <= '9' ? (double)strtoull(text, NULL, 10) : -1;
}

bool az_http_content_is(const struct az_http *http, const char *word) {
  const char *type = az_http_header(http, "Content-Type");
  return type && strcasestr(type, word);
}

/* CURLINFO_RETRY_AFTER cannot tell "0" from no header, and the two mean different things to a poll. */
double az_http_retry_after(const struct az_http *http, double wall) {
  double milliseconds = az_http_number(http, "Retry-After-Ms");
  if (milliseconds <= 0) milliseconds = fmax(milliseconds, az_http_number(http, "x-ms-retry-after-ms"));
  double seconds = milliseconds < 0 ? -1 : milliseconds / 1000;
  const char *text = az_http_header(http, "Retry-After");
  if (seconds <= 0 && text && !az_duration_parse(text, &seconds)) {
    time_t date = curl_getdate(text, NULL);
    seconds = date < 0 ? -1 : fmax(0, (double)date - wall);
  }
  return fmin(seconds, MAX_RETRY_AFTER_SECONDS);
}
