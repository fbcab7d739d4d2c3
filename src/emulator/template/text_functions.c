/* Template functions on strings. A loop that builds one stops just past the size limit, which then refuses
 * it. */
#include "emulator/template/template.h"

#include "emulator/gate.h"
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n\f\v"

static bool has_room(const struct az_buf *text) { return text->size <= EMU_MAX_VALUE_BYTES && !text->failed; }

static json_t *string_of(const struct az_buf *text) {
  return text->failed ? NULL : json_stringn(az_buf_text(text), text->size);
}

static void append_value(struct az_buf *out, const json_t *value) {
  struct az_error err;
  if (json_is_string(value))
    az_buf_append(out, json_string_value(value), json_string_length(value));
  else if (json_is_boolean(value))
    az_buf_puts(out, json_is_true(value) ? "True" : "False");
  else if (!json_is_null(value) && !az_json_encode(value, 0, out, &err))
    out->failed = true;
}

static void append_joined(struct az_buf *out, const json_t *values, const char *separator) {
  AZ_EACH_ITEM (values, value) {
    if (!has_room(out)) return;
    az_buf_puts(out, value_index ? separator : "");
    append_value(out, value);
  }
}

static json_t *joined(const json_t *values, const char *separator) {
  AZ_AUTO_BUF text = {0};
  append_joined(&text, values, separator);
  return string_of(&text);
}

static json_t *call_string(const struct emu_invocation *in) { return joined(in->arguments, ""); }

static json_t *call_join(const struct emu_invocation *in) {
  return joined(emu_argument(in, 0), emu_text_argument(in, 1));
}

static json_t *call_concat(const struct emu_invocation *in) {
  bool of_arrays = json_is_array(emu_argument(in, 0));
  json_auto_t *items = json_array();
  AZ_EACH_ITEM (in->arguments, argument) {
    if (json_is_object(argument) || json_is_array(argument) != of_arrays) return emu_refuse_arguments(in);
    if (of_arrays && json_array_extend(items, argument)) return NULL;
  }
  return of_arrays ? json_incref(items) : call_string(in);
}

static json_t *call_format(const struct emu_invocation *in) {
  AZ_AUTO_BUF text = {0};
  for (const char *at = emu_text_argument(in, 0); *at && has_room(&text); at++) {
    bool is_brace = *at == '{' || *at == '}';
    if (!is_brace || at[1] == *at) {
      az_buf_append(&text, at, 1);
      at += is_brace;
      continue;
    }
    size_t digits = strspn(at + 1, "0123456789");
    bool plain = *at == '{' && digits > 0 && digits < 6 && at[digits + 1] == '}';
    const json_t *value = plain ? emu_argument(in, strtoul(at + 1, NULL, 10) + 1) : NULL;
    if (!value)
      return emu_invalid_null(
          in->err,
          "The template function 'format' takes only {0}, {1} and so on, with an argument for each.");
    append_value(&text, value);
    at += digits + 1;
  }
  return string_of(&text);
}

static json_t *call_json(const struct emu_invocation *in) {
  json_t *value = az_json_decode(emu_text_argument(in, 0), json_string_length(emu_argument(in, 0)), in->err);
  return value || in->err->kind == AZ_MEMORY ? value : emu_refuse_arguments(in);
}

static json_t *call_int(const struct emu_invocation *in) {
  json_auto_t *value = emu_text_argument(in, 0) ? call_json(in) : json_incref(emu_argument(in, 0));
  return !value || json_is_integer(value) ? json_incref(value) : emu_refuse_arguments(in);
}

static json_t *call_case(const struct emu_invocation *in) {
  AZ_AUTO_TEXT *text = az_text_lower(emu_text_argument(in, 0));
  for (char *c = emu_calls(in, "toUpper") ? text : NULL; c && *c; c++)
    if (*c >= 'a' && *c <= 'z') *c = (char)(*c - 'a' + 'A');
  return json_string(text);
}

static json_t *call_trim(const struct emu_invocation *in) {
  const char *text = emu_text_argument(in, 0);
  text += strspn(text, BLANKS);
  size_t size = strlen(text);
  while (size && strchr(BLANKS, text[size - 1])) size--;
  return json_stringn(text, size);
}

