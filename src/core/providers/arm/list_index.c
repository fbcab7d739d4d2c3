/* Works out, once for a run, which listings may show each record of the state and each import: that of its
 * own group or parent, and, where a stack is spread over many of those, that of the whole subscription. A
 * record whose next step needs a GET anyway is left out, so no listing is read for its sake. */
#include "core/providers/arm/list_index.h"
#include "core/model/id/id.h"
#include "core/providers/arm/reading.h"
#include "core/support/text.h"
#include <stdlib.h>
#include <string.h>

enum {
  USUAL_PAGE = 100,
  /* Fewer requests than this all go out at once, and a subscription's listings would only add to the wait. */
  FEWEST_WORTH_WIDENING = 50,
  READ_BURST = 250 /* past that many, each read costs time */
};

/* Any other record is about to get a new baseline, which only a GET can give. */
static bool is_at_rest(const struct az_record *record) {
  return record->status == AZ_READY && record->baseline && !record->seen && !record->seal;
}

bool az_list_index_suits(const struct az_subject *subject) {
  const struct az_rules *rules = subject->type->rules;
  if (rules->part_count > 0 || rules->carries_template || !az_arm_has_get(subject)) return false;

  /* `exclusive` asks that nothing else is there, and an entry may leave things out. */
  if (subject->resource && subject->resource->exclusive) return false;
  if (!subject->record) return subject->resource && subject->resource->import;
  return az_text_same(subject->record->api_version, subject->type->api_version);
}

/* False if the run will not ask a listing about the record. */
static bool describe(const struct az_run_view *view, const struct az_record *record, struct az_subject *out) {
  if (!is_at_rest(record) || record->provider) return false;

  *out = (struct az_subject){.id = record->id, .record = record};
  struct az_declared declared = az_view_written(view, record->id);
  if (declared.id) {
    out->type = declared.type;
    out->resource = declared.resource;
  } else if (az_view_count(view) == 0 || az_view_has_late_ids(view)) {
    struct az_error ignored; /* whoever reads the record meets it again */
    out->type = az_catalog_type(view->settings->catalog, record->type, record->api_version, &ignored);
  }
  return out->type && az_list_index_suits(out);
}

static struct az_list_query *query_at(struct az_list_index *list_index, const struct az_type *type,
                                      const char *path, size_t size, struct az_error *err) {
  AZ_AUTO_TEXT *key = az_text_format("%s %.*s", type->api_version, (int)size, path);
  struct az_list_query *query = az_map_get(&list_index->queries, key);
  if (query) return query;

  query = key ? calloc(1, sizeof *query) : NULL;
  if (query) query->path = strndup(path, size);
  if (!query || !query->path || !az_map_put(&list_index->queries, key, query, err)) {
    if (query) free(query->path);
    free(query);
    az_fail_memory(err);
    return NULL;
  }
  query->type = type;
  return query;
}

static bool add_target(struct az_list_query *query, struct az_list_target *target, struct az_error *err) {
  query->missing++;
  query->saves++;
  return az_vector_add(&query->targets, target, err);
}

static bool add(struct az_list_index *list_index, const struct az_subject *subject, struct az_error *err) {
  size_t size = (size_t)(az_id_name(subject->id) - subject->id - 1);
  struct az_list_query *query = query_at(list_index, subject->type, subject->id, size, err);
  if (!query) return false;

  struct az_list_target *target = calloc(1, sizeof *target);
  if (!target || !az_map_put(&list_index->targets, subject->id, target, err)) {
    free(target);
    return az_fail_memory(err);
  }
  target->id = subject->id;
  target->own = query;
  query->members++;
  return add_target(query, target, err);
}

/* The parent's listing, if its entries hold this kind of child, in the shape of the child's API version. */
static struct az_list_query *holder_of(const struct az_list_index *list_index,
                                       const struct az_list_target *child) {
  const char *path = child->own->path, *kind = az_id_name(path);
  const struct az_list_target *parent = az_map_find(&list_index->targets, path, (size_t)(kind - path - 1));
  if (!parent || !az_text_same(parent->own->type->api_version, child->own->type->api_version)) return NULL;

  AZ_EACH_COLLECTION (parent->own->type->rules, collection)
    if (az_text_same(collection->child, kind)) return parent->own;
  return NULL;
}

