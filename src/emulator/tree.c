#include "emulator/tree.h"

#include "core/os/tree.h"
#include "core/support/text.h"
#include <search.h>
#include <stdint.h>
#include <string.h>

enum { LONGEST_CHARACTER = 4 };

struct probe {
  const char *key;
  size_t size;
  const void **nearest;
};

static int rank(char c) { return c == '/' ? 1 : c ? (unsigned char)az_char_lower(c) + 1 : 0; }

static bool is_ascii(char c) { return (unsigned char)c < 0x80; }

/* Writes the first character in lower case, and gives its size. */
static size_t fold_first(const char *text, size_t size, char out[LONGEST_CHARACTER]) {
  size_t used = 1;
  while (used < size && used < LONGEST_CHARACTER && (text[used] & 0xC0) == 0x80) used++;
  az_text_fold(text, used, out);
  return used;
}

/* The ids in one container share a long start. Gives a size of that which ends with a whole character. */
static size_t skip_equal(const char *a, size_t size, const char *b) {
  enum { STRIDE = 16 };
  size_t shorter = strnlen(b, size), same = 0;
  shorter = strnlen(a, shorter);
  while (same + STRIDE < shorter && memcmp(a + same, b + same, STRIDE) == 0) same += STRIDE;
  while (same > 0 && (a[same] & 0xC0) == 0x80) same--;
  return same;
}

static int compare_keys(const char *a, size_t size, const char *b) {
  for (size_t i = skip_equal(a, size, b); i < size; i++) {
    if (!is_ascii(a[i]) && !is_ascii(b[i])) {
      char first[LONGEST_CHARACTER] = {0}, second[LONGEST_CHARACTER] = {0};
      size_t used = fold_first(a + i, size - i, first);
      fold_first(b + i, SIZE_MAX, second);

      int order = memcmp(first, second, LONGEST_CHARACTER);
      if (order) return order;
      i += used - 1;
      continue;
    }
    if (a[i] != b[i] && rank(a[i]) != rank(b[i])) return rank(a[i]) - rank(b[i]);
    if (!a[i]) return 0;
  }
  return -rank(b[size]);
}

static const char *key_of(const void *entry) { return *(char *const *)entry; }

static int compare_entries(const void *a, const void *b) {
  return compare_keys(key_of(a), SIZE_MAX, key_of(b));
}

static int compare_probe(const void *wanted, const void *entry) {
  const struct probe *probe = wanted;
  return compare_keys(probe->key, probe->size, key_of(entry));
}

/* Never reports a match, so the search runs to a leaf; the last left turn was at the successor. */
static int compare_for_successor(const void *wanted, const void *entry) {
  if (compare_probe(wanted, entry) >= 0) return 1;
  *((const struct probe *)wanted)->nearest = entry;
  return -1;
}

bool emu_tree_add(struct emu_tree *tree, void *entry) { return tsearch(entry, &tree->root, compare_entries); }

void emu_tree_remove(struct emu_tree *tree, void *entry) { tdelete(entry, &tree->root, compare_entries); }

void *emu_tree_find(const struct emu_tree *tree, const char *key, size_t size) {
  void **found = tfind(&(struct probe){key, size, NULL}, &tree->root, compare_probe);
  return found ? *found : NULL;
}

void *emu_tree_after(const struct emu_tree *tree, const char *key) {
  const void *nearest = NULL;
  tfind(&(struct probe){key, SIZE_MAX, &nearest}, &tree->root, compare_for_successor);
  return (void *)nearest;
}

void emu_tree_clear(struct emu_tree *tree, void (*free_entry)(void *entry)) {
  az_tree_clear(&tree->root, compare_entries, free_entry);
}
