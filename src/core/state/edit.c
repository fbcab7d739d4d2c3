/* The edits that a user makes to a state by hand: forgetting, renaming, moving and copying records. None
 * sends anything to Azure, and a crash in a move leaves a record in both states rather than in neither. */
#include "core/state/edit.h"
#include "core/model/id/id.h"
#include "core/state/endpoint.h"
#include "core/state/keys.h"
#include "core/state/owners.h"
#include "core/support/text.h"
#include <string.h>

json_t *az_record_describe(const struct az_record *record) {
  json_auto_t *object = az_record_encode(record);
  json_object_del(object, "key");
  if (!record->dependencies && json_object_set_new(object, "dependencies", json_array()) != 0) return NULL;
  return json_incref(object);
}

static bool is_in_component(const struct az_record *record, const char *component) {
  size_t size = strlen(component);
  return record->component && strncmp(record->name, component, size) == 0 && record->name[size] == '/';
}

static bool fail_unknown(const struct az_state *state, const char *target, struct az_error *err) {
  struct az_suggestion suggestion = {.word = target};
  AZ_EACH_RECORD (state, record) az_suggestion_offer(&suggestion, record->name);
  if (!suggestion.best) return az_fail(err, AZ_STATE, "the state holds no resource '%s'", target);
  return az_fail(err, AZ_STATE, "the state holds no resource '%s'; did you mean '%s'?", target,
                 suggestion.best);
}

static bool fail_ambiguous(const struct az_vector *records, const char *target, struct az_error *err) {
  AZ_AUTO_BUF ids = {0};
  AZ_EACH (*records, const struct az_record, record) az_buf_printf(&ids, "\n  %s", record->id);
  if (ids.failed) return az_fail_memory(err);
  return az_fail(err, AZ_STATE, "several resources are called '%s'; give one's id:%s", target, ids.data);
}

static bool choose(const struct az_state *state, const char *target, struct az_vector *out,
                   bool *out_component, struct az_error *err) {
  const struct az_record *by_id = az_state_record(state, target);
  if (by_id) return az_vector_add(out, by_id, err);

  AZ_EACH_RECORD (state, record)
    if (strcmp(record->name, target) == 0 && !az_vector_add(out, record, err)) return false;
  if (out->count > 1) return fail_ambiguous(out, target, err);
  if (out->count == 1) return true;

  *out_component = true;
  AZ_EACH_RECORD (state, record)
    if (is_in_component(record, target) && !az_vector_add(out, record, err)) return false;
  return out->count > 0 || fail_unknown(state, target, err);
}

json_t *az_state_list(const struct az_state *state, const char *target, struct az_error *err) {
  AZ_AUTO_VECTOR chosen = {0};
  bool is_component;
  if (target && !choose(state, target, &chosen, &is_component, err)) return NULL;
  AZ_EACH_RECORD (state, record)
    if (!target && !az_vector_add(&chosen, record, err)) return NULL;

  json_auto_t *list = json_array();
  AZ_EACH (chosen, const struct az_record, record)
    if (json_array_append_new(list, az_record_describe(record)) != 0) return az_fail_memory(err), NULL;
  return list ? json_incref(list) : (az_fail_memory(err), NULL);
}

/* The record's moves and one more, whose reference it takes. */
static json_t *moves_with(const struct az_record *record, json_t *move) {
  json_auto_t *moves = record->moves ? az_json_copy(record->moves) : json_array();
  return json_array_append_new(moves, move) == 0 ? json_incref(moves) : NULL;
}

static bool rename_one(struct az_state *state, const struct az_record *record, const char *name,
                       const char *component, struct az_error *err) {
  AZ_EACH_RECORD (state, other)
    if (strcmp(other->id, record->id) != 0 && strcmp(other->name, name) == 0 &&
        az_text_same(other->type, record->type))
      return az_fail(err, AZ_STATE, "%s is already called '%s'", other->id, name);

  struct az_record renamed = *record;
  renamed.name = name;
  renamed.component = component;
  return az_state_put(state, &renamed, err);
}

