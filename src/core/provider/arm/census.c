#include "core/provider/arm/census.h"
#include "core/model/hosted.h"
#include "core/model/id.h"
#include "core/provider/arm/reading.h"
#include "core/support/text.h"
#include <stdlib.h>
#include <string.h>

/* Any other record is about to get a new baseline, which only a GET can give. */
static bool is_at_rest(const struct az_record *record) {
  return record->status == AZ_READY && record->baseline && !record->seen && !record->seal;
}

bool az_census_suits(const struct az_subject *subject) {
  const struct az_rules *rules = subject->type->rules;
  if (rules->part_count > 0 || rules->carries_template || !az_arm_has_get(subject)) return false;

  /* `exclusive` asks that nothing else is there, and an entry may leave things out. */
  if (subject->resource && subject->resource->exclusive) return false;
  return az_text_same(subject->record->api_version, subject->type->api_version);
}

/* False if the run will not ask a listing about the record. */
static bool describe(const struct az_graph *graph, const struct az_record *record, struct az_subject *out) {
  if (!is_at_rest(record) || az_is_hosted(record->type)) return false;

  *out = (struct az_subject){.id = record->id, .record = record};
  const struct az_vertex *vertex = az_map_get(&graph->by_id, record->id);
  if (vertex) {
    out->type = vertex->type;
    out->resource = vertex->resource;
  } else if (graph->vertices.count == 0 || graph->late.count > 0) {
    struct az_error ignored; /* whoever reads the record meets it again */
    out->type = az_catalog_type(graph->settings->catalog, record->type, record->api_version, &ignored);
  }
  return out->type && az_census_suits(out);
}

static struct az_roll *roll_of(struct az_census *census, const struct az_subject *subject,
                               struct az_error *err) {
  int size = (int)(az_id_name(subject->id) - subject->id - 1);
  AZ_AUTO_TEXT *key = az_text_format("%s %.*s", subject->type->api_version, size, subject->id);
  struct az_roll *roll = az_map_get(&census->rolls, key);
  if (roll) return roll;

  roll = key ? calloc(1, sizeof *roll) : NULL;
  if (roll) roll->path = strndup(subject->id, (size_t)size);
  if (!roll || !roll->path || !az_map_put(&census->rolls, key, roll, err)) {
    if (roll) free(roll->path);
    free(roll);
    az_fail_memory(err);
    return NULL;
  }
  roll->type = subject->type;
  return roll;
}

static bool enrol(struct az_roll *roll, struct az_sought *sought, struct az_error *err) {
  roll->missing++;
  return az_vector_add(&roll->sought, sought, err);
}

static bool add(struct az_census *census, const struct az_subject *subject, struct az_error *err) {
  struct az_roll *roll = roll_of(census, subject, err);
  if (!roll) return false;

  struct az_sought *sought = calloc(1, sizeof *sought);
  if (!sought || !az_map_put(&census->sought, subject->id, sought, err)) {
    free(sought);
    return az_fail_memory(err);
  }
  sought->record = subject->record;
  sought->own = roll;
  return enrol(roll, sought, err);
}

/* The parent's roll, if its entries hold this kind of child, in the shape of the child's API version. */
static struct az_roll *holder_of(const struct az_census *census, const struct az_sought *child) {
  const char *path = child->own->path, *kind = az_id_name(path);
  const struct az_sought *parent = az_map_find(&census->sought, path, (size_t)(kind - path - 1));
  if (!parent || !az_text_same(parent->record->api_version, child->record->api_version)) return NULL;

  AZ_EACH_COLLECTION (parent->own->type->rules, collection)
    if (az_text_same(collection->child, kind)) return parent->own;
  return NULL;
}

static bool add_all(struct az_census *census, const struct az_graph *graph, struct az_error *err) {
  AZ_EACH_RECORD (graph->state, record) {
    struct az_subject subject;
    if (describe(graph, record, &subject) && !add(census, &subject, err)) return false;
  }

  AZ_EACH (census->sought.values, struct az_sought, sought) {
    sought->parents = holder_of(census, sought);
    if (sought->parents && !enrol(sought->parents, sought, err)) return false;
  }
  return true;
}

/* Half a census would have some wait for a listing that does not know them. */
bool az_census_take(struct az_census *census, const struct az_graph *graph, struct az_error *err) {
  census->is_taken = true;
  if (add_all(census, graph, err)) return true;

  az_census_free(census);
  return false;
}

void az_census_free(struct az_census *census) {
  AZ_EACH (census->sought.values, struct az_sought, sought) {
    json_decref(sought->entry);
    free(sought);
  }
  AZ_EACH (census->rolls.values, struct az_roll, roll) {
    az_op_drop(&roll->op);
    az_vector_free(&roll->sought);
    free(roll->path);
    free(roll);
  }
  az_map_free(&census->sought);
  az_map_free(&census->rolls);
}
