/* The seam between the engine and whatever keeps the resources. Above it nobody knows how a resource is
 * reached.
 *
 * A method that gives an outcome may wait. Its job is then woken, and makes the same call again. */
#ifndef AZ_PROVIDER_H
#define AZ_PROVIDER_H

#include "core/graph/facts.h"
#include "core/provider/view.h"
#include "core/schedule/job.h"

struct az_comparison;

/* The resource that a call is about. */
struct az_subject {
  const char *id;
  const struct az_type *type;
  struct az_client *client;
  const struct az_resource *resource; /* NULL if it is not declared */
  const struct az_record *record;     /* or NULL */
  const json_t *body;                 /* what it should be; NULL if that is not worked out */
  const struct az_comparison *shown;  /* by the plan, once its write is being applied; or NULL */
  bool newborn;                       /* this run has made its container, so nobody else has touched it */
  bool detaches;                      /* its delete spares what its template has deployed */
};

enum az_look {
  AZ_GLANCE, /* a read result from a listing will do, if it shows no change */
  AZ_LOOK,
  AZ_LOOK_ONCE_SETTLED, /* waits for the end of what an earlier run began */
};

/* What a write would do. Its arrays are NULL while empty. Start from {0}. */
struct az_comparison {
  json_t *changes;          /* see az_diff */
  char *reason;             /* why they cannot be made in place, or NULL */
  json_t *foreign;          /* paths of others' members, which stay */
  json_t *carried;          /* paths of properties that others have set, which stay */
  json_t *kept;             /* by path, the values of both */
  json_t *body;             /* all that the write sends, with those; NULL until az_comparison_show_body */
  json_t *losses;           /* paths of those that cannot be kept */
  json_t *evictions;        /* paths that the option `exclusive` removes */
  json_t *held;             /* ids of members that would go, but are read or may be a deferred step's */
  json_t *also_deletes;     /* ids of other resources that the write deletes */
  json_t *foreign_children; /* ids of what goes with those and is not ours, which needs force */
  json_t *inside;  /* what it does to the resources of its template: {op, id, type, perhaps, changes, note} */
  json_t *deploys; /* as keys in lower case, the ids that its template names */
  json_t *missing; /* ids that it has deployed, that are gone, and that the program declares something in */
  bool recovers;   /* a create brings back a deleted resource */
};
static inline bool az_comparison_needs_write(const struct az_comparison *comparison) {
  return json_array_size(comparison->changes) > 0 || comparison->missing;
}
/* Replaces what `to` holds. Its `reason` is left out, as that is only for the plan to give. */
void az_comparison_share(struct az_comparison *to, const struct az_comparison *from);
void az_comparison_clear(struct az_comparison *comparison);

/* The body of a write. Start from {0}. */
struct az_composition {
  json_t *own;    /* our part, for the record */
  json_t *whole;  /* with what others have set */
  json_t *losses; /* as above */
  bool wraps;     /* `whole` is the provider's own wrapping, and `own` is all that it sends */
};
void az_composition_clear(struct az_composition *composition);
/* Sets the comparison's `body`. What is secret in the answer that it was composed from stays so. */
bool az_comparison_show_body(struct az_comparison *comparison, const struct az_composition *composition,
                             const struct az_read_result *read, struct az_error *err);

/* How a record leaves the state. */
enum az_removal_kind {
  AZ_DELETED,
  AZ_RESET,       /* it cannot be deleted, and is written with `body` */
  AZ_TAKEN_ALONG, /* it goes when its container is deleted */
  AZ_LEFT,        /* it cannot be deleted, and stays a part of its container */
  AZ_LET_GO,      /* it stays, and is no longer ours */
  AZ_INLINED,     /* it is now a part of its parent's body */
};

/* Start from {0}. */
struct az_removal {
  enum az_removal_kind kind;
  json_t *body;
  json_t *also_deletes; /* ids outside it that its delete reaches, or NULL */
  char *note;
};
void az_removal_clear(struct az_removal *how);

