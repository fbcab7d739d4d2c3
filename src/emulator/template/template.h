/* Runs ARM templates. Each resource goes through the router like any request, and ends at once.
 * A json_t that is returned is a new reference, or NULL on failure. */
#ifndef EMU_TEMPLATE_H
#define EMU_TEMPLATE_H

#include "emulator/provider.h"

#define EMU_DEPLOYMENTS "Microsoft.Resources/deployments"
#define EMU_STACKS "Microsoft.Resources/deploymentStacks"
#define emu_invalid(err, ...) emu_refuse(err, 400, "InvalidTemplate", __VA_ARGS__)
/* The same, for a function that returns a pointer. */
#define emu_invalid_null(err, ...) (emu_error_set(err, 400, "InvalidTemplate", __VA_ARGS__), NULL)
/* The code of an error that stands for a value which only a real deployment can tell. */
#define EMU_NOT_YET_KNOWN "ValueNotYetKnown"

enum { EMU_MAX_VALUE_BYTES = 4 << 20 };

/* What one request has used up, over all the deployments that it leads to. */
struct emu_effort {
  int depth, deployments_deep;
  size_t work;
};

/* A deployment or a stack, with all the deployments nested in it. */
struct emu_run {
  struct emu *emu;
  const struct emu_call *call;
  const char *stack; /* the stack that it runs for, or NULL */
  bool dry;          /* checks, and writes nothing */
  struct emu_effort *effort;
  struct emu_frame *parent; /* the template whose resource is being deployed */
  json_t *deployed;         /* ids, in order */
  json_t *failures;         /* {id, error} */
};

/* One resource of a template. */
struct emu_entry {
  const json_t *source;
  const char *symbol; /* its key, where `resources` is an object */
  char *type, *name, *version, *id;
  bool wanted;          /* neither `existing` nor switched off by its condition */
  json_t *dependencies; /* indexes of entries */
  enum { EMU_WAITING, EMU_RUNNING, EMU_DONE, EMU_FAILED } state;
};

/* One template. */
struct emu_frame {
  struct emu_run *run;
  const char *id;    /* of the deployment */
  const char *scope; /* where its resources go; "" is the tenant */
  const char *location;
  const json_t *template;
  struct emu_frame *lexical;      /* where its expressions are evaluated: here, or in the parent */
  json_t *parameters, *variables; /* those evaluated so far */
  json_t *evaluating;             /* those under way, to find cycles */
  struct emu_entry *entries;
  size_t entry_count;
  bool planned;   /* `entries` is complete, so runtime functions may be called */
  json_t *errors; /* of the resources that failed */
};

/* run.c */

bool emu_run_open(struct emu_run *run, struct emu *emu, const struct emu_call *call,
                  struct emu_effort *effort, struct az_error *err);
void emu_run_close(struct emu_run *run);
#define EMU_AUTO_RUN __attribute__((cleanup(emu_run_close))) struct emu_run

/* Runs the deployment whose PUT body is `body`. Gives {provisioningState, parameters, outputs, error}, the
 * last two perhaps null; NULL if it is refused before anything is written. */
json_t *emu_run_template(struct emu_run *run, const char *id, const char *scope, const json_t *body,
                         struct az_error *err);
/* Deploys the entry, and first what it depends on. False if it failed, now or earlier. */
bool emu_deploy(struct emu_frame *frame, struct emu_entry *entry, struct az_error *err);
/* Sends a request to the emulator itself. Gives the answer's body, or null if there is none. */
json_t *emu_run_request(struct emu_run *run, const char *method, const char *path, const char *version,
                        const json_t *body, struct az_error *err);

/* plan.c */

/* Finds the id and the dependencies of each resource. */
bool emu_plan(struct emu_frame *frame, struct az_error *err);
void emu_plan_clear(struct emu_frame *frame);
/* Whether `name` is a way to write this entry in `dependsOn` or `reference`. */
bool emu_entry_named(const struct emu_entry *entry, const char *name);
/* The id of the resource with this type and these names ("a/b") in `scope`; malloc'ed. */
char *emu_id_compose(const char *scope, const char *type, const char *names, struct az_error *err);

/* parameters.c */

/* Takes the request's parameters, and gives all of them as an answer shows them. */
json_t *emu_parameters_bind(struct emu_frame *frame, const json_t *given, struct az_error *err);
json_t *emu_parameter(struct emu_frame *frame, const char *name, struct az_error *err);
json_t *emu_variable(struct emu_frame *frame, const char *name, struct az_error *err);
json_t *emu_outputs(struct emu_frame *frame, struct az_error *err);

/* expression.c */

/* `value` with every expression in it, keys included, evaluated. */
json_t *emu_evaluate(struct emu_frame *frame, const json_t *value, struct az_error *err);
/* Checks the syntax and the function names of every expression, and evaluates none. */
bool emu_expressions_check(struct emu_frame *frame, const json_t *value, struct az_error *err);

/* effort.c: the bounds on a template. */

/* One more level of recursion, of whatever kind. After success the caller lowers `effort->depth` again. */
bool emu_descend(struct emu_effort *effort, struct az_error *err);
bool emu_spend(struct emu_effort *effort, size_t work, struct az_error *err);
/* Refuses a value that is too large or too deep, and counts its size as work. */
bool emu_weigh(struct emu_effort *effort, const json_t *value, struct az_error *err);

/* functions.c, text_functions.c and scope_functions.c */

struct emu_invocation {
  struct emu_frame *frame;
  const char *name;
  const json_t *arguments;
  struct az_error *err; /* left as it is when a function fails for want of memory */
};
struct emu_function {
  const char *name;
  /* A letter for each argument: s string, i integer, b boolean, a array, o object, . anything. Those after
   * '|' are optional, and '*' repeats the last one. */
  const char *signature;
  json_t *(*call)(const struct emu_invocation *in);
};
extern const struct emu_function EMU_TEXT_FUNCTIONS[], EMU_SCOPE_FUNCTIONS[];
const struct emu_function *emu_function_find(const char *name);
json_t *emu_function_call(const struct emu_function *function, const struct emu_invocation *in);
json_t *emu_refuse_arguments(const struct emu_invocation *in);

static inline bool emu_calls(const struct emu_invocation *in, const char *name) {
  return az_text_same(in->name, name);
}
static inline json_t *emu_argument(const struct emu_invocation *in, size_t index) {
  return json_array_get(in->arguments, index);
}
static inline const char *emu_text_argument(const struct emu_invocation *in, size_t index) {
  return json_string_value(emu_argument(in, index));
}
/* The length of a string in characters, or of an array or object in members. */
size_t emu_length(const json_t *value);
/* `count` characters or items from `start`; both are clamped. */
json_t *emu_slice(const json_t *value, json_int_t start, json_int_t count);

#endif
