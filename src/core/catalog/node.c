#include "core/catalog/node.h"

/* Nodes wait in a queue, since a chain of references may be longer than the stack is deep. */
struct loading {
  struct az_section *section;
  struct az_node *first, **end;
  struct az_error *err;
};

static bool damaged(const struct loading *loading) {
  return az_archive_damaged(loading->section->archive, loading->err);
}

/* The schema that a line holds or will hold once the queue is done. Its kind is known at once. */
static const struct az_schema *reach(struct loading *loading, const json_t *reference) {
  struct az_section *section = loading->section;
  json_int_t number = json_integer_value(reference);
  struct az_line *line = az_archive_line(section->archive, &section->lines, number, loading->err);
  if (!line) return NULL;
  if (line->node) return &line->node->schema;

  const json_t *kind = json_object_get(line->value, "k");
  if (!json_is_integer(kind) || json_integer_value(kind) < 0 || json_integer_value(kind) > AZ_SCHEMA_UNION)
    return damaged(loading), NULL;
  struct az_node *node = az_pool_alloc(section->archive->pool, 1, sizeof(*node), loading->err);
  if (!node) return NULL;
  *node = (struct az_node){.schema = {.kind = json_integer_value(kind), .node = node},
                           .section = section,
                           .number = number,
                           .line = line};
  line->node = *loading->end = node;
  loading->end = &node->next;
  return &node->schema;
}

static const struct az_property *read_members(struct loading *loading, const json_t *fields,
                                              bool with_schemas, size_t *out_count) {
  *out_count = json_array_size(fields) / 3;
  struct az_property *members =
      az_pool_alloc(loading->section->archive->pool, *out_count, sizeof(*members), loading->err);
  for (size_t i = 0; members && i < *out_count; i++) {
    members[i].name = json_string_value(json_array_get(fields, 3 * i));
    members[i].flags = json_integer_value(json_array_get(fields, 3 * i + 1));
    if (!members[i].name) return damaged(loading), NULL;
    if (with_schemas) members[i].schema = reach(loading, json_array_get(fields, 3 * i + 2));
    if (with_schemas && !members[i].schema) return NULL;
  }
  return members;
}

static bool read_properties(struct loading *loading, const json_t *line, struct az_schema *schema) {
  schema->properties = read_members(loading, json_object_get(line, "p"), true, &schema->property_count);
  return schema->properties != NULL;
}

static bool read_choices(struct loading *loading, const json_t *line, struct az_schema *schema) {
  bool with_schemas = schema->kind != AZ_SCHEMA_ENUM;
  schema->choices = read_members(loading, json_object_get(line, "c"), with_schemas, &schema->choice_count);
  if (!schema->choices) return false;
  if (schema->choice_count == 0 && schema->kind != AZ_SCHEMA_VARIANTS) return damaged(loading);
  for (size_t i = 0; with_schemas && i < schema->choice_count; i++) {
    /* A choice stands for the same value as its owner, so a circle of choices would never end. */
    enum az_schema_kind kind = schema->choices[i].schema->kind;
    if (schema->kind == AZ_SCHEMA_UNION ? kind == AZ_SCHEMA_UNION : kind != AZ_SCHEMA_OBJECT)
      return damaged(loading);
  }
  return true;
}

static bool read_item(struct loading *loading, const json_t *reference, struct az_schema *schema) {
  schema->item = reach(loading, reference);
  return schema->item != NULL;
}

static bool fill(struct loading *loading, const json_t *line, struct az_schema *schema) {
  const json_t *min = json_object_get(line, "<"), *max = json_object_get(line, ">");
  const json_t *item = json_object_get(line, "i");
  schema->name = json_string_value(json_object_get(line, "n"));
  schema->sensitive = json_is_true(json_object_get(line, "s"));
  schema->open = json_is_true(json_object_get(line, "o"));
  schema->has_min = json_is_integer(min);
  schema->has_max = json_is_integer(max);
  schema->min = json_integer_value(min);
  schema->max = json_integer_value(max);
  schema->pattern = json_string_value(json_object_get(line, "r"));
  switch (schema->kind) {
  case AZ_SCHEMA_ENUM:
  case AZ_SCHEMA_UNION: return read_choices(loading, line, schema);
  case AZ_SCHEMA_ARRAY: return read_item(loading, item, schema);
  case AZ_SCHEMA_OBJECT:
    return read_properties(loading, line, schema) && (!item || read_item(loading, item, schema));
  case AZ_SCHEMA_VARIANTS:
    schema->discriminator = json_string_value(json_object_get(line, "d"));
    if (!schema->discriminator) return damaged(loading);
    return read_properties(loading, line, schema) && read_choices(loading, line, schema);
  default: return true;
  }
}

const struct az_schema *az_node_load(struct az_section *section, const json_t *reference,
                                     struct az_error *err) {
  struct loading loading = {.section = section, .end = &loading.first, .err = err};
  const struct az_schema *schema = reach(&loading, reference);
  for (struct az_node *node = loading.first; schema && node; node = node->next)
    if (!fill(&loading, node->line->value, &node->schema)) schema = NULL;
  /* A later call must not find the nodes that a failure left half made. */
  for (struct az_node *node = loading.first; !schema && node; node = node->next) node->line->node = NULL;
  return schema;
}

bool az_schema_descriptions(const struct az_schema *schema, const json_t **out, struct az_error *err) {
  *out = NULL;
  if (!schema->node || !schema->node->section->descriptions.bounds) return true;
  struct az_section *section = schema->node->section;
  const struct az_line *line =
      az_archive_line(section->archive, &section->descriptions, schema->node->number, err);
  if (line) *out = line->value;
  return line != NULL;
}
