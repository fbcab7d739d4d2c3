/* A growing run of bytes. Start from {0}; `data` is NUL-terminated after any successful append. */
#ifndef AZ_BUFFER_H
#define AZ_BUFFER_H

#include "core/support/error.h"
#include <stddef.h>

struct az_buf {
  char *data;
  size_t size, capacity;
  bool failed; /* an allocation failed; later appends do nothing, so one check at the end is enough */
};

/* Each gives false once the buffer has failed. */
bool az_buf_append(struct az_buf *buf, const void *bytes, size_t size);
bool az_buf_puts(struct az_buf *buf, const char *text);
bool az_buf_printf(struct az_buf *buf, const char *format, ...) AZ_PRINTF(2);

/* The contents, never NULL. */
const char *az_buf_text(const struct az_buf *buf);
void az_buf_truncate(struct az_buf *buf, size_t size);
/* Hands the contents over as a malloc'ed string and empties the buffer. NULL if it has failed. */
char *az_buf_take(struct az_buf *buf);
void az_buf_free(struct az_buf *buf);

/* Locals freed at the end of their scope. Not for code that Lua may longjmp through. */
void az_text_free(char **text);
#define AZ_AUTO_BUF __attribute__((cleanup(az_buf_free))) struct az_buf
#define AZ_AUTO_TEXT __attribute__((cleanup(az_text_free))) char

#endif
