#include "emulator/template/template.h"

#include <string.h>

enum { MAX_DEPTH = 5000, MAX_WORK = 256 << 20, BYTES_PER_VALUE = 4 };

bool emu_descend(struct emu_effort *effort, struct az_error *err) {
  if (effort->depth >= MAX_DEPTH)
    return emu_invalid(err, "The template's references are more than %d steps deep.", MAX_DEPTH);
  effort->depth++;
  return true;
}

bool emu_spend(struct emu_effort *effort, size_t work, struct az_error *err) {
  effort->work += work < MAX_WORK ? work : MAX_WORK;
  return effort->work < MAX_WORK || emu_invalid(err, "The template takes too much work to evaluate.");
}

/* Stops early, since a value that shares its parts can be far larger than the memory it takes. */
static bool fits(const json_t *value, int levels, size_t *size) {
  *size += BYTES_PER_VALUE + json_string_length(value);
  if (levels < 0 || *size > EMU_MAX_VALUE_BYTES) return false;
  AZ_EACH_ITEM (value, item)
    if (!fits(item, levels - 1, size)) return false;
  AZ_EACH_MEMBER (value, key, member) {
    *size += strlen(key);
    if (!fits(member, levels - 1, size)) return false;
  }
  return true;
}

bool emu_weigh(struct emu_effort *effort, const json_t *value, struct az_error *err) {
  size_t size = 0;
  bool fitting = fits(value, EMU_MAX_NESTING, &size);
  return emu_spend(effort, size, err) &&
         (fitting ||
          emu_invalid(err, "A value is larger than 4 MB, or more than %d levels deep.", EMU_MAX_NESTING));
}