/* A question about what lies in a resource. */
struct az_inquiry {
  bool is_last; /* its delete comes next, so an answer from the planning will not do */
  bool (*is_ours)(const void *context, const char *id);
  const void *context;
  const json_t *owners; /* its map (state/owners.h), once it has inherited from what it holds */
  json_t **along;       /* takes the ids of what goes with it and needs no force; may be NULL */
  const char *occasion; /* for a resource with no record: questions of one occasion share their answers */
};

/* What has become of a resource, for its record. */
struct az_write_result {
  const json_t *before; /* its answer before the write, if it existed; with no write, as `after` */
  const json_t *after;  /* its answer now, or NULL */
  bool fresh;           /* `after` has been read, and becomes the baseline */
  const struct az_comparison *shown;
};

/* A change that the gate has let through. */
struct az_change {
  const json_t *body;    /* NULL for a delete, and for an action that takes none */
  const json_t *version; /* the resource must still have it; or NULL */
  const json_t *answer;  /* what an update found; else NULL */
  const char *action;
  bool creates, recovers;
  unsigned causes_removed; /* az_causes */
};

/* What a change that has failed may have done. */
enum az_effect {
  AZ_UNCLEAR,     /* it may yet take place */
  AZ_UNDER_WAY,   /* it is still going on */
  AZ_MADE,        /* it has made the resource, which the receipt's read result names */
  AZ_OVER,        /* it has ended, perhaps half done */
  AZ_NO_EFFECT,   /* it was refused */
  AZ_OUTDATED,    /* it was refused, because the resource has another version by now */
  AZ_UNSUPPORTED, /* it was refused, because there is no such operation */
};

/* Start from {0}. */
struct az_receipt {
  enum az_effect effect;      /* after a failure */
  struct az_read_result read; /* after a write; the `answer` of an action */
  unsigned causes_removed;    /* the az_causes of refusals that it has done away with, for later changes */
  bool only_recovered; /* the write has brought it back as it was, and it is yet to be read and updated */
};

enum az_proposed {
  AZ_PROPOSES_CREATE,
  AZ_PROPOSES_RECOVERY,
  AZ_PROPOSES_REMAKE, /* a create under an id whose resource the plan deletes first */
  AZ_PROPOSES_UPDATE,
  AZ_PROPOSES_RESET,
  AZ_PROPOSES_DELETE,
};

/* One change of a plan, to be checked before any is made. */
struct az_proposal {
  struct az_subject subject; /* its `id` is NULL while that is not known, and its `body` all that is sent */
  enum az_proposed kind;
  bool perhaps;     /* a later round may find that it is not needed */
  json_t *findings; /* takes {source, severity, message, code, policy, field}; NULL while there is none */
};

/* All the changes that a plan has for one provider. */
struct az_proposals {
  struct az_proposal *items;
  size_t count;
  json_t *findings; /* as above, of those that are about no single change */
};

struct az_provider_methods {
  /* Identifying. */

  const char *name; /* as types and records have it; NULL for ARM's */
  /* The type of one of its records. */
  const struct az_type *(*find_type)(struct az_provider *provider, const struct az_record *record,
                                     struct az_error *err);
  /* Whether the resource exists as soon as its container does. `parent` is its direct parent's, or NULL. */
  bool (*is_built_in)(const struct az_subject *subject, const struct az_subject *parent);
  bool (*action_changes)(const char *action);

  /* Reading. None of these changes anything. */

  enum az_outcome (*read)(struct az_job *job, const struct az_subject *subject, enum az_look look,
                          struct az_read_result *out, struct az_error *err);
  /* The resource's answer, or that of an action that only reads if one is named; borrowed. Calls with the
   * same arguments share one answer, and `occasion` tells apart those before a write from those after it. */
  enum az_outcome (*ask)(struct az_provider *provider, struct az_task *task, const struct az_subject *subject,
                         const char *action, const json_t *body, const char *occasion, const json_t **out,
                         struct az_error *err);
  /* Appends to `out` the ids of what lies in the resource and is not ours. */
  enum az_outcome (*contents)(struct az_job *job, const struct az_subject *subject,
                              const struct az_inquiry *inquiry, json_t **out, struct az_error *err);

