#include "core/support/buffer.h"
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* JSON is appended a few bytes at a time, so the rare case stays out of line. */
__attribute__((noinline)) static bool grow(struct az_buf *buf, size_t extra) {
  size_t capacity = buf->capacity + buf->capacity / 2 + extra + 64;
  char *data = extra < SIZE_MAX / 4 ? realloc(buf->data, capacity) : NULL;
  if (!data) {
    buf->failed = true;
    return false;
  }
  buf->data = data;
  buf->capacity = capacity;
  return true;
}

/* Makes room for `extra` bytes and the NUL after them. */
static bool reserve(struct az_buf *buf, size_t extra) {
  return !buf->failed && ((buf->data && extra < buf->capacity - buf->size) || grow(buf, extra));
}

bool az_buf_append(struct az_buf *buf, const void *bytes, size_t size) {
  if (!reserve(buf, size)) return false;
  if (size) memcpy(buf->data + buf->size, bytes, size);
  buf->size += size;
  buf->data[buf->size] = '\0';
  return true;
}

bool az_buf_puts(struct az_buf *buf, const char *text) { return az_buf_append(buf, text, strlen(text)); }

bool az_buf_printf(struct az_buf *buf, const char *format, ...) {
  char small[256]; /* most texts fit, and are then formatted only once */
  va_list arguments;
  va_start(arguments, format);
  int size = vsnprintf(small, sizeof small, format, arguments);
  va_end(arguments);
  if (size < 0) buf->failed = true;
  if ((size_t)size < sizeof small) return az_buf_append(buf, small, (size_t)size);
  if (!reserve(buf, (size_t)size)) return false;
  va_start(arguments, format);
  buf->size += (size_t)vsnprintf(buf->data + buf->size, (size_t)size + 1, format, arguments);
  va_end(arguments);
  return true;
}

const char *az_buf_text(const struct az_buf *buf) { return buf->data ? buf->data : ""; }

void az_buf_truncate(struct az_buf *buf, size_t size) {
  if (size >= buf->size) return;
  buf->size = size;
  buf->data[size] = '\0';
}

char *az_buf_take(struct az_buf *buf) {
  char *text = NULL;
  if (az_buf_append(buf, "", 0)) {
    text = buf->data;
    buf->data = NULL;
  }
  az_buf_free(buf);
  return text;
}

void az_buf_free(struct az_buf *buf) {
  free(buf->data);
  *buf = (struct az_buf){0};
}

void az_text_free(char **text) { free(*text); }