static json_t *call_substring(const struct emu_invocation *in) {
  json_int_t length = (json_int_t)emu_length(emu_argument(in, 0)),
             start = json_integer_value(emu_argument(in, 1));
  if (start < 0 || start > length) return emu_refuse_arguments(in);
  json_int_t count = emu_argument(in, 2) ? json_integer_value(emu_argument(in, 2)) : length - start;
  return count < 0 || count > length - start ? emu_refuse_arguments(in)
                                             : emu_slice(emu_argument(in, 0), start, count);
}

static json_t *call_replace(const struct emu_invocation *in) {
  const char *rest = emu_text_argument(in, 0), *old = emu_text_argument(in, 1);
  size_t old_size = strlen(old);
  AZ_AUTO_BUF text = {0};
  if (!old_size) return emu_refuse_arguments(in);
  for (const char *found; has_room(&text) && (found = strstr(rest, old)); rest = found + old_size) {
    az_buf_append(&text, rest, (size_t)(found - rest));
    az_buf_puts(&text, emu_text_argument(in, 2));
  }
  az_buf_puts(&text, rest);
  return string_of(&text);
}

/* The size of the first of the delimiters that `text` starts with, or 0. */
static size_t delimiter_at(const char *text, const json_t *delimiters) {
  AZ_EACH_ITEM (delimiters, delimiter) {
    size_t size = json_string_length(delimiter);
    if (size && !strncmp(text, json_string_value(delimiter), size)) return json_string_length(delimiter);
  }
  return 0;
}

static json_t *call_split(const struct emu_invocation *in) {
  json_t *given = emu_argument(in, 1);
  json_auto_t *delimiters = json_is_array(given) ? json_incref(given) : json_pack("[O]", given);
  json_auto_t *parts = json_array();
  const char *part = emu_text_argument(in, 0);
  AZ_EACH_ITEM (delimiters, delimiter) {
    if (!json_is_string(delimiter) || strlen(json_string_value(delimiter)) != json_string_length(delimiter))
      return emu_refuse_arguments(in);
    if (!emu_spend(in->frame->run->effort,
                   json_string_length(emu_argument(in, 0)) * (1 + json_string_length(delimiter)), in->err))
      return NULL;
  }
  for (const char *at = part; delimiters;) {
    size_t size = delimiter_at(at, delimiters);
    if ((size || !*at) && json_array_append_new(parts, json_stringn(part, (size_t)(at - part)))) return NULL;
    if (!*at) return json_incref(parts);
    at += size ? size : 1;
    if (size) part = at;
  }
  return NULL;
}

static json_t *call_affix(const struct emu_invocation *in) {
  const char *text = emu_text_argument(in, 0), *part = emu_text_argument(in, 1);
  return json_boolean(emu_calls(in, "startsWith") ? az_text_starts(text, part) : emu_ends(text, part));
}

static json_t *call_index_of(const struct emu_invocation *in) {
  const char *text = emu_text_argument(in, 0), *part = emu_text_argument(in, 1), *found = NULL;
  if (!emu_spend(in->frame->run->effort, strlen(text) * strlen(part), in->err)) return NULL;
  bool wants_last = emu_calls(in, "lastIndexOf");
  for (const char *at = text; *at && (!found || wants_last); at++)
    if (az_text_starts(at, part)) found = at;
  if (!found) return json_integer(*part ? -1 : 0);
  json_auto_t *before = json_stringn_nocheck(text, (size_t)(found - text));
  return before ? json_integer((json_int_t)emu_length(before)) : NULL;
}

static json_t *call_pad_left(const struct emu_invocation *in) {
  AZ_AUTO_BUF text = {0};
  append_value(&text, emu_argument(in, 0));
  json_auto_t *value = string_of(&text);
  if (!value) return NULL;
  if (emu_argument(in, 2) && emu_length(emu_argument(in, 2)) != 1) return emu_refuse_arguments(in);
  az_buf_truncate(&text, 0);
  for (json_int_t i = (json_int_t)emu_length(value);
       i < json_integer_value(emu_argument(in, 1)) && has_room(&text); i++)
    az_buf_puts(&text, emu_argument(in, 2) ? emu_text_argument(in, 2) : " ");
  append_value(&text, value);
  return string_of(&text);
}

