#include "core/support/redact.h"
#include "core/support/digest.h"
#include "core/support/spelling.h"
#include "core/support/text.h"
#include "core/support/value.h"
#include <stdlib.h>
#include <string.h>

/* A shorter secret, such as "1", is matched only as a whole text: it occurs everywhere by chance. */
enum { SHORTEST_PART = 4 };
/* In another case, a shorter secret may well be an ordinary word. */
enum { SHORTEST_RESPELT = 12 };
/* A message may quote JSON that quotes a URL. */
enum { MOST_ESCAPINGS = 3 };

/* A stack may hold thousands of secrets, so a text is not searched for each in turn: at every place that
 * starts like some, each of their sizes is looked up in a set. Many start alike, as connection strings do, so
 * the sizes are kept by ever longer starts. */
struct az_redactor {
  json_t *secrets; /* an object used as a set */
  json_t *sizes; /* for each start of 4, 8, 16... bytes, the distinct sizes below twice that, largest first */
  unsigned char starts[256][32];
  struct az_recogniser recogniser;
  bool examining;
};

struct az_redactor *az_redactor_new(void) {
  struct az_redactor *redactor = calloc(1, sizeof *redactor);
  if (!redactor) return NULL;
  redactor->secrets = json_object();
  redactor->sizes = json_object();
  if (redactor->secrets && redactor->sizes) return redactor;
  az_redactor_free(redactor);
  return NULL;
}

void az_redactor_free(struct az_redactor *redactor) {
  if (!redactor) return;
  json_decref(redactor->secrets);
  json_decref(redactor->sizes);
  free(redactor);
}

static size_t size_at(const json_t *sizes, size_t index) {
  return (size_t)json_integer_value(json_array_get(sizes, index));
}

static bool remember(struct az_redactor *redactor, const char *secret, size_t size) {
  if (size == 0) return true;
  if (json_object_setn_nocheck(redactor->secrets, secret, size, json_true()) != 0) return false;
  if (size < SHORTEST_PART) return true;
  const unsigned char *bytes = (const unsigned char *)secret;
  redactor->starts[bytes[0]][bytes[1] / 8] |= 1U << (bytes[1] % 8);
  json_t *sizes = NULL;
  for (size_t start = SHORTEST_PART; start <= size; start *= 2) {
    sizes = json_object_getn(redactor->sizes, secret, start);
    if (!sizes && json_object_setn_new_nocheck(redactor->sizes, secret, start, sizes = json_array()) != 0)
      return false;
  }

  size_t index = 0;
  while (size_at(sizes, index) > size) index++;
  return size_at(sizes, index) == size ||
         json_array_insert_new(sizes, index, json_integer((json_int_t)size)) == 0;
}

/* The size of the URL signature that starts at `text[at]`, or 0. */
static size_t signature_at(const char *text, size_t at) {
  if (at < 4 || text[at - 1] != '=' || !az_text_starts(text + at - 4, "sig=")) return 0;
  if (at > 4 && !strchr("?&;", text[at - 5])) return 0;
  return az_text_starts(text + at, AZ_SECRET_TEXT) ? 0 : strcspn(text + at, "?&;\"'<>\\ \t\r\n");
}

/* The spellings that undoing escapes does not lead back from. */
static bool remember_respelt(struct az_redactor *redactor, const char *secret, size_t size) {
  AZ_AUTO_TEXT *lower = az_text_lower(secret);
  AZ_AUTO_BUF encoded = {0};
  if (!lower || !az_base64_encode(secret, size, &encoded)) return false;
  return remember(redactor, lower, size) && remember(redactor, encoded.data, strcspn(encoded.data, "="));
}

bool az_redactor_add(struct az_redactor *redactor, const char *secret) {
  size_t size = strlen(secret);
  if (json_object_get(redactor->secrets, secret)) return true;
  for (size_t at = 0; at < size; at++)
    if (!remember(redactor, secret + at, signature_at(secret, at))) return false;
  if (size >= SHORTEST_RESPELT && !remember_respelt(redactor, secret, size)) return false;
  return remember(redactor, secret, size);
}

static bool learn(struct az_redactor *redactor, const json_t *value, bool secret) {
  if (json_is_string(value)) return !secret || az_redactor_add(redactor, json_string_value(value));
  enum az_mark mark = az_mark_of(value);
  if (mark) return mark != AZ_SECRET || learn(redactor, az_mark_content(value), true);
  AZ_EACH_ITEM (value, item)
    if (!learn(redactor, item, secret)) return false;
  AZ_EACH_MEMBER (value, key, member)
    if (!learn(redactor, member, secret)) return false;
  return true;
}

