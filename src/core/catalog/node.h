/* Turns the lines of a section into schemas. */
#ifndef AZ_NODE_H
#define AZ_NODE_H

#include "core/catalog/archive.h"
#include "core/catalog/catalog.h"

/* Where a schema was read from. */
struct az_node {
  struct az_schema schema;
  struct az_section *section;
  json_int_t number;
  struct az_line *line;
  struct az_node *next; /* among those loaded together */
};

/* The schema on the line that `reference` numbers, with all that it reaches. */
const struct az_schema *az_node_load(struct az_section *section, const json_t *reference,
                                     struct az_error *err);

#endif
