/* A value is JSON in which some places hold a mark instead of plain data. A mark is an object with a key
 * that is not UTF-8, so no user and no server can forge one, and az_json_encode refuses it.
 *
 * Values are shared between owners: once built, never change one in place. */
#ifndef AZ_VALUE_H
#define AZ_VALUE_H

#include "core/support/json.h"

enum az_mark {
  AZ_PLAIN,
  AZ_SECRET,   /* wraps a value that must not be shown or stored */
  AZ_EMPTY,    /* Lua's {}, which the schema turns into an array or an object */
  AZ_OUTPUT,   /* wraps an expression (graph/output.h) that has not been evaluated */
  AZ_UNKNOWN,  /* an Output whose value only a write will tell */
  AZ_WITHHELD, /* stands for a secret that Azure has and we do not; counts as given, is never sent */
  AZ_DIGEST,   /* wraps the digest that stands for a secret in the state */
};

enum az_mark az_mark_of_object(const json_t *object);
static inline enum az_mark az_mark_of(const json_t *value) {
  return json_is_object(value) ? az_mark_of_object(value) : AZ_PLAIN;
}
/* A new mark around `content` (NULL for a mark that wraps nothing), which it shares. */
json_t *az_mark_new(enum az_mark mark, const json_t *content);
json_t *az_mark_content(const json_t *mark);
/* The same with a short text, which lies in the mark's key and so takes no memory of its own. */
enum { AZ_LABEL_SIZE = 24 };
json_t *az_mark_labelled(enum az_mark mark, const char *label, const json_t *content);
const char *az_mark_label(const json_t *mark);
/* A real JSON object, as opposed to a mark. */
static inline bool az_is_object(const json_t *value) { return json_is_object(value) && !az_mark_of(value); }

/* A new reference to `value` as a secret, wrapped once. NULL for NULL. */
json_t *az_value_secret(const json_t *value);
/* What a secret wraps, or `value` itself. Borrowed. */
json_t *az_value_open(const json_t *value);
/* Whether that mark occurs at any depth, inside secrets too. */
bool az_value_holds(const json_t *value, enum az_mark mark);

/* All the marks that a value holds, for one that is asked about often. */
struct az_marks {
  unsigned bits;
};
struct az_marks az_value_marks(const json_t *value);
static inline bool az_marks_have(struct az_marks marks, enum az_mark mark) { return marks.bits & 1U << mark; }

/* An unknown is `presumed` when nothing suggests that it has changed; we merely have not looked. */
json_t *az_unknown_new(bool presumed);
/* Whether every unknown in `value` is presumed. */
bool az_unknowns_presumed(const json_t *value);

/* Rebuilds an array or object from what `change` gives for each child (a new reference, or NULL to fail);
 * `key` is NULL in an array. Gives `value` itself, shared, when no child changed or it has none. */
typedef json_t *az_value_change(const json_t *child, const char *key, void *context);
json_t *az_value_map(const json_t *value, az_value_change *change, void *context);

/* Plain JSON for the wire: secrets opened, {} an object, withheld members left out. NULL when out of
 * memory. Other marks stay, for az_json_encode to refuse. */
json_t *az_value_reveal(const json_t *value);

#define AZ_SECRET_TEXT "[secret]"
#define AZ_UNKNOWN_TEXT "[unknown]"
/* Plain JSON for people: secrets and values not known yet are replaced by the texts above. */
json_t *az_value_mask(const json_t *value);

#endif
