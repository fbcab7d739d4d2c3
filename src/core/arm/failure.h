/* Reading the many shapes in which Azure's services report an error. `body` is JSON, a string for a body
 * that was not JSON, or NULL. */
#ifndef AZ_FAILURE_H
#define AZ_FAILURE_H

#include "core/support/json.h"

/* The error without its envelopes. Borrowed. */
json_t *az_failure_unwrap(const json_t *body);
/* Appends the outermost code, if there is one. */
void az_failure_code(const json_t *body, struct az_buf *out);
/* Appends one readable line: the outermost error, then each cause nested in it. */
void az_failure_describe(const json_t *body, struct az_buf *out);
/* Whether the code of the error or of any cause passes the test. */
bool az_failure_any_code(const json_t *body, bool (*test)(const char *code, const void *context),
                         const void *context);

#endif
