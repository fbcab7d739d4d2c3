/* Builds the graph before any request: first every id that can be known, then the edges, then a check for
 * cycles. An edge comes from an Output, from `dependsOn`, from lying in another resource, or from an id
 * written as text. An id that rests on an answer is left to the planner. */
#include "core/graph/build.h"
#include "core/graph/precedence.h"
#include "core/model/id/id.h"
#include "core/model/schema/locations.h"
#include <assert.h>
#include <stdlib.h>
#include <string.h>

static const struct az_facts *facts_of(struct az_evaluation *eval, const struct az_vertex *vertex) {
  (void)eval;
  return &vertex->facts;
}

static bool place_and_locate(struct az_evaluation *eval, struct az_error *err) {
  struct az_vertex *vertex = eval->vertex;
  if (az_evaluation_place(eval, err) != AZ_DONE) return false;
  return vertex->resource->external ||
         az_evaluation_locate(eval, vertex->record, &vertex->facts, err) == AZ_DONE;
}

/* Of a resource from outside the graph, only the id and the location matter. */
static struct az_vertex *add_foreign(const struct az_evaluation *outer, const struct az_resource *resource,
                                     struct az_error *err) {
  struct az_vertex *vertex = az_graph_add(outer->graph, resource, err);
  struct az_evaluation eval = az_offline_evaluation(outer->graph, vertex, outer->purpose);
  return vertex && place_and_locate(&eval, err) ? vertex : NULL;
}

static struct az_vertex *take_in(struct az_evaluation *eval, json_int_t handle, struct az_error *err) {
  const struct az_hooks *hooks = &eval->graph->settings->hooks;
  const struct az_resource *resource = hooks->find(hooks->context, handle);
  if (resource) return add_foreign(eval, resource, err);
  az_error_set(err, AZ_PROGRAM, "uses a resource that no longer exists");
  return NULL;
}

struct az_evaluation az_offline_evaluation(struct az_graph *graph, struct az_vertex *vertex,
                                           enum az_purpose purpose) {
  static const struct az_evaluation_methods methods = {.facts = facts_of, .take_in = take_in};
  assert(purpose <= AZ_TO_SHOW);
  return (struct az_evaluation){.methods = &methods, .purpose = purpose, .graph = graph, .vertex = vertex};
}

/* The declared resource that has this id, or holds it. */
static struct az_vertex *owner_of(const struct az_graph *graph, const char *id) {
  struct az_vertex *vertex = az_map_get(&graph->by_id, id);
  return vertex ? vertex : az_id_find_container(&graph->by_id, id);
}

static bool link_named(struct az_evaluation *eval, const json_t *ids, struct az_error *err) {
  AZ_EACH_ITEM (ids, item)
    if (!link_named(eval, item, err)) return false;
  if (!json_is_string(ids)) return true;
  return az_graph_link(eval->graph, eval->vertex, owner_of(eval->graph, json_string_value(ids)), err);
}

static bool link_explicit(struct az_evaluation *eval, struct az_error *err) {
  const json_t *given = eval->vertex->resource->depends_on;
  if (!given) return true;
  json_auto_t *ids = NULL;
  return az_evaluation_evaluate(eval, given, &ids, err) == AZ_DONE && link_named(eval, ids, err);
}

/* Whether a resource that has yet to be linked names the evaluation's in `dependsOn`. A mistake in that is
 * reported when its own turn comes, but AZ_PENDING is left in `err`. */
static bool is_awaited_by(const struct az_evaluation *eval, struct az_vertex *later, struct az_error *err) {
  struct az_evaluation own = az_offline_evaluation(eval->graph, later, eval->purpose);
  if (!link_explicit(&own, err)) return false;

  AZ_EACH_VERTEX (later->needs, need)
    if (need == eval->vertex) return true;
  return false;
}

static bool link_id(struct az_evaluation *eval, const char *text, struct az_error *err) {
  struct az_vertex *vertex = eval->vertex;
  if (!text || *text != '/' || !az_id_valid(text)) return true;
  struct az_vertex *owner = owner_of(eval->graph, text);
  if (!owner || owner == vertex || (vertex->id && az_id_within(owner->id, vertex->id))) return true;

  /* What is imported exists already, and may well refer to something that refers back. And `dependsOn`
   * counts for more than an id in a text. */
  bool is_later = owner->position > vertex->position;
  err->kind = AZ_OK;
  if (is_later && (vertex->resource->import || is_awaited_by(eval, owner, err))) return true;
  return err->kind != AZ_PENDING && az_graph_link(eval->graph, vertex, owner, err);
}

static bool link_ids(struct az_evaluation *eval, const json_t *value, struct az_error *err) {
  AZ_EACH_ITEM (value, item)
    if (!link_ids(eval, item, err)) return false;
  AZ_EACH_MEMBER (value, key, member)
    if (!link_id(eval, key, err) || !link_ids(eval, member, err)) return false;
  return link_id(eval, json_string_value(value), err);
}

static bool link_body(struct az_evaluation *eval, struct az_error *err) {
  struct az_vertex *vertex = eval->vertex;
  if (eval->purpose == AZ_TO_LINK && !az_marks_have(vertex->declared_marks, AZ_OUTPUT)) {
    vertex->facts.body = json_incref(vertex->resource->declaration.body);
    vertex->facts.marks = vertex->declared_marks;
  } else if (az_evaluation_prepare(eval, vertex->record, &vertex->facts, err) != AZ_DONE) {
    return false;
  }
  if (!link_ids(eval, vertex->facts.body, err)) return false;

  /* No rule looks at a free-form body, and the plan works it out again. A site has thousands. */
  if (eval->purpose == AZ_TO_LINK && vertex->type->traits.free_form) az_facts_clear(&vertex->facts);
  return true;
}

