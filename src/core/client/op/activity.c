#include "core/client/op/activity.h"
#include "core/client/wire/failure.h"
#include "core/model/id/id.h"
#include "core/support/text.h"
#include "core/support/value.h"
#include <stdlib.h>

enum { RECENT_SECONDS = 180, GUID_DIGITS = 32 };

struct area {
  size_t under_way;
  size_t last_end; /* the activity's count of ends, when a write here last ended */
};

void az_activity_free(struct az_activity *activity) {
  AZ_EACH (activity->areas.values, struct area, area) free(area);
  az_map_free(&activity->areas);
  json_decref(activity->written);
  json_decref(activity->waits);
}

void az_activity_note_wait(struct az_activity *activity, const char *id, const char *message) {
  struct az_error ignored;
  az_json_append(&activity->waits, json_pack("{s:s, s:s}", "id", id, "message", message), &ignored);
}

/* What was written */

/* Entra ID quotes a principal without its dashes. False if the text is no GUID. */
static bool strip_guid(const char *text, size_t size, char out[GUID_DIGITS + 1]) {
  size_t count = 0;
  for (size_t at = 0; at < size; at++) {
    if (text[at] == '-') continue;
    if (count == GUID_DIGITS) return false;
    out[count++] = text[at];
  }
  out[count] = '\0';
  return strspn(out, "0123456789abcdefABCDEF") == GUID_DIGITS;
}

static void note_word(json_t *written, const char *word, json_t *entry) {
  char digits[GUID_DIGITS + 1];
  if (!word) return;
  AZ_AUTO_TEXT *key = az_text_lower(strip_guid(word, strlen(word), digits) ? digits : word);
  if (key) json_object_set(written, key, entry);
}

void az_activity_note_written(struct az_activity *activity, const char *id, const json_t *result,
                              double now) {
  if (!az_id_valid(id) || az_id_is_group(id)) return;
  if (!activity->written) activity->written = json_object();

  json_auto_t *entry = json_pack("[f, s]", now, az_id_name(id));
  const char *words[] = {id, az_id_name(id), az_json_text(result, "identity.principalId"),
                         az_json_text(result, "properties.principalId"),
                         az_json_text(result, "properties.clientId")};
  for (size_t i = 0; i < sizeof words / sizeof *words; i++) note_word(activity->written, words[i], entry);
}

struct search {
  const struct az_activity *activity;
  const char *id;
  double now;
  const char **found;
};

static bool is_word(const char *text, size_t size, const char *word) {
  return strlen(word) == size && az_text_same_start(text, word, size);
}

static bool finds(const struct search *search, const char *word, size_t size) {
  char digits[GUID_DIGITS + 1];
  if (size == 0 || is_word(word, size, az_id_name(search->id))) return false;
  const json_t *entry = strip_guid(word, size, digits)
                            ? az_json_folded(search->activity->written, digits, GUID_DIGITS)
                            : az_json_folded(search->activity->written, word, size);
  if (!entry || search->now - json_real_value(json_array_get(entry, 0)) > RECENT_SECONDS) return false;
  *search->found = json_string_value(json_array_get(entry, 1));
  return true;
}

/* An id names its containers too, unless it is the request's own. */
static bool finds_id(const struct search *search, const char *id, size_t size) {
  size_t own = strlen(search->id);
  if (size >= own && az_text_same_start(id, search->id, own) && (size == own || id[own] == '/')) return false;
  for (; size > 0; size--)
    if ((id[size] == '/' || !id[size]) && finds(search, id, size)) return true;
  return false;
}

/* Besides an id, a word may be a name, a path that ends with one, or a host that starts with one. */
static bool finds_word(const struct search *search, const char *word, size_t size) {
  if (az_text_starts(word, "/subscriptions/") || az_text_starts(word, "/providers/"))
    return finds_id(search, word, size);

  size_t last = size;
  while (last > 0 && word[last - 1] != '/') last--;
  size_t slashes = strspn(word, "/"), label = strcspn(word + slashes, ".");
  return finds(search, word + last, size - last) ||
         (slashes + label < size && finds(search, word + slashes, label));
}

