/* No library's decoder serves here: the text is prose with escaped parts, and each byte's origin matters. */
#include "core/support/spelling.h"
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#define HEX_DIGITS "0123456789abcdefABCDEF"

struct escape {
  size_t size; /* 0 if there is none */
  int32_t character;
  bool is_byte;
};

/* The number that `count` hexadecimal digits spell, or -1. */
static int32_t hex_at(const char *text, size_t count) {
  char digits[5] = "";
  memccpy(digits, text, '\0', count);
  return strspn(digits, HEX_DIGITS) == count ? (int32_t)strtol(digits, NULL, 16) : -1;
}

static struct escape percent_at(const char *text) {
  int32_t byte = *text == '%' ? hex_at(text + 1, 2) : -1;
  return (struct escape){byte > 0 ? 3 : 0, byte, true};
}

static struct escape backslash_at(const char *text) {
  static const char LETTERS[] = "\"'\\/bfnrt", MEANINGS[] = "\"'\\/\b\f\n\r\t";
  if (*text != '\\' || !text[1]) return (struct escape){0};
  const char *letter = strchr(LETTERS, text[1]);
  if (letter) return (struct escape){2, MEANINGS[letter - LETTERS], false};

  int32_t high = text[1] == 'u' ? hex_at(text + 2, 4) : -1;
  if (high <= 0) return (struct escape){0};
  int32_t low = strncmp(text + 6, "\\u", 2) == 0 ? hex_at(text + 8, 4) : -1;
  if (high >> 10 != 0x36 || low >> 10 != 0x37) return (struct escape){6, high, false};
  return (struct escape){12, 0x10000 + ((high & 0x3FF) << 10) + (low & 0x3FF), false};
}

static struct escape entity_at(const char *text) {
  static const char *const NAMES[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&apos;"};
  if (*text != '&') return (struct escape){0};
  for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++)
    if (strncmp(text, NAMES[i], strlen(NAMES[i])) == 0)
      return (struct escape){strlen(NAMES[i]), "&<>\"'"[i], false};
  if (text[1] != '#') return (struct escape){0};

  bool hexadecimal = text[2] == 'x';
  char *end;
  long character = strtol(text + 2 + hexadecimal, &end, hexadecimal ? 16 : 10);
  bool whole = *end == ';' && character > 0 && character <= 0x10FFFF;
  return (struct escape){whole ? (size_t)(end + 1 - text) : 0, (int32_t)character, false};
}

static struct escape escape_at(const char *text, enum az_escaping escaping) {
  switch (escaping) {
  case AZ_FORM: return *text == '+' ? (struct escape){1, ' ', false} : percent_at(text);
  case AZ_PERCENT: return percent_at(text);
  case AZ_BACKSLASH: return backslash_at(text);
  default: return entity_at(text);
  }
}

/* What an escape may start with. The first is what tells that escaping from the others. */
static const char *const SIGNS[] = {
    [AZ_PERCENT] = "%", [AZ_FORM] = "+%", [AZ_BACKSLASH] = "\\", [AZ_ENTITY] = "&"};

bool az_is_escaped(const char *text, enum az_escaping escaping) {
  for (const char *sign = strchr(text, *SIGNS[escaping]); sign; sign = strchr(sign + 1, *SIGNS[escaping]))
    if (escape_at(sign, escaping).size) return true;
  return false;
}

bool az_unescape(const char *text, enum az_escaping escaping, struct az_unescaped *out) {
  size_t size = strlen(text);
  out->origins = calloc(size + 1, sizeof *out->origins); /* no escape is shorter than its meaning */
  if (!out->origins) return false;

  for (size_t at = 0; at < size;) {
    size_t plain = strcspn(text + at, SIGNS[escaping]);
    for (size_t i = 0; i < plain; i++) out->origins[out->text.size + i] = at + i;
    if (!az_buf_append(&out->text, text + at, plain)) return false;
    if ((at += plain) == size) break;

    struct escape escape = escape_at(text + at, escaping);
    if (!escape.size) escape = (struct escape){1, (unsigned char)text[at], true};
    utf8proc_uint8_t bytes[4] = {(utf8proc_uint8_t)escape.character};
    size_t count = escape.is_byte ? 1 : (size_t)utf8proc_encode_char(escape.character, bytes);
    for (size_t i = 0; i < count; i++) out->origins[out->text.size + i] = at;
    if (!az_buf_append(&out->text, bytes, count)) return false;
    at += escape.size;
  }
  out->origins[out->text.size] = size;
  return true;
}

void az_unescaped_free(struct az_unescaped *unescaped) {
  az_buf_free(&unescaped->text);
  free(unescaped->origins);
}
