#include "core/support/text.h"
#include <openssl/asn1.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

char *az_text_format(const char *format, ...) {
  char *text;
  va_list arguments;
  va_start(arguments, format);
  int size = vasprintf(&text, format, arguments);
  va_end(arguments);
  return size < 0 ? NULL : text;
}

bool az_text_set(char **field, struct az_error *err, const char *format, ...) {
  char *text;
  va_list arguments;
  va_start(arguments, format);
  int size = vasprintf(&text, format, arguments);
  va_end(arguments);
  if (size < 0) return az_fail_memory(err);

  free(*field);
  *field = text;
  return true;
}

enum { LONGEST_CHARACTER = 4 };

/* Gives the size of the character. The few whose other case has another size are left as they are. */
static size_t fold_character(const char *text, size_t size, char out[LONGEST_CHARACTER]) {
  utf8proc_int32_t character;
  utf8proc_ssize_t used =
      utf8proc_iterate((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)size, &character);
  if (used < 1) {
    *out = *text;
    return 1;
  }

  character = utf8proc_tolower(utf8proc_toupper(character));
  if (utf8proc_encode_char(character, (utf8proc_uint8_t *)out) != used) memcpy(out, text, (size_t)used);
  return (size_t)used;
}

static bool is_ascii(char c) { return (unsigned char)c < 0x80; }

/* Ids are folded at every lookup, so ASCII goes eight bytes at a time. Gives how many were done. */
static size_t fold_ascii_words(const char *text, size_t size, char *out) {
  const uint64_t each = 0x0101010101010101U, high_bits = 0x80 * each;
  size_t at = 0;
  for (uint64_t word; at + sizeof word <= size; at += sizeof word) {
    memcpy(&word, text + at, sizeof word);
    if (word & high_bits) break;

    uint64_t from_a = word + (0x80 - 'A') * each, past_z = word + (0x80 - 'Z' - 1) * each;
    word |= (from_a & ~past_z & high_bits) >> 2; /* a capital's high bit becomes the 0x20 that it lacks */
    memcpy(out + at, &word, sizeof word);
  }
  return at;
}

void az_text_fold(const char *text, size_t size, char *out) {
  for (size_t at = fold_ascii_words(text, size, out); at < size;) {
    if (is_ascii(text[at])) {
      out[at] = az_char_lower(text[at]);
      at++;
      continue;
    }
    char folded[LONGEST_CHARACTER];
    size_t used = fold_character(text + at, size - at, folded);
    memcpy(out + at, folded, used);
    at += used;
  }
}

char *az_text_lower(const char *text) {
  char *lower = strdup(text);
  if (lower) az_text_fold(lower, strlen(lower), lower);
  return lower;
}

/* The size of the character that both start with, or 0. */
static size_t common_character(const char *a, const char *b) {
  char first[LONGEST_CHARACTER], second[LONGEST_CHARACTER];
  size_t size = fold_character(a, strnlen(a, LONGEST_CHARACTER), first);
  if (fold_character(b, strnlen(b, LONGEST_CHARACTER), second) != size) return 0;
  return memcmp(first, second, size) == 0 ? size : 0;
}

static size_t common_prefix(const char *a, const char *b) {
  size_t size = 0;
  for (;;) {
    while (a[size] == b[size] && a[size] && is_ascii(a[size])) size++;
    if (!a[size]) return size;

    size_t used = is_ascii(a[size]) ? az_char_lower(a[size]) == az_char_lower(b[size])
                                    : common_character(a + size, b + size);
    if (!used) return size;
    size += used;
  }
}

bool az_text_same(const char *a, const char *b) {
  if (!a || !b || az_text_differ_at_once(a, b)) return false;
  if (strcmp(a, b) == 0) return true;

  size_t size = common_prefix(a, b);
  return !a[size] && !b[size];
}

bool az_text_starts(const char *text, const char *prefix) {
  if (!text || !prefix) return false;
  if (*prefix && az_text_differ_at_once(prefix, text)) return false;
  return strncmp(text, prefix, strlen(prefix)) == 0 || !prefix[common_prefix(prefix, text)];
}

bool az_text_same_start(const char *a, const char *b, size_t size) {
  if (size && az_text_differ_at_once(a, b)) return false;
  return (strncmp(a, b, size) == 0 && strnlen(a, size) == size) || common_prefix(a, b) >= size;
}

bool az_text_among(const char *text, const char *const words[]) {
  for (; *words; words++)
    if (az_text_same(text, *words)) return true;
  return false;
}

bool az_location_same(const char *a, const char *b) {
  if (!a || !b) return false;
  for (;; a++, b++) {
    a += strspn(a, " ");
    b += strspn(b, " ");
    if (az_char_lower(*a) != az_char_lower(*b)) return false;
    if (!*a) return true;
  }
}

enum { LONGEST_WORD = 160 };

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

/* Edits between two words, ignoring case; swapping two neighbours is one edit. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size) {
  size_t rows[3][LONGEST_WORD + 1] = {{0}};
  for (size_t j = 0; j <= b_size; j++) rows[0][j] = j;
  for (size_t i = 1; i <= a_size; i++) {
    size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
    row[0] = i;
    for (size_t j = 1; j <= b_size; j++) {
      char x = az_char_lower(a[i - 1]), y = az_char_lower(b[j - 1]);
      row[j] = least(least(above[j], row[j - 1]) + 1, above[j - 1] + (x != y));
      if (i > 1 && j > 1 && x == az_char_lower(b[j - 2]) && y == az_char_lower(a[i - 2]))
        row[j] = least(row[j], two_above[j - 2] + 1);
    }
  }
  return rows[a_size % 3][b_size];
}

void az_suggestion_offer(struct az_suggestion *suggestion, const char *candidate) {
  size_t size = strlen(suggestion->word), candidate_size = strlen(candidate);
  if (size > LONGEST_WORD || candidate_size > LONGEST_WORD) return;
  /* A word cut short, like "resourceGroup" for "resourceGroupName", is near whatever it lacks. */
  bool cut_short = size >= 4 && az_text_starts(candidate, suggestion->word);
  size_t most = least(1 + size / 5, 4);
  if (!cut_short && (size > candidate_size + most || candidate_size > size + most)) return;
  size_t distance = edit_distance(suggestion->word, size, candidate, candidate_size);
  if ((cut_short || distance <= most) && (!suggestion->best || distance < suggestion->distance)) {
    suggestion->best = candidate;
    suggestion->distance = distance;
  }
}

size_t az_utf8_span(const char *text, size_t size) {
  size_t done = 0;
  for (uint64_t word; size - done >= sizeof word; done += sizeof word) {
    memcpy(&word, text + done, sizeof word);
    if (word & 0x8080808080808080U) break;
  }
  while (done < size && (unsigned char)text[done] < 0x80) done++;
  while (done < size) {
    unsigned long character = (unsigned char)text[done];
    int rest = size - done > 4 ? 4 : (int)(size - done);
    int used = character < 0x80 ? 1 : UTF8_getc((const unsigned char *)text + done, rest, &character);
    if (used <= 0 || character > 0x10FFFF) break;
    done += (size_t)used;
  }
  return done;
}
