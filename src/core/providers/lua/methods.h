/* The inside of the provider for Lua types: its methods, by the file that has them, and what those share. */
#ifndef AZ_LUA_METHODS_H
#define AZ_LUA_METHODS_H

#include "core/providers/lua/calls.h"

struct az_lua_provider {
  struct az_provider provider;
  const struct az_run_view *view;
  struct az_host_calls calls;
  struct az_map holders; /* by own id, the keys of the declared resources that have it */
  bool holders_known;
};

static inline struct az_lua_provider *az_lua_provider_of(const struct az_provider *provider) {
  return (struct az_lua_provider *)provider;
}

static inline const struct az_lua_type *az_lua_own_type(const struct az_subject *subject) {
  return (const struct az_lua_type *)subject->type;
}

#define AZ_LUA_METHOD(name) __typeof__(*((struct az_provider_methods *)0)->name) az_lua_##name

/* invoke.c. A record may be NULL. */

const json_t *az_lua_last_answer(const struct az_record *record);
const char *az_lua_recorded_id(const struct az_record *record);
/* The id that the host's functions know the resource by, or NULL if it has none yet. */
const char *az_lua_own_id(const struct az_subject *subject);
/* For a record whose own id is lost. Making another, or dropping the record, would leave the first behind. */
enum az_outcome az_lua_refuse_untraceable(const struct az_record *record, struct az_error *err);
/* Such a type is told of the writes that were cut short, and takes out what they have left. */
bool az_lua_knows_past(const struct az_lua_type *type);
/* Starts one of the host's functions. `call` brings its name, the id and the timeout. */
enum az_outcome az_lua_call(struct az_job *job, const struct az_subject *subject, struct az_host_call call,
                            const json_t *inputs, const json_t *answer, struct az_error *err);

/* read.c */
AZ_LUA_METHOD(read);
AZ_LUA_METHOD(ask);
AZ_LUA_METHOD(conceal);
AZ_LUA_METHOD(contents);
AZ_LUA_METHOD(new_children);
/* A secret that only `create` could give is not lost because `read` leaves it out. */
bool az_lua_keep_unread_secrets(json_t *answer, const struct az_record *record);
/* Sets `out` to a function's answer, with its secrets marked. A NULL answer says that the resource is gone.
 */
enum az_outcome az_lua_take_answer(struct az_job *job, const struct az_subject *subject, const json_t *answer,
                                   struct az_read_result *out, struct az_error *err);

/* compare.c */
AZ_LUA_METHOD(compare);
AZ_LUA_METHOD(drift);
AZ_LUA_METHOD(compose);

/* write.c */
AZ_LUA_METHOD(write);
AZ_LUA_METHOD(remove);
AZ_LUA_METHOD(act);

#endif
