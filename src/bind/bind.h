/* What the files of the binding share. Any function here that takes a lua_State may raise.
 * No file calls, through others, back into itself. */
#ifndef AZ_BIND_H
#define AZ_BIND_H

#include "core/support/vector.h"
#include <lauxlib.h>
#include <lua.h>

/* Each adds its functions to the module table, which is on top of the stack. */
void bind_errors_open(lua_State *L);
void bind_inspect_open(lua_State *L);
void bind_json_open(lua_State *L);
void bind_catalog_open(lua_State *L);
void bind_cipher_open(lua_State *L);
void bind_class_open(lua_State *L);
void bind_client_open(lua_State *L);
void bind_id_open(lua_State *L);
void bind_output_open(lua_State *L);
void bind_resource_open(lua_State *L);
void bind_stack_open(lua_State *L);
void bind_task_open(lua_State *L);
void bind_template_open(lua_State *L);
void bind_verbatim_open(lua_State *L);

/* userdata.c */

#define BIND_CLASS_TYPE "azure.Class" /* a struct az_class */
#define BIND_ID_TYPE "azure.Id"       /* its text */

/* Registers a userdata type whose metatable scripts cannot reach. `methods` may be NULL. */
void bind_define_type(lua_State *L, const char *name, const luaL_Reg *metamethods, const luaL_Reg *methods);
void bind_add_methods(lua_State *L, const char *name, const luaL_Reg *methods);
/* Pushes a zeroed userdata of that type. */
void *bind_new_box(lua_State *L, const char *name, size_t size, int uservalues);
/* Push an empty owner, so that Lua frees what is put in it whatever is raised later. */
json_t **bind_new_slot(lua_State *L);
struct az_buf *bind_new_buffer(lua_State *L);
void bind_owners_open(lua_State *L);

/* push.c */

/* Pushes plain JSON, which something else must own meanwhile; NULL is nil. */
void bind_push_json(lua_State *L, const json_t *value);
/* The same, and the value and each resource in it get the metatable at that absolute index. */
void bind_push_answer(lua_State *L, const json_t *value, int metatable);
/* These set a field of the table on top; NULL is nil. */
void bind_set_text(lua_State *L, const char *field, const char *text);
void bind_set_json(lua_State *L, const char *field, const json_t *value);

/* convert.c */

enum bind_conversion {
  BIND_PLAIN = 0,   /* JSON alone; {} is an object */
  BIND_MARKS = 1,   /* also azure.secret and azure.withheld; {} is AZ_EMPTY */
  BIND_OUTPUTS = 3, /* also Outputs and resources */
};
/* Converts the Lua value and pushes the slot that owns the result. Raises with a path that starts with
 * `what`. Tables are read raw. The slot's uservalue keeps alive what the Outputs in it refer to. */
json_t *bind_to_json(lua_State *L, int index, const char *what, enum bind_conversion conversion);

/* The metatables that azure.array and azure.object set. */
#define BIND_ARRAY_TYPE "azure.array"
#define BIND_OBJECT_TYPE "azure.object"
/* How the `tostring` of an Output or a resource ends. Text that holds it is refused. */
#define BIND_NOT_TEXT "\u2063>" /* with an invisible separator, so that no honest text matches */

/* placeholders.c */

/* The registry's table from each text given to azure.verbatim to the Output that holds it. */
#define BIND_VERBATIM_KEY "azure.verbatim"

/* Raises if a text in the value holds "[secret]" or "[unknown]", which stand for values in what is shown and
 * must never be sent in their place. */
void bind_refuse_placeholders(lua_State *L, const json_t *value, const char *what);
bool bind_holds_placeholder(lua_State *L, const json_t *value);

/* arguments.c */

