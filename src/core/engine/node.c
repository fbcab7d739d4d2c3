/* Nodes, and the lists and indexes that hold them. */
#include "core/engine/node.h"
#include "core/model/id.h"
#include "core/support/text.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool az_list_add(struct az_list *list, void *item, struct az_error *err) {
  if (list->count == list->capacity) {
    size_t capacity = 2 * list->capacity + 2;
    void **items = realloc(list->items, capacity * sizeof *items);
    if (!items) return az_fail_memory(err);
    list->items = items;
    list->capacity = capacity;
  }
  list->items[list->count++] = item;
  return true;
}

struct az_node *az_node_new(struct az_run *run, struct az_list *list, struct az_error *err) {
  struct az_node *node = calloc(1, sizeof *node);
  if (node && az_list_add(list, node, err)) {
    node->run = run;
    node->position = list->count - 1;
    return node;
  }
  free(node);
  az_fail_memory(err);
  return NULL;
}

void az_node_clear(struct az_node *node) {
  json_t *held[] = {node->record,  node->body,          node->location, node->live,
                    node->changes, node->record_before, node->payload,  node->failure};
  for (size_t i = 0; i < sizeof held / sizeof *held; i++) json_decref(held[i]);
  if (node->op) az_op_free(node->op);
  free(node->id);
  free(node->reason);
  free(node->note);
  free(node->etag);
  free(node->needs.items);
}

const char *az_node_name(const struct az_node *node) {
  if (node->resource) return node->resource->name;
  return node->record ? az_json_text(node->record, "name") : "outputs";
}

bool az_node_need(struct az_node *node, struct az_node *other, struct az_error *err) {
  const struct az_node *edge[] = {node, other};
  if (!other || json_object_getn(node->run->edges, (const char *)edge, sizeof edge)) return true;
  if (json_object_setn_nocheck(node->run->edges, (const char *)edge, sizeof edge, json_true()) != 0)
    return az_fail_memory(err);
  return az_list_add(&node->needs, other, err);
}

bool az_index_add(json_t *index, const char *id, size_t position, struct az_error *err) {
  AZ_AUTO_TEXT *key = az_text_lower(id);
  return (key && json_object_set_new(index, key, json_integer((json_int_t)position)) == 0) ||
         az_fail_memory(err);
}

struct az_node *az_index_find(const json_t *index, const struct az_list *list, const char *id, size_t size) {
  const json_t *position = az_json_folded(index, id, size);
  return position ? list->items[json_integer_value(position)] : NULL;
}

struct az_node *az_index_container(const json_t *index, const struct az_list *list, const char *id) {
  struct az_node *found = NULL;
  for (size_t size = strlen(id); !found && (size = az_id_container_size(id, size));)
    found = az_index_find(index, list, id, size);
  return found;
}

bool az_text_set(char **field, struct az_error *err, const char *format, ...) {
  char *text;
  va_list arguments;
  va_start(arguments, format);
  int size = vasprintf(&text, format, arguments);
  va_end(arguments);
  if (size < 0) return az_fail_memory(err);
  free(*field);
  *field = text;
  return true;
}

bool az_value_set(json_t **field, json_t *value, struct az_error *err) {
  if (!value) return az_fail_memory(err);
  json_decref(*field);
  *field = value;
  return true;
}