static bool rename_all(struct az_state *state, const struct az_vector *chosen, const struct az_edit *edit,
                       bool is_component, struct az_error *err) {
  if (!is_component) return rename_one(state, chosen->items[0], edit->name, NULL, err);

  size_t size = strlen(edit->target);
  AZ_EACH (*chosen, const struct az_record, record) {
    const char *inner = strlen(record->component) > size ? record->component + size : "";
    AZ_AUTO_TEXT *name = az_text_format("%s%s", edit->name, record->name + size);
    AZ_AUTO_TEXT *component = az_text_format("%s%s", edit->name, inner);
    json_auto_t *moves = moves_with(record, json_pack("{ssss}", "from", edit->target, "to", edit->name));
    if (!name || !component || !moves) return az_fail_memory(err);

    struct az_record moved = *record;
    moved.moves = moves;
    if (!rename_one(state, &moved, name, component, err)) return false;
  }
  return true;
}

static bool let_go_all(struct az_state *state, const struct az_vector *records, struct az_error *err) {
  AZ_AUTO_MAP leaving = {0};
  AZ_EACH (*records, const struct az_record, record)
    if (!az_map_put(&leaving, record->id, record, err)) return false;
  if (!az_state_prepare_drops(state, &leaving, &(struct az_map){0}, err)) return false;

  AZ_EACH (*records, const struct az_record, record)
    if (!az_state_drop(state, record->id, AZ_RELEASED, err)) return false;
  return true;
}

static bool share_place(const struct az_state *from, struct az_state *to, struct az_error *err) {
  const char *here = json_string_value(from->endpoint), *there = json_string_value(to->endpoint);
  if (to->record_count > 0 && az_endpoints_compare(here, there) == AZ_OTHER_PLACE)
    return az_fail(err, AZ_STATE, "the state in %s is for %s, but these resources are at %s",
                   to->store->description, there, here);

  if (to->record_count == 0) az_state_set(to, &to->endpoint, from->endpoint);
  return az_state_claim(to, json_string_value(from->subscription), err);
}

/* A record takes the key of its digests along, so that they keep their meaning. That key serves the records
 * that stay too, so it is never laid open. */
static bool take_in(const struct az_state *from, const struct az_record *record, const struct az_edit *edit,
                    struct az_error *err) {
  struct az_state *to = edit->to;
  struct az_seal seal = *az_state_seal(from, record);
  json_auto_t *moves =
      moves_with(record, json_pack("{ssss}", "project", edit->project, "stack", edit->stack));
  if (!moves) return az_fail_memory(err);

  struct az_record moved = *record;
  if (record->component) moved.moves = moves;
  moved.seal = NULL;
  if (az_record_has_digests(record) && strcmp(seal.stored, to->seal.stored) != 0) {
    if (!az_state_check_key(from, err) || !az_state_check_key(to, err)) return false;
    bool was_exposed = az_key_is_exposed(&seal);
    if (!az_key_wrap(&seal, to->stack_key, err)) return false;
    if (az_key_is_exposed(&seal) && !was_exposed)
      return az_fail(
          err, AZ_STATE,
          "'%s' has secrets that this stack's key protects, and the stack whose state is in %s has no key; "
          "give it one first, with `azlua secret init`. Nothing was moved",
          record->name, to->store->description);
    moved.seal = &seal;
  }

  const struct az_record *there = az_state_record(to, record->id);
  if (there && !az_record_equal(there, &moved))
    return az_fail(err, AZ_STATE, "the state in %s already holds %s", to->store->description, record->id);
  return az_state_put(to, &moved, err);
}

/* An action that was called on a resource stays called, whichever stack has it. */
static bool take_actions(const struct az_state *from, const struct az_map *moving, struct az_state *to,
                         struct az_error *err) {
  json_auto_t *actions = az_json_copy(to->actions);
  AZ_EACH_MEMBER (from->actions, id, calls)
    if (az_map_get(moving, id) && json_object_set(actions, id, calls) != 0) return az_fail_memory(err);
  if (json_object_size(actions) > 0) az_state_set(to, &to->actions, actions);
  return true;
}

