/* What a deployment stack, or a deployment, does to the resources of its template. */
#ifndef AZ_ARM_INSIDE_H
#define AZ_ARM_INSIDE_H

#include "core/provider/provider.h"

/* A look at one stack or deployment. */
struct az_insight {
  struct az_job *job;
  const struct az_subject *subject;
  const char *occasion; /* of its requests; NULL if it may send none */
  bool ahead;           /* see az_query */
  bool must_see;        /* a refusal that may hide a resource is an error */
};

/* expansion.c */

/* A GET whose answer is borrowed. `*out` is NULL if the resource is absent or hidden, or if no request may be
 * sent. */
enum az_outcome az_insight_read(const struct az_insight *insight, const char *id, const char *version,
                                const json_t **out, struct az_error *err);
/* The id that the body's template is deployed to; NULL when out of memory. */
json_t *az_insight_scope(const struct az_insight *insight, const json_t *body);
/* Sets `out` to what az_template_flatten makes of the body. What cannot be expanded at all is its one gap. */
enum az_outcome az_insight_expand(const struct az_insight *insight, const json_t *body, json_t **out,
                                  struct az_error *err);
/* A declaration from the state, with those secrets put back that `body` still has. */
json_t *az_insight_unseal(const struct az_insight *insight, const json_t *declared, const json_t *body);
/* A new array of {path, before?, after?}, for two bodies of one of the template's resources. */
json_t *az_insight_changes(const json_t *before, const json_t *after);

#endif
