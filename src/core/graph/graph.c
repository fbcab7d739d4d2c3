#include "core/graph/graph.h"
#include "core/model/id/id.h"
#include "core/model/id/naming.h"
#include "core/support/limits.h"
#include "core/support/text.h"
#include <stdlib.h>
#include <string.h>

void az_vertex_forget_changes(struct az_vertex *vertex) {
  az_pattern_set_free(&vertex->changed);
  json_decref(vertex->changed_patterns);
  json_decref(vertex->changes);
  vertex->changed = (struct az_pattern_set){0};
  vertex->changed_patterns = vertex->changes = NULL;
}

bool az_graph_open(struct az_graph *graph, const struct az_run_settings *settings,
                   const struct az_state *state, struct az_notes *notes, struct az_error *err) {
  *graph = (struct az_graph){
      .settings = settings,
      .state = state,
      .notes = notes,
      .functions = {.call = settings->hooks.call, .context = settings->hooks.context, .calls = json_object()},
      .by_handle = json_object(),
      .edges = json_object(),
  };
  if (!graph->functions.calls || !graph->by_handle || !graph->edges) return az_fail_memory(err);
  if (!az_redactor_learn(notes->redactor, settings->tags)) return az_fail_memory(err);
  return az_history_open(&graph->history, state, notes->redactor, err);
}

void az_graph_close(struct az_graph *graph) {
  AZ_EACH_VERTEX (graph->vertices, vertex) {
    az_facts_clear(&vertex->facts);
    az_vector_free(&vertex->needs);
    az_vertex_forget_changes(vertex);
    free(vertex->id);
    free(vertex);
  }
  az_vector_free(&graph->vertices);
  az_vector_free(&graph->late);
  az_history_close(&graph->history);
  az_map_free(&graph->by_id);
  az_map_free(&graph->read_ids);
  az_map_free(&graph->by_name);
  az_map_free(&graph->expected);
  az_map_free_vectors(&graph->inside);
  az_map_free(&graph->written_earlier);
  az_map_free(&graph->removed_earlier);
  json_decref(graph->functions.calls);
  json_decref(graph->functions.earlier);
  json_decref(graph->outputs);
  json_decref(graph->invocations);
  json_decref(graph->by_handle);
  json_decref(graph->edges);
  *graph = (struct az_graph){0};
}

struct az_vertex *az_graph_add(struct az_graph *graph, const struct az_resource *resource,
                               struct az_error *err) {
  if (graph->vertices.count >= AZ_MAX_RESOURCES) {
    az_error_set(err, AZ_LIMIT, "a stack holds at most %d resources; split it", AZ_MAX_RESOURCES);
    return NULL;
  }

  struct az_vertex *vertex = calloc(1, sizeof *vertex);
  if (!vertex || !az_vector_add(&graph->vertices, vertex, err)) {
    free(vertex);
    az_fail_memory(err);
    return NULL;
  }
  *vertex = (struct az_vertex){.resource = resource,
                               .position = graph->vertices.count - 1,
                               .type = resource->declaration.type,
                               .client = resource->client ? resource->client : graph->settings->client,
                               .declared_marks = az_value_marks(resource->declaration.body),
                               .facts.unmade = true};

  json_t *position = json_integer((json_int_t)vertex->position);
  const char *key = (const char *)&resource->handle;
  if (json_object_setn_new_nocheck(graph->by_handle, key, sizeof resource->handle, position) != 0) {
    az_fail_memory(err);
    return NULL;
  }
  bool noted = resource->external || az_history_note_declared(&graph->history, resource, err);
  return noted ? vertex : NULL;
}

/* Most vertices have a few needs, which are searched. Only the further ones are in the set of edges. */
bool az_graph_link(struct az_graph *graph, struct az_vertex *vertex, struct az_vertex *need,
                   struct az_error *err) {
  enum { MOST_SEARCHED = 16 };
  struct az_vector *needs = &vertex->needs;
  if (!need) return true;
  for (size_t i = 0; i < needs->count && i < MOST_SEARCHED; i++)
    if (needs->items[i] == need) return true;

  const struct az_vertex *edge[] = {vertex, need};
  if (needs->count < MOST_SEARCHED) return az_vector_add(needs, need, err);
  if (json_object_getn(graph->edges, (const char *)edge, sizeof edge)) return true;
  if (json_object_setn_nocheck(graph->edges, (const char *)edge, sizeof edge, json_true()) != 0)
    return az_fail_memory(err);
  return az_vector_add(needs, need, err);
}

