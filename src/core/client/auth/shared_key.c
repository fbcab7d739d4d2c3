#include "core/client/auth/shared_key.h"
#include "core/os/clock.h"
#include "core/support/digest.h"
#include "core/support/text.h"
#include "core/support/vector.h"
#include <stdlib.h>
#include <string.h>

bool az_shared_key_read(struct az_shared_key *key, const char *account, size_t size, const char *text,
                        struct az_error *err) {
  AZ_AUTO_BUF bytes = {0};
  if (!az_base64_decode(text, &bytes) || bytes.size == 0 || bytes.size > AZ_MAX_KEY_BYTES)
    return bytes.failed ? az_fail_memory(err)
                        : az_fail(err, AZ_AUTH, "the storage account's key is not base64");
  if (size > AZ_MAX_ACCOUNT_NAME) return az_fail(err, AZ_USAGE, "the storage account's name is too long");

  *key = (struct az_shared_key){.size = bytes.size};
  memcpy(key->account, account, size);
  memcpy(key->bytes, bytes.data, bytes.size);
  return true;
}

bool az_shared_key_digest(const struct az_shared_key *key, const struct az_buf *text, struct az_buf *out) {
  unsigned char digest[AZ_SHA256_SIZE];
  return !text->failed && az_hmac_sha256(key->bytes, key->size, text->data, text->size, digest) &&
         az_base64_encode(digest, sizeof digest, out);
}

static size_t name_size(const char *line) { return strcspn(line, ":;="); }

static const char *value_in(const char *line) {
  const char *value = line + name_size(line) + 1;
  return value + strspn(value, " ");
}

static const char *header_value(const struct az_headers *headers, const char *name) {
  for (const struct curl_slist *line = headers->list; line; line = line->next)
    if (name_size(line->data) == strlen(name) && az_text_starts(line->data, name))
      return value_in(line->data);
  return "";
}

static int compare_lines(const void *a, const void *b) {
  const char *first = *(const char *const *)a, *second = *(const char *const *)b;
  size_t first_size = name_size(first), second_size = name_size(second);
  int order = strncmp(first, second, first_size < second_size ? first_size : second_size);
  return order ? order : (first_size > second_size) - (first_size < second_size);
}

static void add_service_headers(const struct az_headers *headers, struct az_buf *text) {
  AZ_AUTO_VECTOR lines = {0};
  struct az_error ignored;
  for (const struct curl_slist *line = headers->list; line; line = line->next)
    if (az_text_starts(line->data, "x-ms-")) text->failed |= !az_vector_add(&lines, line->data, &ignored);

  if (lines.count) qsort((void *)lines.items, lines.count, sizeof *lines.items, compare_lines);
  AZ_EACH (lines, const char, line)
    az_buf_printf(text, "%.*s:%s\n", (int)name_size(line), line, value_in(line));
}

/* The parameters are signed in the order of their names, with their values unescaped. */
static void add_query(const char *query, struct az_buf *text) {
  AZ_AUTO_TEXT *copy = strdup(query);
  AZ_AUTO_VECTOR pairs = {0};
  struct az_error ignored;
  text->failed |= !copy;
  for (char *rest = copy; rest;) text->failed |= !az_vector_add(&pairs, strsep(&rest, "&"), &ignored);

  if (pairs.count) qsort((void *)pairs.items, pairs.count, sizeof *pairs.items, compare_lines);
  AZ_EACH (pairs, const char, pair) {
    const char *equals = strchr(pair, '=');
    char *value = curl_easy_unescape(NULL, equals ? equals + 1 : "", 0, NULL);
    if (value) az_buf_printf(text, "\n%.*s:%s", (int)name_size(pair), pair, value);
    text->failed |= !value;
    curl_free(value);
  }
}

static void add_resource(const char *account, const char *url, struct az_buf *text) {
  const char *path = strchr(strstr(url, "//") + 2, '/'), *query = strchr(path, '?');
  az_buf_printf(text, "/%s%.*s", account, (int)strcspn(path, "?"), path);
  if (query) add_query(query + 1, text);
}

void az_shared_key_sign(const struct az_shared_key *key, struct az_http_request *request) {
  struct az_headers *headers = &request->headers;
  char date[AZ_HTTP_DATE_SIZE];
  az_clock_http_date(date);
  az_headers_add(headers, "x-ms-date: %s", date);

  /* The empty lines stand for standard headers that are never sent. "%.0zu" writes nothing for 0. */
  AZ_AUTO_BUF text = {0};
  az_buf_printf(&text, "%s\n\n\n%.0zu\n%s\n%s\n\n\n%s\n%s\n\n\n", request->method, request->body_size,
                header_value(headers, "Content-MD5"), header_value(headers, "Content-Type"),
                header_value(headers, "If-Match"), header_value(headers, "If-None-Match"));
  add_service_headers(headers, &text);
  add_resource(key->account, request->url, &text);

  AZ_AUTO_BUF signature = {0};
  if (az_shared_key_digest(key, &text, &signature))
    az_headers_add(headers, "Authorization: SharedKey %s:%s", key->account, signature.data);
  else
    headers->failed = true;
}