bool az_redactor_learn(struct az_redactor *redactor, const json_t *value) {
  return learn(redactor, value, false);
}

bool az_redactor_knows_any(const struct az_redactor *redactor) {
  return json_object_size(redactor->secrets) > 0;
}

void az_redactor_recognise(struct az_redactor *redactor, struct az_recogniser recogniser) {
  redactor->recogniser = recogniser;
}

static size_t known_at(const struct az_redactor *redactor, const char *rest, size_t rest_size) {
  const unsigned char *bytes = (const unsigned char *)rest;
  if (!(redactor->starts[bytes[0]][bytes[1] / 8] & (1U << (bytes[1] % 8)))) return 0;
  size_t longest = 0;
  for (size_t start = SHORTEST_PART; start <= rest_size; start *= 2) {
    const json_t *sizes = json_object_getn(redactor->sizes, rest, start);
    if (!sizes) break;
    for (size_t index = 0, size; (size = size_at(sizes, index)) > longest; index++)
      if (size <= rest_size && json_object_getn(redactor->secrets, rest, size)) longest = size;
  }
  return longest;
}

static const char GAPS[] = " \t\r\n'\"`,;&()<>[]{}\\";

/* Whether a word may start at `text[at]`: after a gap, or after an '=' or ':'. Each start costs a digest of
 * the rest of the word, so past the first few in one word only those near its end count. */
static bool starts_word(const char *text, size_t at) {
  enum { FIRST_FEW = 16, NEAR_END = 512 };
  if (at == 0 || strchr(GAPS, text[at - 1])) return true;
  if (!strchr("=:", text[at - 1])) return false;
  size_t earlier = 0;
  for (size_t back = at; back > 0 && earlier <= FIRST_FEW && !strchr(GAPS, text[back - 1]); back--)
    earlier += strchr("=:", text[back - 1]) != NULL;
  if (earlier <= FIRST_FEW) return true;
  char ahead[NEAR_END + 1] = "";
  memccpy(ahead, text + at, '\0', NEAR_END);
  return strcspn(ahead, GAPS) < NEAR_END;
}

/* An id, or a word of letters that nothing sets off as a value. */
static bool is_prose(const char *text, size_t at, size_t size) {
  if (az_text_starts(text + at, "/subscriptions/")) return true;
  if (at > 0 && strchr("'\"=:", text[at - 1])) return false;
  size_t letters = 0;
  while (az_char_lower(text[at + letters]) >= 'a' && az_char_lower(text[at + letters]) <= 'z') letters++;
  return letters >= size - (strchr(".:", text[at + size - 1]) != NULL);
}

static bool recognises(const struct az_redactor *redactor, const char *text, size_t at, size_t size) {
  const struct az_recogniser *recogniser = &redactor->recogniser;
  if (recogniser->is_secret(text + at, size, recogniser->context)) return true;
  return redactor->examining && !is_prose(text, at, size) &&
         recogniser->examine(text + at, size, recogniser->context);
}

static size_t recognised_at(const struct az_redactor *redactor, const char *text, size_t at, size_t size) {
  if (!redactor->recogniser.is_secret || !starts_word(text, at)) return 0;
  const char *rest = text + at;
  size_t word = strcspn(rest, GAPS);
  const char *quote = at > 0 && strchr("'\"", text[at - 1]) ? strchr(rest, text[at - 1]) : NULL;
  size_t candidates[] = {at == 0 ? size : 0, quote ? (size_t)(quote - rest) : 0, word,
                         word && rest[word - 1] == '.' ? word - 1 : 0};
  for (size_t i = 0; i < sizeof candidates / sizeof *candidates; i++)
    if (candidates[i] >= SHORTEST_PART && recognises(redactor, text, at, candidates[i])) return candidates[i];
  return 0;
}

/* The size of the secret that starts at `text[at]`, or 0. */
static size_t secret_at(const struct az_redactor *redactor, const char *text, size_t at, size_t size) {
  size_t found = 0;
  if (redactor) {
    if (at == 0 && json_object_getn(redactor->secrets, text, size)) return size;
    found = known_at(redactor, text + at, size - at);
    if (!found) found = recognised_at(redactor, text, at, size);
  }
  size_t signature = signature_at(text, at);
  return signature > found ? signature : found;
}

