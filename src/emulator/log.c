/* The latest requests, as JSON text. */
#include "emulator/gate.h"

#include <stdlib.h>
#include <string.h>

enum { BYTES_PER_ENTRY = 1024, SPARE_BYTES = 16 << 20 };

struct emu_log_entry {
  struct emu_log_entry *next;
  size_t size;
  char text[];
};

static void drop_oldest(struct emu_log *log) {
  struct emu_log_entry *oldest = log->oldest;
  log->oldest = oldest->next;
  log->count--;
  log->bytes -= oldest->size;
  free(oldest);
}

bool emu_log_add(struct emu_log *log, size_t limit, const json_t *entry, struct az_error *err) {
  AZ_AUTO_BUF text = {0};
  if (!az_json_encode(entry, 0, &text, err)) return false;
  struct emu_log_entry *added = malloc(sizeof *added + text.size);
  if (!added) return az_fail_memory(err);
  added->next = NULL;
  added->size = text.size;
  memcpy(added->text, text.data, text.size);
  *(log->oldest ? &log->newest->next : &log->oldest) = added;
  log->newest = added;
  log->count++;
  log->bytes += text.size;
  while (log->oldest && (log->count > limit || log->bytes > limit * BYTES_PER_ENTRY + SPARE_BYTES))
    drop_oldest(log);
  return true;
}

void emu_log_write(const struct emu_log *log, struct az_buf *out) {
  az_buf_puts(out, "[");
  for (const struct emu_log_entry *entry = log->oldest; entry; entry = entry->next) {
    az_buf_append(out, entry->text, entry->size);
    if (entry->next) az_buf_puts(out, ",");
  }
  az_buf_puts(out, "]");
}

void emu_log_clear(struct emu_log *log) {
  while (log->oldest) drop_oldest(log);
}
