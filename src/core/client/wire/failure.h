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
/* Whether the error or any cause passes the test. Either of its two texts may be NULL. */
typedef bool az_failure_test(const char *code, const char *message, const void *context);
bool az_failure_any(const json_t *body, az_failure_test *test, const void *context);
/* The same with what each is about, its `target`, in the message's place. */
bool az_failure_any_target(const json_t *body, az_failure_test *test, const void *context);

#endif