/* Between two runs, two deployment stacks may manage one resource. Only a state that has both keeps the one
 * from deleting what the other names. */
static bool check_unshared(const struct az_state *state, const struct az_map *moving, struct az_error *err) {
  AZ_AUTO_MAP owned = {0};
  AZ_EACH (moving->values, const struct az_record, record) {
    AZ_EACH_MEMBER (record->owners, id, entry)
      if (az_record_manages(record, id, entry) && !az_map_put(&owned, id, record, err)) return false;
  }

  AZ_EACH_RECORD (state, record) {
    AZ_EACH_MEMBER (az_map_get(moving, record->id) ? NULL : record->owners, id, entry) {
      const struct az_record *other = az_map_get(&owned, id);
      if (other && az_record_manages(record, id, entry))
        return az_fail(err, AZ_STATE,
                       "'%s' and '%s' both manage %s; have one detach it first. Nothing was moved",
                       other->name, record->name, id);
    }
  }
  return true;
}

static bool hand_over(struct az_state *from, const struct az_vector *chosen, const struct az_edit *edit,
                      struct az_error *err) {
  struct az_state *to = edit->to;
  AZ_AUTO_MAP moving = {0};
  AZ_EACH (*chosen, const struct az_record, record)
    if (!az_map_put(&moving, record->id, record, err)) return false;
  AZ_EACH_RECORD (from, record)
    if (az_id_find_container(&moving, record->id) && !az_map_put(&moving, record->id, record, err))
      return false;

  if (!check_unshared(from, &moving, err)) return false;
  if (!share_place(from, to, err) || !take_actions(from, &moving, to, err)) return false;
  AZ_EACH (moving.values, const struct az_record, record)
    if (!take_in(from, record, edit, err)) return false;

  return let_go_all(from, &moving.values, err);
}

static bool carry_out(struct az_state *state, const struct az_edit *edit, const struct az_vector *chosen,
                      bool is_component, struct az_error *err) {
  switch (edit->kind) {
  case AZ_EDIT_FORGET: return let_go_all(state, chosen, err);
  case AZ_EDIT_RENAME: return rename_all(state, chosen, edit, is_component, err);
  default: return hand_over(state, chosen, edit, err);
  }
}

json_t *az_state_edit(struct az_state *state, const struct az_edit *edit, struct az_error *err) {
  AZ_AUTO_VECTOR chosen = {0};
  bool is_component = false;
  if (!choose(state, edit->target, &chosen, &is_component, err)) return NULL;
  if (!carry_out(state, edit, &chosen, is_component, err)) return NULL;

  json_auto_t *described = NULL;
  AZ_EACH (chosen, const struct az_record, record) {
    const struct az_record *now = az_state_record(edit->to ? edit->to : state, record->id);
    if (!az_json_append(&described, az_record_describe(now ? now : record), err)) return NULL;
  }
  return json_incref(is_component ? described : json_array_get(described, 0));
}

bool az_state_copy(const struct az_state *from, struct az_state *to, struct az_error *err) {
  if (from->serial == 0) return az_fail(err, AZ_STATE, "there is no state in %s", from->store->description);
  if (to->record_count > 0)
    return az_fail(err, AZ_STATE, "the state in %s is not empty", to->store->description);

  if (!share_place(from, to, err)) return false;
  to->seal = from->seal;
  to->seal.cache = to->digest_cache;
  az_state_touch(to);
  az_state_set(to, &to->outputs, from->outputs);
  az_state_set(to, &to->output_sources, from->output_sources);
  az_state_set(to, &to->actions, from->actions);
  az_state_set(to, &to->references, from->references);
  AZ_EACH_RECORD (from, record)
    if (!az_state_put(to, record, err)) return false;
  return true;
}