static bool is_of_word(char c) {
  char lower = az_char_lower(c);
  return (lower >= 'a' && lower <= 'z') || (c >= '0' && c <= '9') || (unsigned char)c >= 0x80 ||
         (c && strchr("/-_.", c));
}

static bool message_names(const char *code, const char *message, const void *search) {
  enum { LONGEST_WORD = 1024 };
  (void)code;
  for (const char *word = message; word && *word;) {
    size_t size = 0;
    while (is_of_word(word[size])) size++;
    size_t bare = size - (size > 0 && word[size - 1] == '.');

    char own[LONGEST_WORD];
    if (bare > 0 && bare < sizeof own) {
      *stpncpy(own, word, bare) = '\0';
      if (finds_word(search, own, bare)) return true;
    }
    word += size ? size : 1;
  }
  return false;
}

const char *az_activity_named_in(const struct az_activity *activity, const char *id, const json_t *error,
                                 double now) {
  const char *found = NULL;
  struct search search = {activity, id, now, &found};
  if (activity->written && !az_failure_any(error, message_names, &search))
    az_failure_any_target(error, message_names, &search);
  return found;
}

/* What is under way */

static size_t top_level_size(const char *id) {
  size_t size = strlen(id), group = az_id_group_size(id), floor = group ? group : az_id_subscription_size(id);
  for (size_t container; (container = az_id_container_size(id, size)) > floor;) size = container;
  return size;
}

static bool add_area(struct az_involvement *involvement, struct az_activity *activity, const char *id,
                     size_t size) {
  struct az_error ignored;
  struct area *area = az_map_find(&activity->areas, id, size);
  if (!area) {
    AZ_AUTO_TEXT *key = strndup(id, size);
    area = key ? calloc(1, sizeof *area) : NULL;
    if (!area || !az_map_put(&activity->areas, key, area, &ignored)) {
      free(area);
      return false;
    }
  }

  AZ_EACH (involvement->areas, const struct area, known)
    if (known == area) return true;
  return az_vector_add(&involvement->areas, area, &ignored);
}

static void add_referred(struct az_involvement *involvement, struct az_activity *activity,
                         const json_t *value) {
  enum { MOST_AREAS = 32 };
  const char *text = json_string_value(value);
  if (involvement->areas.count == MOST_AREAS) return;
  if (az_text_starts(text, "/subscriptions/") && az_id_valid(text) && az_id_group_size(text))
    add_area(involvement, activity, text, top_level_size(text));

  AZ_EACH_ITEM (value, item) add_referred(involvement, activity, item);
  AZ_EACH_MEMBER (value, key, member) add_referred(involvement, activity, member);
}

void az_involvement_enter(struct az_involvement *involvement, struct az_activity *activity, const char *id,
                          const json_t *body) {
  if (involvement->entered) return;
  if (involvement->areas.count == 0 && az_id_valid(id)) {
    size_t group = az_id_group_size(id), own = top_level_size(id);
    if (add_area(involvement, activity, id, group ? group : az_id_subscription_size(id)) &&
        add_area(involvement, activity, id, own))
      add_referred(involvement, activity, body);
  }

  involvement->entered = true;
  involvement->ends_before = activity->ends;
  AZ_EACH (involvement->areas, struct area, area) area->under_way++;
}

void az_involvement_leave(struct az_involvement *involvement, struct az_activity *activity) {
  if (!involvement->entered) return;
  involvement->entered = false;
  activity->ends++;
  AZ_EACH (involvement->areas, struct area, area) {
    area->under_way--;
    area->last_end = activity->ends;
  }
}

void az_involvement_free(struct az_involvement *involvement) { az_vector_free(&involvement->areas); }

bool az_involvement_has_neighbours(const struct az_involvement *involvement, bool loosely) {
  AZ_EACH (involvement->areas, const struct area, area)
    if ((loosely || area_index > 0) && area->under_way > involvement->entered) return true;
  return false;
}

bool az_involvement_had_neighbours(const struct az_involvement *involvement, bool loosely) {
  AZ_EACH (involvement->areas, const struct area, area)
    if ((loosely || area_index > 0) && area->last_end > involvement->ends_before) return true;
  return az_involvement_has_neighbours(involvement, loosely);
}
