/* A local Azure Resource Manager. Nothing here is thread-safe: the server holds a lock around every call.
 *
 * A request passes http.c (the socket), gate.c (faults, tokens, throttling, the log) and router.c. Whatever
 * Azure would refuse is an az_error with a status and a code, which the gate turns into ARM's error body. */
#ifndef EMU_EMULATOR_H
#define EMU_EMULATOR_H

#include "core/model/id/id.h"
#include "core/support/digest.h"
#include "core/support/text.h"
#include "core/support/vector.h"
#include "emulator/store.h"

#define EMU_TENANT "00000000-0000-4000-8000-00000000000a"
#define EMU_SUBSCRIPTION "00000000-0000-4000-8000-000000000001"
#define EMU_CLIENT "00000000-0000-4000-8000-00000000000c"
#define EMU_CLIENT_SECRET "emulator-client-secret"

struct emu_log {
  struct emu_log_entry *oldest, *newest;
  size_t count, bytes;
};

struct emu {
  json_t *options; /* checked, with every default filled in and durations in seconds */
  struct az_catalog *catalog;
  struct az_map types; /* by name, what emu_type_of has given */
  struct emu_store store;
  struct emu_tree timers, buckets;
  json_t *turns;        /* turn key -> when the write that holds it ends */
  json_t *unregistered; /* "/subscriptions/x/providers/ns", in lower case -> whether it is unregistered */
  json_t *faults;
  struct emu_log log;
  json_t *script_setup; /* where its Lua files are, and the types that they serve when it is not strict */
  struct emu_script *script; /* NULL until one of them is needed */
  unsigned long long operations;
  double now; /* when the present request arrived, in seconds since 1970 */
  unsigned short random[3];
  char url[32];
};

/* One request to ARM and its answer. */
struct emu_call {
  const char *method, *path;     /* the path is unescaped */
  const json_t *query, *headers; /* objects of strings; may be NULL */
  const json_t *body;            /* may be NULL */
  const json_t *fault;           /* the injected fault that it met, or NULL */
  const char *origin;            /* what links in the answer start with */
  char principal[AZ_GUID_SIZE];  /* who sent it */
  char audience[64];             /* whom its token is for; empty if it is good for all */

  struct emu_run *run;        /* the deployment that sent it, or NULL; such a call ends at once */
  const struct az_type *type; /* set by the router */
  bool scripted;              /* the stages of script.h apply to it */
  bool at_once;               /* its service needs no operation for it */
  int status;
  json_t *answer, *answer_headers; /* may be NULL */
};

/* emulator.c */

struct emu *emu_new(const json_t *options, const json_t *catalogs, const json_t *rules, struct az_error *err);
void emu_free(struct emu *emu);

/* call.c */

void emu_error_set(struct az_error *err, int status, const char *code, const char *format, ...) AZ_PRINTF(4);
#define emu_refuse(...) (emu_error_set(__VA_ARGS__), false)
/* Gives every kind of error a status and a code, and returns ARM's {code, message} for it. */
json_t *emu_error_json(struct az_error *err);
/* Takes the reference to `answer`; NULL stands for a failed allocation. */
bool emu_answer(struct emu_call *call, int status, json_t *answer, struct az_error *err);
bool emu_answer_header(struct emu_call *call, const char *name, struct az_error *err, const char *format, ...)
    AZ_PRINTF(4);
void emu_call_clear(struct emu_call *call);
/* Passes `value` on, and makes a NULL an out-of-memory error. */
json_t *emu_made(json_t *value, struct az_error *err);
/* A copy at every depth. Unlike json_deep_copy, it fails as a whole when memory runs out. */
json_t *emu_copy(const json_t *value);
/* A member as a number; 0 if it is absent. */
double emu_number(const json_t *object, const char *name);
bool emu_flag(const json_t *object, const char *name);
/* These two give a malloc'ed string, or NULL: the first `size` bytes, and a path less its last segment. */
char *emu_prefix(const char *text, size_t size);
char *emu_path_above(const char *path);
/* Whether `text` ends with `suffix`, ignoring case. */
bool emu_ends(const char *text, const char *suffix);
/* Appends `text` escaped for a URL; with `is_path` its slashes stay. */
void emu_escape(struct az_buf *out, const char *text, bool is_path);
/* The GUID that this text always gives. */
bool emu_guid_of(const char *text, char out[AZ_GUID_SIZE]);

/* fields.c: checks of the tables that come from Lua. */

enum emu_field_kind {
  EMU_TEXT = 1,
  EMU_FLAG = 2,
  EMU_COUNT = 4, /* a whole number from `min` to `max` */
  EMU_NUMBER = 8,
  EMU_DURATION = 16,
  EMU_TABLE = 32,
  EMU_LIST = 64,
};
struct emu_field {
  const char *name;
  unsigned kinds;
  const char *expected;
  double min, max;
  const char *const *words; /* the only texts allowed, or NULL */
};
/* Checks `table` against `fields`, which end with a NULL name, and turns its durations into seconds. */
bool emu_fields_check(json_t *table, const struct emu_field fields[], const char *what, struct az_error *err);

/* router.c */

bool emu_route(struct emu *emu, struct emu_call *call, struct az_error *err);

/* control.c: what Lua asks of a running emulator. The result is JSON text. */

bool emu_control(struct emu *emu, const char *command, json_t *argument, struct az_buf *out,
                 struct az_error *err);

#endif