  /* Finds out whether the changes would be accepted. What cannot be found out is a warning, and no failure. A
   * run calls it for one list only. The method may be NULL. */
  enum az_outcome (*preflight)(struct az_job *job, struct az_proposals *proposals, struct az_error *err);
  /* Appends what would help against a failure with that message, if it knows something. It has no job, so
   * after AZ_WAIT it is asked again once the client has made progress. The method may be NULL. */
  enum az_outcome (*advise)(struct az_provider *provider, struct az_client *client, const char *message,
                            struct az_buf *out, struct az_error *err);

  /* Comparing. */

  /* A new reference to the answer with those secrets marked too that the body has shown since it was read. */
  json_t *(*conceal)(struct az_provider *provider, const struct az_subject *subject, const json_t *answer);
  /* With no record, it is compared as an import. If it does not exist, this tells what its create would do.
   */
  enum az_outcome (*compare)(struct az_job *job, const struct az_subject *subject,
                             const struct az_read_result *read, struct az_comparison *out,
                             struct az_error *err);
  /* Adds `also_deletes`, `foreign_children`, `inside` and `deploys`, for a resource whose write changes
   * others. It reads nothing if `occasion` is NULL. The method may be NULL. */
  enum az_outcome (*foresee)(struct az_job *job, const struct az_subject *subject,
                             const struct az_read_result *read, const char *occasion,
                             struct az_comparison *out, struct az_error *err);
  /* A new object: the `changes` that others have made outside the record's declaration, the `writable` part
   * of the answer, and `by` and `time` if that tells. NULL when out of memory. The method may be NULL. */
  json_t *(*drift)(struct az_provider *provider, const struct az_subject *subject, const json_t *answer);
  /* Adds to `drift`, which the method above has given, the children that others have made in the resource and
   * that its answer does not list: all of them as `children`, for the record to accept, and among `changes`
   * those that it has not accepted as they are. The method may be NULL. */
  enum az_outcome (*new_children)(struct az_job *job, const struct az_subject *subject, json_t *drift,
                                  struct az_error *err);
  /* Removes and holds back only what `shown` does. */
  bool (*compose)(struct az_provider *provider, const struct az_subject *subject,
                  const struct az_read_result *read, const struct az_comparison *shown,
                  struct az_composition *out, struct az_error *err);
  /* Chooses among the first four removal kinds. */
  bool (*dispose)(struct az_provider *provider, const struct az_subject *subject, bool container_goes,
                  struct az_removal *out, struct az_error *err);
  /* Completes a record whose `declared` is set, with values that the array `holder` keeps alive. With no
   * `result`, the record is the intent of a write. */
  bool (*remember)(struct az_provider *provider, const struct az_subject *subject,
                   const struct az_write_result *result, struct az_record *record, json_t *holder,
                   struct az_error *err);

  /* Changing. Only the gate (apply/gate.h) calls these. What is gone already counts as deleted. */

  enum az_outcome (*write)(struct az_job *job, const struct az_subject *subject,
                           const struct az_change *change, struct az_receipt *out, struct az_error *err);
  enum az_outcome (*remove)(struct az_job *job, const struct az_subject *subject,
                            const struct az_change *change, struct az_receipt *out, struct az_error *err);
  enum az_outcome (*act)(struct az_job *job, const struct az_subject *subject, const struct az_change *change,
                         struct az_receipt *out, struct az_error *err);

  void (*close)(struct az_provider *provider);
};

struct az_provider {
  struct az_worker worker;
  const struct az_provider_methods *methods;
};

/* What all the parts of one run work with. */
struct az_run_context {
  struct az_graph *graph;
  struct az_run_view view; /* of that graph, for the providers */
  struct az_vector providers;
  struct az_vector clients;
};

/* NULL if the run has none of that name, which only a record can name. */
struct az_provider *az_provider_named(const struct az_run_context *run, const char *name);
static inline struct az_provider *az_provider_for(const struct az_run_context *run,
                                                  const struct az_type *type) {
  return az_provider_named(run, type->provider);
}

#endif
