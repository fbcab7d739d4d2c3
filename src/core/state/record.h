/* What the state knows of one resource. docs/state.md lists the stored fields. */
#ifndef AZ_RECORD_H
#define AZ_RECORD_H

#include "core/model/secrets/seal.h"

enum az_status { AZ_READY, AZ_CREATING, AZ_UPDATING, AZ_DELETING, AZ_FAILED };

/* A record in the state never changes, and lives until the state is closed. To change one, put an edited
 * copy of the struct; its fields need only last for that call. What is absent is NULL, 0 or false. */
struct az_record {
  const char *id, *name, *type, *api_version, *component;
  const char *provider; /* as in its type */
  enum az_status status;
  bool automatic, built_in, protect, retain, purge;
  double since;   /* when its create began */
  double granted; /* when the last write began that gave someone access */

  /* These hold digests in place of secrets. */
  const json_t *declared; /* the body last applied */
  const json_t *baseline; /* the answer just after that */
  const json_t *seen;     /* the answer at the last refresh, if it differs */
  const json_t *accepted; /* the answer that drift outside `declared` is judged by, if not the baseline */
  const json_t *accepted_children; /* by id in lower case, others' children that are no drift as they are */
  const json_t *attempted;         /* bodies of updates that did not end well */
  const struct az_seal *seal;      /* the key of those digests, if it is not the state's */

  const json_t *dependencies, *secret_outputs;
  const json_t *owners;            /* see owners.h */
  const json_t *handles, *held_by; /* see holders.h */

  /* What its generated names and secrets, and the times in its body, were made from. The program gives that
   * and reads it back (lua/azure/program/origins.lua), with the `moves` that it has been through since:
   * {from, to} for a component's new name, or {project, stack} for the stack that it has left. */
  const json_t *derived, *moves;

  /* What a run with no program needs. `client` is {subscription, endpoint?}, if it is not the stack's. */
  const json_t *client, *delete_query, *retry_on;
  double delete_timeout;

  char *line; /* as this run has journalled it, for the snapshot; no copy has it */
};

/* Gives a malloc'ed record that owns its fields, with every secret sealed by `seal`; NULL when out of memory.
 */
struct az_record *az_record_copy(const struct az_record *record, const struct az_seal *seal);
void az_record_free(struct az_record *record);
bool az_record_equal(const struct az_record *a, const struct az_record *b);
bool az_record_has_digests(const struct az_record *record);

/* Sets `out` to whether each text and number in `value` stands somewhere in the body last applied, in the
 * clear or as a digest under `seal`. False when out of memory. */
bool az_record_holds(const struct az_record *record, const struct az_seal *seal, const json_t *value,
                     bool *out);

/* Changes each field that may hold a secret; the new values are kept alive by the array `holder`. */
bool az_record_map_sealed(struct az_record *record, json_t *(*change)(const json_t *value, void *context),
                          void *context, json_t *holder);

/* A new object, in which digests are still marks. */
json_t *az_record_encode(const struct az_record *record);
/* A record that is not whole is AZ_STATE. */
struct az_record *az_record_decode(const json_t *object, struct az_error *err);

const char *az_status_name(enum az_status status);

#endif