/* Sets `hidden` for each byte of a secret, as it stands and under up to `escapings` layers of escapes. */
static bool locate(const struct az_redactor *redactor, const char *text, int escapings, bool hidden[]) {
  size_t size = strlen(text), covered = 0;
  for (size_t at = 0; at < size; at++) {
    size_t end = at + secret_at(redactor, text, at, size);
    if (end > covered) covered = end;
    hidden[at] |= at < covered;
  }

  for (enum az_escaping escaping = 0; escapings > 0 && escaping < AZ_ESCAPING_COUNT; escaping++) {
    if (!az_is_escaped(text, escaping)) continue;
    __attribute__((cleanup(az_unescaped_free))) struct az_unescaped inner = {0};
    bool *found = calloc(size + 1, sizeof *found);
    bool ok = found && az_unescape(text, escaping, &inner);
    if (ok) ok = locate(redactor, inner.text.data, escapings - 1, found);
    for (size_t at = 0; ok && at < inner.text.size; at++)
      if (found[at]) memset(hidden + inner.origins[at], true, inner.origins[at + 1] - inner.origins[at]);
    free(found);
    if (!ok) return false;
  }
  return true;
}

static bool knows_only_signatures(const struct az_redactor *redactor) {
  return !redactor || !(redactor->recogniser.is_secret || az_redactor_knows_any(redactor));
}

/* False if it is plain at a glance that the text has no secret. */
static bool may_find(const struct az_redactor *redactor, const char *text) {
  return !knows_only_signatures(redactor) || strpbrk(text, "=%\\");
}

bool az_redact(const struct az_redactor *redactor, const char *text, struct az_buf *out) {
  if (!may_find(redactor, text)) return az_buf_puts(out, text);
  size_t size = strlen(text);
  bool *hidden = calloc(size + 1, sizeof *hidden);
  out->failed |= !hidden || !locate(redactor, text, MOST_ESCAPINGS, hidden);

  for (size_t start = 0, end = 0; !out->failed && start < size; start = end) {
    while (end < size && hidden[end] == hidden[start]) end++;
    if (hidden[start])
      az_buf_puts(out, AZ_SECRET_TEXT);
    else
      az_buf_append(out, text + start, end - start);
  }
  free(hidden);
  return az_buf_puts(out, "");
}

void az_redactor_examine(const struct az_redactor *redactor, const char *text) {
  if (!redactor->recogniser.examine) return;
  struct az_redactor examiner = *redactor;
  AZ_AUTO_BUF unused = {0};
  examiner.examining = true;
  az_redact(&examiner, text, &unused);
}

static bool finds(const struct az_redactor *redactor, const char *text, int escapings) {
  size_t size = strlen(text);
  bool skips = knows_only_signatures(redactor); /* which follow an '=' */
  for (size_t at = 0; at < size; at += 1 + (skips ? strcspn(text + at, "=") : 0))
    if (secret_at(redactor, text, at, size)) return true;

  for (enum az_escaping escaping = 0; escapings > 0 && escaping < AZ_ESCAPING_COUNT; escaping++) {
    if (!az_is_escaped(text, escaping)) continue;
    __attribute__((cleanup(az_unescaped_free))) struct az_unescaped inner = {0};
    if (!az_unescape(text, escaping, &inner)) return true; /* if in doubt, it is a secret */
    if (finds(redactor, inner.text.data, escapings - 1)) return true;
  }
  return false;
}

bool az_redactor_finds(const struct az_redactor *redactor, const char *text) {
  return may_find(redactor, text) && finds(redactor, text, MOST_ESCAPINGS);
}

static json_t *redact_keys(const struct az_redactor *redactor, const json_t *object) {
  json_auto_t *copy = NULL;
  AZ_EACH_MEMBER (object, key, member) {
    if (!az_redactor_finds(redactor, key)) continue;
    AZ_AUTO_BUF clean = {0};
    if (!copy) copy = az_json_copy(object);
    json_object_del(copy, key);
    if (!az_redact(redactor, key, &clean) || json_object_set(copy, clean.data, member) != 0) return NULL;
  }
  return az_json_share(copy ? copy : object);
}

static json_t *redact_value(const json_t *value, const char *key, void *redactor) {
  (void)key;
  if (az_mark_of(value)) return az_value_mask(value);
  if (json_is_string(value) && az_redactor_finds(redactor, json_string_value(value))) {
    AZ_AUTO_BUF clean = {0};
    return az_redact(redactor, json_string_value(value), &clean)
               ? az_json_lenient_string(clean.data, clean.size)
               : NULL;
  }
  json_auto_t *mapped = az_value_map(value, redact_value, redactor);
  return redact_keys(redactor, mapped);
}

json_t *az_redact_json(const struct az_redactor *redactor, const json_t *value) {
  return redact_value(value, NULL, (void *)redactor);
}