static bool place(struct az_evaluation *eval, struct az_error *err) {
  const char *type_name = eval->vertex->type->name;
  if (eval->purpose == AZ_TO_SHOW && eval->vertex->type->provider)
    return az_fail(err, AZ_TEMPLATE,
                   "is of the type %s, which a provider in Lua makes; a template cannot hold it", type_name);

  AZ_EACH_ITEM (eval->vertex->resource->warnings, warning)
    if (!az_warn(eval->graph->notes, err, "%s", json_string_value(warning))) return false;
  return place_and_locate(eval, err);
}

/* Once every id is known that can be, for a resource may lie in one that is declared after it. */
static bool link(struct az_evaluation *eval, struct az_error *err) {
  struct az_vertex *vertex = eval->vertex;
  if (vertex->id && !az_vertex_link_container(eval->graph, vertex, err)) return false;
  if (!link_explicit(eval, err)) return false;
  if (!vertex->resource->external && !link_body(eval, err)) return false;
  return vertex->id || az_vector_add(&eval->graph->late, vertex, err);
}

/* `done` counts the vertices that need not be worked on again. */
static enum az_outcome for_each(struct az_graph *graph, const struct az_build *build, size_t *done,
                                bool (*work)(struct az_evaluation *eval, struct az_error *err)) {
  for (; *done < build->count && !graph->notes->halted; ++*done) {
    struct az_evaluation eval = az_offline_evaluation(graph, graph->vertices.items[*done], build->purpose);
    struct az_error err;
    if (work(&eval, &err)) continue;
    if (err.kind == AZ_PENDING) return AZ_WAIT;
    az_fail_vertex(graph, eval.vertex, &err);
  }
  return az_done_if(!az_has_failed(graph->notes));
}

/* A walk in depth, on the heap since a chain may be as long as the stack is large. */
struct visit {
  enum { UNSEEN, OPEN, CLOSED } mark;
  size_t needs_seen;
  struct az_vertex *from, *next;
};

static bool refuse_cycle(struct az_graph *graph, const struct visit visits[], const struct az_vertex *start) {
  AZ_AUTO_BUF names = {0};
  const struct az_vertex *vertex = start;
  do {
    az_buf_printf(&names, "%s -> ", vertex->resource->name);
    vertex = visits[vertex->position].next;
  } while (vertex != start);

  struct az_error err;
  az_error_set(&err, AZ_VALIDATION, "dependency cycle: %s%s", az_buf_text(&names), start->resource->name);
  return az_fail_vertex(graph, start, &err);
}

static bool walk_from(struct az_graph *graph, struct visit visits[], struct az_vertex *vertex) {
  while (vertex) {
    struct visit *visit = &visits[vertex->position];
    if (visit->needs_seen == vertex->needs.count) {
      visit->mark = CLOSED;
      vertex = visit->from;
      continue;
    }

    visit->mark = OPEN;
    visit->next = vertex->needs.items[visit->needs_seen++];
    struct visit *onward = &visits[visit->next->position];
    if (onward->mark == OPEN) return refuse_cycle(graph, visits, visit->next);
    if (onward->mark == CLOSED) continue;
    onward->from = vertex;
    vertex = visit->next;
  }
  return true;
}

static bool check_cycles(struct az_graph *graph) {
  struct az_error err;
  struct visit *visits = calloc(graph->vertices.count + 1, sizeof *visits);
  if (!visits) {
    az_fail_memory(&err);
    return az_fail_run(graph->notes, &err);
  }

  bool ok = true;
  AZ_EACH_VERTEX (graph->vertices, vertex)
    if (ok && visits[vertex->position].mark == UNSEEN) ok = walk_from(graph, visits, vertex);
  free(visits);
  return ok;
}

/* No constructor sees the stack's location. */
static bool check_location(struct az_graph *graph) {
  const char *given = graph->settings->location, *meant = given ? az_location_meant(given) : NULL;
  struct az_error err;
  return !meant || az_warn(graph->notes, &err, "the stack's location: " AZ_LOCATION_SLIP, given, meant) ||
         az_fail_run(graph->notes, &err);
}

enum az_outcome az_graph_build(struct az_graph *graph, struct az_build *build) {
  if (!build->has_begun) {
    build->has_begun = true;
    build->count = graph->vertices.count;
    if (!check_location(graph)) return AZ_FAIL;
  }
  if (build->placed < build->count) AZ_TRY(for_each(graph, build, &build->placed, place));
  AZ_TRY(for_each(graph, build, &build->linked, link));

  struct az_error err;
  if (!az_graph_link_by_rules(graph, &err)) return az_done_if(az_fail_run(graph->notes, &err));
  return az_done_if(check_cycles(graph));
}

json_t *az_graph_describe(struct az_graph *graph, const struct az_resource *resource, struct az_error *err) {
  struct az_evaluation eval = az_offline_evaluation(graph, NULL, AZ_TO_SHOW);
  struct az_vertex *vertex = eval.vertex = add_foreign(&eval, resource, err);
  if (!vertex) return NULL;
  struct az_facts *facts = &vertex->facts;
  if (!resource->external && az_evaluation_prepare(&eval, vertex->record, facts, err) != AZ_DONE) return NULL;

  bool lacks_location = resource->declaration.needs_location && az_mark_of(facts->location) == AZ_UNKNOWN;
  json_auto_t *body = az_json_copy(facts->body);
  if (lacks_location) json_object_del(body, "location");
  json_auto_t *description = json_pack("{s:b, s:O}", "lacksLocation", lacks_location, "body", body);
  if (description && (!vertex->id || json_object_set_new(description, "id", json_string(vertex->id)) == 0))
    return json_incref(description);
  az_fail_memory(err);
  return NULL;
}
