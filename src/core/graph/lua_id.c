#include "core/graph/lua_id.h"
#include "core/client/wire/url.h"
#include "core/model/id/id.h"
#include "core/model/schema/lua_type.h"
#include "core/state/owners.h"
#include "core/support/digest.h"

static bool is_taken(const struct az_graph *graph, const char *id) {
  return az_state_record(graph->state, id) || az_map_get(&graph->by_id, id);
}

/* A key stays with its resource through a rename, so a later resource of the old name needs another. */
static void choose_key(const struct az_graph *graph, const struct az_vertex *vertex, struct az_buf *id) {
  const struct az_resource *resource = vertex->resource;
  struct az_vector namesakes =
      az_history_named(&graph->history, vertex->type->name, resource->name, resource->aliases);
  AZ_EACH (namesakes, const struct az_record, record) {
    if (az_map_get(&graph->by_id, record->id)) continue;
    az_buf_puts(id, record->id);
    return;
  }

  az_buf_printf(id, AZ_LUA_KEYS "%s/", vertex->type->name);
  az_url_escape(id, resource->name, strlen(resource->name));
  size_t size = id->size;
  for (unsigned number = 2; !id->failed && is_taken(graph, id->data); number++) {
    az_buf_truncate(id, size);
    az_buf_printf(id, "+%u", number);
  }
}

/* Names do not say which subscription they are in, but the resource that gave them does. */
static void follow_container(struct az_vertex *vertex, const char *given, struct az_vector referred,
                             struct az_buf *id) {
  const char *path = given + az_id_subscription_size(given);
  AZ_EACH_VERTEX (referred, other) {
    size_t size = other->id && !vertex->resource->client ? az_id_subscription_size(other->id) : 0;
    if (!size || !other->id[size] || !az_id_within(path, other->id + size)) continue;

    vertex->place_client = other->client;
    az_buf_printf(id, "%.*s%s", (int)size, other->id, path);
    return;
  }
  az_buf_puts(id, given);
}

static bool is_spelt_otherwise(const char *other, const char *id) {
  return other && strcmp(az_id_name(other), az_id_name(id)) != 0;
}

/* The id in the spelling that the stack knows it by, or NULL. What it has let go of keeps its id too. */
static const char *known_spelling(const struct az_graph *graph, const char *id) {
  const struct az_record *record = az_state_record(graph->state, id);
  const struct az_vertex *vertex = az_map_get(&graph->by_id, id);
  if (record || vertex) return record ? record->id : vertex->id;

  const char *released = NULL;
  for (record = az_state_container(graph->state, id); record && !released;
       record = az_state_container(graph->state, record->id))
    released = az_released_id(az_json_folded(record->owners, id, strlen(id)));
  return released;
}

void az_lua_id_tell_case_apart(const struct az_graph *graph, struct az_buf *id) {
  enum { DIGEST_BYTES = 8 };
  bool collides = is_spelt_otherwise(known_spelling(graph, id->data), id->data);
  if (!collides && az_state_record(graph->state, id->data)) return;

  const char *name = az_id_name(id->data);
  unsigned char digest[AZ_SHA256_SIZE];
  char suffix[2 * DIGEST_BYTES + 1];
  size_t size = id->size;
  id->failed |= !az_sha256(name, strlen(name), digest);
  az_hex(digest, DIGEST_BYTES, suffix);
  if (az_buf_printf(id, "+%s", suffix) && !collides && !known_spelling(graph, id->data))
    az_buf_truncate(id, size);
}

char *az_lua_id(const struct az_graph *graph, struct az_vertex *vertex, const json_t *placement,
                struct az_vector referred, struct az_error *err) {
  const char *given = json_string_value(placement);
  if (!json_is_null(placement) && !az_id_valid(given)) {
    az_error_set(err, AZ_VALIDATION, "the names that place it must be plain text, and not secret");
    return NULL;
  }

  AZ_AUTO_BUF id = {0};
  if (given)
    follow_container(vertex, given, referred, &id);
  else
    choose_key(graph, vertex, &id);

  if (!id.failed && vertex->type->traits.case_sensitive) az_lua_id_tell_case_apart(graph, &id);

  char *text = az_buf_take(&id);
  if (!text) az_fail_memory(err);
  return text;
}