static bool refuse_twin(const struct az_vertex *twin, const char *what, const char *value,
                        struct az_error *err) {
  return az_fail(err, AZ_VALIDATION, "is declared twice: its duplicate '%s' (%s) has the same %s, %s",
                 twin->resource->name, twin->resource->where, what, value);
}

/* A logical name may recur under another parent, unless a name is derived from it: two would be equal, and
 * many must be unique across Azure. */
static bool register_name(struct az_graph *graph, struct az_vertex *vertex, struct az_error *err) {
  const char *name = vertex->resource->name, *id = vertex->id;
  bool derived =
      vertex->automatic && strcmp(az_id_name(id), az_id_name(name)) != 0 && !az_fixed_name(vertex->type);
  /* The address of a container's list stands for its id, which is much longer. */
  void *scope = derived ? NULL : az_map_find(&graph->inside, id, az_id_container_size(id, strlen(id)));
  AZ_AUTO_TEXT *key = az_text_format("%p\n%s\n%s", scope, vertex->type->name, name);
  if (!key) return az_fail_memory(err);

  const struct az_vertex *twin = az_map_get(&graph->by_name, key);
  if (twin && strcmp(twin->resource->name, name) == 0)
    return refuse_twin(twin, "logical name and type", vertex->type->name, err);
  return az_map_put(&graph->by_name, key, vertex, err);
}

static bool register_containers(struct az_graph *graph, struct az_vertex *vertex, struct az_error *err) {
  AZ_AUTO_TEXT *id = strdup(vertex->id);
  if (!id) return az_fail_memory(err);
  for (size_t size = strlen(id); (size = az_id_container_size(id, size));) {
    id[size] = '\0';
    if (!az_map_append(&graph->inside, id, vertex, err)) return false;
  }
  return true;
}

bool az_graph_register(struct az_graph *graph, struct az_vertex *vertex, struct az_error *err) {
  if (!register_containers(graph, vertex, err)) return false;
  if (vertex->resource->external) return az_map_put(&graph->read_ids, vertex->id, vertex, err);

  const struct az_vertex *twin = az_map_get(&graph->by_id, vertex->id);
  if (twin) return refuse_twin(twin, "id", vertex->id, err);
  return az_map_put(&graph->by_id, vertex->id, vertex, err) && register_name(graph, vertex, err);
}

struct az_vertex *az_graph_find(const struct az_graph *graph, json_int_t handle) {
  const json_t *position = json_object_getn(graph->by_handle, (const char *)&handle, sizeof handle);
  return position ? graph->vertices.items[json_integer_value(position)] : NULL;
}

struct az_vertex *az_graph_subject(const struct az_graph *graph, const json_t *output) {
  struct az_output read;
  return az_output_read(output, &read) && read.kind <= AZ_INVOKE ? az_graph_find(graph, read.subject) : NULL;
}

struct az_vertex *az_graph_parent(const struct az_graph *graph, const char *id) {
  return az_map_find(&graph->by_id, id, az_id_container_size(id, strlen(id)));
}

struct az_vector az_graph_inside(const struct az_graph *graph, const char *id) {
  return az_map_items(&graph->inside, id);
}

/* An id that is presumed not to have changed is that of the record with the vertex's name. */
static bool may_have_any_id(const struct az_graph *graph, const struct az_vertex *vertex) {
  const struct az_resource *resource = vertex->resource;
  if (vertex->id || !vertex->id_presumed) return !vertex->id;
  return !resource->external &&
         az_history_named(&graph->history, vertex->type->name, resource->name, resource->aliases).count == 0;
}

bool az_graph_note_expected(struct az_graph *graph, struct az_error *err) {
  az_map_free(&graph->expected);
  AZ_EACH_VERTEX (graph->late, vertex)
    if (may_have_any_id(graph, vertex) && !az_map_put(&graph->expected, vertex->type->name, vertex, err))
      return false;
  return true;
}

struct az_error_source az_vertex_source(const struct az_vertex *vertex) {
  if (!vertex) return (struct az_error_source){.name = "outputs"};
  return (struct az_error_source){vertex->resource->name, vertex->resource->where, vertex->id, true};
}

bool az_fail_vertex(struct az_graph *graph, const struct az_vertex *vertex, const struct az_error *err) {
  struct az_error_source source = az_vertex_source(vertex);
  az_note_failure(graph->notes, &source, err, NULL);
  return false;
}