/* For messages: "table", or "azure.Output" for one of ours. */
const char *bind_type_name(lua_State *L, int index);
/* Why the bytes cannot be sent as text, or NULL if they can. */
const char *bind_text_fault(const char *text, size_t size);
/* A string without NUL bytes that is valid UTF-8 and is not the text of an Output. */
const char *bind_check_text(lua_State *L, int index, const char *what);
/* Raises, with a suggestion, unless the value is nil or a table with no keys but `names` (NULL-ended). A
 * table that inherits through __index is replaced, at `index`, by a plain one with the same options. */
void bind_check_options(lua_State *L, int index, const char *what, const char *const names[]);
/* Pushes the NULL-ended names as a list. */
void bind_push_names(lua_State *L, const char *const names[]);
/* Pushes an option, read raw from a table or nil, and tells whether it is set. Raises unless it has that
 * Lua type; LUA_TNONE allows any. */
bool bind_option(lua_State *L, int index, const char *name, int type);
/* These push nothing; the options table keeps a string alive. */
const char *bind_text_option(lua_State *L, int index, const char *name, const char *fallback);
bool bind_flag_option(lua_State *L, int index, const char *name, bool fallback);
double bind_duration_option(lua_State *L, int index, const char *name, double fallback);
double bind_check_duration(lua_State *L, int index, const char *what);

/* errors.c */

#define BIND_ERROR_TYPE "azure.Error"

/* Pushes the error table. `details` may be NULL. */
void bind_push_error(lua_State *L, const struct az_error *err, const json_t *details);
/* Raises AZ_USAGE; for any other kind pushes nil and the error table, and gives 2. */
int bind_failure(lua_State *L, const struct az_error *err, const json_t *details);
/* Raises the message with the file and line of the nearest caller outside this library. The format is
 * lua_pushfstring's: %s, %d, %I, %f and %c alone. */
int bind_raise(lua_State *L, const char *format, ...) __attribute__((noreturn));
/* Pushes that caller's "file:line". */
void bind_push_caller(lua_State *L);

/* host.c: how the core calls back into Lua. */

/* Whose code is running. Each task has its own, which counts only while that task is running. */
struct bind_context {
  struct bind_session *session;              /* the stack whose program, or function, it is; or NULL */
  const struct az_vector *read_only_clients; /* that stack's, unless the code may change something */
  const char
      *origin; /* the "file:line" that started the run, to blame if the task has no frame of the user's */
};

/* One for each Lua state; it outlives every other userdata of ours. */
struct bind_host {
  lua_State *active; /* meaningful only during a call from Lua into the core */
  lua_Integer last_handle;
  int callbacks, tasks; /* running within one another */
  struct bind_context context;
};
/* Call before any core function that may call back. It makes `L` the thread that callbacks run on. */
struct bind_host *bind_enter(lua_State *L);
void bind_host_open(lua_State *L);
/* A number by which the core can name the Lua value, for as long as something else keeps it alive. */
lua_Integer bind_new_handle(lua_State *L, int index);
/* Pushes that value, or nil. Needs three free slots, and never raises. */
void bind_push_handle(lua_State *L, lua_Integer handle);
/* Pushes one of the functions that lua/azure/callbacks.lua has handed over. */
void bind_push_callback(lua_State *L, const char *name);
/* Calls the function below its arguments, for no results. If it yields, this does not return, and `again` is
 * called in its place with the rest of the stack. */
void bind_call_waiting(lua_State *L, int argument_count, lua_CFunction again);
/* Makes that callback the rest of the present one, with the same arguments. It may yield. */
int bind_delegate(lua_State *L, const char *name);
/* Whether a call of `require` is under way. */
bool bind_is_requiring(lua_State *L);
/* `mode` is "k" or "v", as for __mode. */
void bind_push_weak_table(lua_State *L, const char *mode);
/* A message handler that turns any error into text. */
int bind_describe_raised(lua_State *L);
/* Runs `function` with `argument` as a light userdata at index 1. Never raises: what `function` raises
 * becomes an AZ_PROGRAM error. */
bool bind_protect(struct bind_host *host, lua_CFunction function, void *argument, struct az_error *err);

#endif
