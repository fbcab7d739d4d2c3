/* String helpers. Letter case is Unicode's, one character for one, whatever locale the host has set. */
#ifndef AZ_TEXT_H
#define AZ_TEXT_H

#include "core/support/error.h"
#include <stddef.h>
#include <string.h>

/* These two give a malloc'ed string, or NULL when out of memory. */
char *az_text_format(const char *format, ...) AZ_PRINTF(1);
char *az_text_lower(const char *text);
/* Writes `size` bytes in lower case, which takes as many. `out` may be `text`. */
void az_text_fold(const char *text, size_t size, char *out);
/* Replaces the malloc'ed `*field`. */
bool az_text_set(char **field, struct az_error *err, const char *format, ...) AZ_PRINTF(3);

static inline char az_char_lower(char c) { return c >= 'A' && c <= 'Z' ? (char)(c + 'a' - 'A') : c; }

/* As strcspn with one character, and several times faster. */
static inline size_t az_text_span_to(const char *text, char end) {
  const char *found = strchr(text, end);
  return found ? (size_t)(found - text) : strlen(text);
}

/* A quick test that rules out most names: their first bytes differ, in more than an ASCII letter's case. */
static inline bool az_text_differ_at_once(const char *a, const char *b) {
  return ((*a ^ *b) & ~0x20) && (unsigned char)*a < 0x80;
}

/* Comparisons that ignore case. NULL matches nothing. */
bool az_text_same(const char *a, const char *b);
bool az_text_starts(const char *text, const char *prefix);
bool az_text_same_start(const char *a, const char *b, size_t size); /* their first `size` bytes */
bool az_text_among(const char *text, const char *const words[]);    /* `words` ends with NULL */
/* Ignores blanks too: "West US" is "westus". */
bool az_location_same(const char *a, const char *b);

/* How many leading bytes are valid UTF-8. */
size_t az_utf8_span(const char *text, size_t size);

/* Picks the candidate for a "did you mean". Start from {.word = misspelt}. */
struct az_suggestion {
  const char *word, *best; /* `best` stays NULL while nothing is near enough */
  size_t distance;
};
void az_suggestion_offer(struct az_suggestion *suggestion, const char *candidate);

#endif
