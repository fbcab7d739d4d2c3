/* An ordered set of structs whose first member is `char *key`. Keys ignore case, and '/' sorts before every
 * other character, so that whatever lies inside an ARM id comes straight after it. Start from {0}. */
#ifndef EMU_TREE_H
#define EMU_TREE_H

#include <stdbool.h>
#include <stddef.h>

struct emu_tree {
  void *root;
};

/* The key must be new. False when out of memory. */
bool emu_tree_add(struct emu_tree *tree, void *entry);
void emu_tree_remove(struct emu_tree *tree, void *entry);
/* The entry whose key is the first `size` bytes of `key`, or NULL. */
void *emu_tree_find(const struct emu_tree *tree, const char *key, size_t size);
/* The first entry that sorts after `key`, or NULL. */
void *emu_tree_after(const struct emu_tree *tree, const char *key);
void emu_tree_clear(struct emu_tree *tree, void (*free_entry)(void *entry));

#endif
