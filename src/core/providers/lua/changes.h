/* What differs in a resource of a Lua type. Nothing is known of what its values mean, so they are compared
 * exactly: inputs with the last ones applied, and each output that has an input's name with its value after
 * that. Only a type with `shared` is compared more loosely. */
#ifndef AZ_LUA_CHANGES_H
#define AZ_LUA_CHANGES_H

#include "core/model/diff/diff.h"
#include "core/model/schema/lua_type.h"

/* A new array in the form of az_diff's, or NULL when out of memory. With no `applied`, it is an import. */
json_t *az_lua_changes(const struct az_lua_type *type, const struct az_seal *seal,
                       const struct az_sides *sides, const json_t *ignored, const json_t *replace_on);

/* Adds to `changes` the removal of what the body `attempt` may have set, and neither `applied` nor `declared`
 * has. False when out of memory. */
bool az_lua_add_remains(const struct az_lua_type *type, const struct az_seal *seal,
                        const struct az_sides *sides, const json_t *attempt, const json_t *ignored,
                        json_t *changes);

/* As az_lua_changes, for what others have changed in the type's `settings`, from `baseline` to `live`,
 * outside `declared`. */
json_t *az_lua_undeclared(const struct az_lua_type *type, const struct az_seal *seal,
                          const struct az_sides *sides, const json_t *ignored);

/* Whether an output has all that an input asks for, as for a type with `shared`. Neither holds a secret. */
bool az_lua_covers(const json_t *live, const json_t *wanted);

#endif