static size_t pages_of(const struct az_list_query *query) { return 1 + query->members / USUAL_PAGE; }

/* The requests that the query's members take, by that listing or by GET. */
static size_t cost_of(const struct az_list_query *query) {
  if (query->targets.count < AZ_GETS_PER_PAGE) return query->targets.count;
  return pages_of(query);
}

/* A type that is no child is listed for the whole subscription, whatever group or resource its members lie
 * in. */
static bool widen(struct az_list_index *list_index, struct az_list_query *query, struct az_error *err) {
  const char *name = query->type->name;
  size_t size = az_id_subscription_size(query->path);
  if (!size || !az_id_group_size(query->path) || strchr(name, '/') != strrchr(name, '/')) return true;

  AZ_AUTO_TEXT *path = az_text_format("%.*s/providers/%s", (int)size, query->path, name);
  if (!path) return az_fail_memory(err);
  struct az_list_query *wider = query->wider = query_at(list_index, query->type, path, strlen(path), err);
  if (!wider) return false;

  wider->members += query->members;
  wider->missing += query->missing;
  wider->saves += cost_of(query);
  AZ_EACH (query->targets, struct az_list_target, target)
    if (!az_vector_add(&wider->targets, target, err)) return false;
  return true;
}

static bool widen_all(struct az_list_index *list_index, struct az_error *err) {
  size_t count = list_index->queries.values.count;
  for (size_t i = 0; i < count; i++)
    if (!widen(list_index, list_index->queries.values.items[i], err)) return false;

  /* Pages come one after the other, so a few groups with many members are better listed side by side. */
  AZ_EACH (list_index->queries.values, struct az_list_query, query)
    if (query->wider && query->wider->saves < AZ_GETS_PER_PAGE * pages_of(query->wider)) query->wider = NULL;
  return true;
}

/* Children have no wider listing. But those of our own parent are mostly ours, so that one request is likely
 * to do for two or three. */
static void lower_bar(struct az_list_index *list_index, const struct az_state *state) {
  AZ_EACH (list_index->queries.values, struct az_list_query, query) {
    const struct az_list_target *member = query->targets.items[0];
    const struct az_record *parent = az_state_container(state, member->id);
    query->serves_pair = parent && !az_id_is_group(parent->id) && query->members < AZ_GETS_PER_PAGE;
  }
}

static bool add_all(struct az_list_index *list_index, const struct az_run_view *view, struct az_error *err) {
  AZ_EACH_RECORD (view->state, record) {
    struct az_subject subject;
    if (describe(view, record, &subject) && !add(list_index, &subject, err)) return false;
  }

  for (size_t i = 0; i < az_view_count(view); i++) {
    struct az_declared declared = az_view_at(view, i);
    struct az_subject subject = {.id = declared.id, .type = declared.type, .resource = declared.resource};
    if (!declared.id || declared.record || declared.type->provider || !az_list_index_suits(&subject))
      continue;
    if (!add(list_index, &subject, err)) return false;
  }

  AZ_EACH (list_index->targets.values, struct az_list_target, target) {
    target->parents = holder_of(list_index, target);
    if (target->parents && !add_target(target->parents, target, err)) return false;
  }

  size_t cost = 0;
  AZ_EACH (list_index->queries.values, const struct az_list_query, query) cost += cost_of(query);
  if (cost > READ_BURST) lower_bar(list_index, view->state);
  return cost < FEWEST_WORTH_WIDENING || widen_all(list_index, err);
}

/* With half an index, some records would wait for a listing that does not know them. */
bool az_list_index_take(struct az_list_index *list_index, const struct az_run_view *view,
                        struct az_error *err) {
  list_index->is_taken = true;
  if (add_all(list_index, view, err)) return true;

  az_list_index_free(list_index);
  return false;
}

void az_list_index_free(struct az_list_index *list_index) {
  AZ_EACH (list_index->targets.values, struct az_list_target, target) {
    json_decref(target->entry);
    free(target);
  }
  AZ_EACH (list_index->queries.values, struct az_list_query, query) {
    az_op_drop(&query->op);
    az_vector_free(&query->targets);
    free(query->path);
    free(query);
  }
  az_map_free(&list_index->targets);
  az_map_free(&list_index->queries);
}
