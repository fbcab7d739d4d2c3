/* The second side of the provider seam: resources of Lua types (model/schema/lua_type.h), which functions of
 * the host program create, read, update and delete. Those may take their time, so each call is started and
 * later taken. */
#ifndef AZ_LUA_PROVIDER_H
#define AZ_LUA_PROVIDER_H

#include "core/model/schema/lua_type.h"
#include "core/provider/provider.h"

/* The host borrows all of it for the start alone. The values are plain JSON, with their secrets in the clear.
 */
struct az_host_call {
  json_int_t number;
  /* "create", "read", "update", "delete", "contents", "foreign", "recoverable" or "retire" */
  const char *function;
  const char *type_name, *name;
  const char *id;                 /* NULL for a create that is to choose it */
  const json_t *inputs, *outputs; /* each may be NULL */
  /* The inputs that were last applied, and those of writes that were cut short, with secrets masked. A type
   * without `own_ids` or `sets_back` has them only in an update. */
  const json_t *applied, *attempted;
  const char *import_id; /* or NULL */
  double since;          /* when a create began that has not ended, or 0 */
  struct az_client *client;
  double timeout; /* 0 for none */
  bool access_granted, importing, recovers;
  bool may_list; /* for a read: its answer may be true, if a listing shows that `outputs` still hold */
};

struct az_host_result {
  json_int_t number;
  struct az_error error; /* AZ_OK after a success */
  /* Owned. The outputs with `id`; NULL after a delete, or a read of what is gone. A create that has failed
   * may have one too, with the id alone. */
  json_t *answer;
};

/* Each of these that gives false or NULL has set the error. */
struct az_host {
  void *context;
  /* The type lives as long as the run. If the host has none of that name, the error is AZ_STATE. */
  const struct az_lua_type *(*find)(void *context, const char *type_name, struct az_error *err);
  bool (*start)(void *context, const struct az_host_call *call, struct az_error *err);
  /* Gives one call that has ended, or the number 0. */
  bool (*take)(void *context, struct az_host_result *out, struct az_error *err);
  void (*cancel)(void *context, json_int_t number);
};

struct az_provider *az_lua_provider_new(const struct az_run_view *view, struct az_host host,
                                        struct az_error *err);

#endif
