/* A Lua type is one whose resources are kept by functions of the host program, and not by ARM. Its
 * body is any object of inputs, and its answer is any object of outputs with the resource's
 * own `id`.
 *
 * The engine knows each resource by an id of ARM's form. If the type has none to give, that is a key that the
 * engine makes up under AZ_LUA_KEYS. */
#ifndef AZ_LUA_TYPE_H
#define AZ_LUA_TYPE_H

#include "core/catalog/catalog.h"
#include "core/support/text.h"
#include <string.h>

#define AZ_LUA_PROVIDER "lua"
#define AZ_LUA_KEYS "/providers/Lua.Providers/"

struct az_lua_type {
  struct az_type type;
  bool reads, updates; /* it has a function for that */
  bool comes_with_container, goes_with_container;
  bool recovers; /* it has a function that tells whether a create would bring back a deleted one */
  /* What leaves its declaration gets back the value that a write found, so an intent keeps that answer. */
  bool sets_back;
  /* If not NULL, its outputs may hold more than its inputs, in any order, and the lists of these names may
   * hold others' items. */
  const json_t *shared;
  /* The names of the outputs that people set, so that a change in one is drift although it is not declared;
   * or NULL. */
  const json_t *settings;
  /* The names of the outputs that are its handles, and of the inputs that name its holders (state/holders.h);
   * or NULL. */
  const json_t *handles, *held_by;
};

/* `name` is borrowed. */
void az_lua_type_init(struct az_lua_type *defined, const char *name);

/* NULL for any other type. */
static inline const struct az_lua_type *az_lua_type_of(const struct az_type *type) {
  return az_text_same(type->provider, AZ_LUA_PROVIDER) ? (const struct az_lua_type *)type : NULL;
}

/* A new array of those members of `object` that have one of the names and are plain text. */
json_t *az_lua_texts(const json_t *object, const json_t *names);

static inline bool az_is_lua_key(const char *id) { return az_text_starts(id, AZ_LUA_KEYS); }

/* A new reference to evaluated inputs as they are compared: each {} is an object, and those at the patterns
 * `secrets` are secret. */
json_t *az_lua_inputs(const json_t *body, const json_t *secrets);

#endif