static json_t *call_base64(const struct emu_invocation *in) {
  const char *given = emu_text_argument(in, 0);
  AZ_AUTO_BUF text = {0};
  return az_base64_encode(given, strlen(given), &text) ? string_of(&text) : NULL;
}

static json_t *call_from_base64(const struct emu_invocation *in) {
  AZ_AUTO_BUF text = {0};
  if (!az_base64_decode(emu_text_argument(in, 0), &text))
    return text.failed ? NULL : emu_refuse_arguments(in);
  return az_json_lenient_string(az_buf_text(&text), text.size);
}

static json_t *call_uri(const struct emu_invocation *in) {
  const char *base = emu_text_argument(in, 0), *relative = emu_text_argument(in, 1),
             *host = strstr(base, "://");
  if (!host) return emu_refuse_arguments(in);
  const char *slash = strrchr(host + strlen("://"), '/');
  return json_sprintf("%.*s/%s", (int)(slash ? (size_t)(slash - base) : strlen(base)), base,
                      relative + (*relative == '/'));
}

static json_t *call_uri_component(const struct emu_invocation *in) {
  AZ_AUTO_BUF text = {0};
  emu_escape(&text, emu_text_argument(in, 0), false);
  return string_of(&text);
}

static json_t *call_from_uri_component(const struct emu_invocation *in) {
  return emu_unescape(emu_text_argument(in, 0), json_string_length(emu_argument(in, 0)), true, in->err);
}

/* A version 5 GUID (RFC 4122) of the arguments joined by dashes, in ARM's own namespace. */
static json_t *call_guid(const struct emu_invocation *in) {
  static const unsigned char NAMESPACE[] = {0x11, 0xfb, 0x06, 0xfb, 0x71, 0x2d, 0x4d, 0xdd,
                                            0x98, 0xc7, 0xe7, 0x1b, 0xbd, 0x58, 0x88, 0x30};
  enum { VERSION_DIGIT = 14 };
  AZ_AUTO_BUF name = {0};
  unsigned char digest[EVP_MAX_MD_SIZE];
  char guid[AZ_GUID_SIZE];
  az_buf_append(&name, NAMESPACE, sizeof NAMESPACE);
  append_joined(&name, in->arguments, "-");
  if (name.failed || !EVP_Digest(name.data, name.size, digest, NULL, EVP_sha1(), NULL)) return NULL;
  az_guid_from(digest, guid);
  guid[VERSION_DIGIT] = '5';
  return json_string(guid);
}

/* It has the form of Azure's value, but comes from another hash. */
static json_t *call_unique_string(const struct emu_invocation *in) {
  AZ_AUTO_BUF name = {0};
  unsigned char digest[AZ_SHA256_SIZE];
  char text[13];
  append_joined(&name, in->arguments, "-");
  if (name.failed || !az_sha256(az_buf_text(&name), name.size, digest)) return NULL;
  for (size_t i = 0; i < sizeof text; i++) text[i] = "abcdefghijklmnopqrstuvwxyz234567"[digest[i] % 32];
  return json_stringn(text, sizeof text);
}

const struct emu_function EMU_TEXT_FUNCTIONS[] = {
    {"base64", "s", call_base64},
    {"base64ToString", "s", call_from_base64},
    {"concat", ".*", call_concat},
    {"endsWith", "ss", call_affix},
    {"format", "s|.*", call_format},
    {"guid", "s*", call_guid},
    {"indexOf", "ss", call_index_of},
    {"int", ".", call_int},
    {"join", "as", call_join},
    {"json", "s", call_json},
    {"lastIndexOf", "ss", call_index_of},
    {"padLeft", ".i|s", call_pad_left},
    {"replace", "sss", call_replace},
    {"split", "s.", call_split},
    {"startsWith", "ss", call_affix},
    {"string", ".", call_string},
    {"substring", "si|i", call_substring},
    {"toLower", "s", call_case},
    {"toUpper", "s", call_case},
    {"trim", "s", call_trim},
    {"uniqueString", "s*", call_unique_string},
    {"uri", "ss", call_uri},
    {"uriComponent", "s", call_uri_component},
    {"uriComponentToString", "s", call_from_uri_component},
    {0},
};
