/* Which resources come and go with their parent, and how each resource is done away with: by a DELETE, by a
 * reset, or not at all. Whatever else a DELETE takes with it is named here, for the plan to show. */
#include "core/providers/arm/lifetime.h"
#include "core/model/diff/rewrite.h"
#include "core/model/id/id.h"
#include "core/model/schema/answer.h"
#include "core/providers/arm/conditional.h"
#include "core/providers/arm/managed.h"
#include "core/providers/arm/methods.h"
#include "core/providers/arm/outlasted.h"
#include "core/support/text.h"
#include <string.h>

static bool is_member_of(const struct az_subject *subject, const struct az_subject *parent) {
  const char *segment = strrchr(subject->type->name, '/') + 1;
  AZ_EACH_COLLECTION (parent->type->rules, collection)
    if (az_text_same(collection->child, segment)) return true;
  return false;
}

/* Without a rule, only a setting of a resource that is ours can be taken to have come with it. */
bool az_arm_is_built_in(const struct az_subject *subject, const struct az_subject *parent) {
  const struct az_rules *rules = subject->type->rules;
  const struct az_schema *name = subject->type->name_rule;
  if (rules->built_in.given) return true;
  if (!parent || az_id_is_group(parent->id) || is_member_of(subject, parent)) return false;

  /* Only this run can have moved it under a parent that this run has made. */
  if (rules->moves_by_write) return subject->newborn;
  if (az_json_lists(rules->made_by_azure.named, az_id_name(subject->id))) return true;

  bool singleton = name && name->kind == AZ_SCHEMA_ENUM && name->choice_count == 1;
  if (singleton && !rules->optional) return true;
  return subject->newborn && az_text_same(az_id_name(subject->id), "default");
}

/* Sets `out` to the body of the reset, unless there is none or Azure has not told a value that it needs. */
static bool make_reset(const struct az_subject *subject, json_t **out, struct az_error *err) {
  const struct az_built_in *rule = &subject->type->rules->built_in;
  if (!rule->reset || az_json_lists(rule->except, az_id_name(subject->id))) return true;

  json_auto_t *body = az_body_settle(subject->type, rule->reset);
  if (!body) return az_fail_memory(err);
  AZ_EACH_MEMBER (rule->copy, path, from) {
    const json_t *value = az_json_at(subject->record->baseline, json_string_value(from));
    if (!value || json_is_null(value) || az_value_holds(value, AZ_DIGEST)) return true;
    if (!az_json_set(&body, az_rewrite_default(body, path, value), err)) return false;
  }
  return az_json_set(out, json_incref(body), err);
}

static bool dispose_of_built_in(const struct az_subject *subject, bool container_goes, struct az_removal *out,
                                struct az_error *err) {
  if (container_goes) {
    out->kind = AZ_TAKEN_ALONG;
    return az_text_set(&out->note, err, "comes and goes with its parent");
  }

  if (!make_reset(subject, &out->body, err)) return false;
  out->kind = out->body ? AZ_RESET : AZ_LEFT;
  return az_text_set(&out->note, err, "comes and goes with its parent; it is %s",
                     out->body ? "reset" : "left as it is");
}

json_t *az_arm_delete_query(const struct az_subject *subject) {
  const struct az_rules *rules = subject->type->rules;
  json_auto_t *query = az_json_copy(subject->record->delete_query);
  AZ_EACH_RULE (rules->delete_query, rules->delete_query_count, rule) {
    if (!rule->fallback || (json_object_get(query, rule->name) && !subject->detaches)) continue;
    if (json_object_set_new(query, rule->name, json_string(rule->fallback)) != 0) return NULL;
  }

  const char *purge = subject->record->purge ? rules->soft_delete.query : NULL;
  if (purge && json_object_set_new(query, purge, json_string("true")) != 0) return NULL;
  return json_incref(query);
}

/* Azure's answer has ids that the declaration leaves to it. */
static bool find_takes(const struct az_subject *subject, json_t **out, struct az_error *err) {
  const struct az_rules *rules = subject->type->rules;
  const struct az_record *record = subject->record;
  json_auto_t *matches = json_array();
  AZ_EACH_RULE (rules->takes, rules->take_count, rule) {
    if (!az_conditional_find(rule, record->declared, matches)) return az_fail_memory(err);
    if (!az_conditional_find(rule, record->seen ? record->seen : record->baseline, matches))
      return az_fail_memory(err);
  }

  AZ_EACH_ITEM (matches, match) {
    const char *id = az_json_text(match, "value");
    if (!id || !az_id_valid(id) || az_json_lists(*out, id)) continue;
    if (!az_json_append(out, json_string(id), err)) return false;
  }
  return true;
}

static const char *after_delete(const struct az_subject *subject) {
  const struct az_soft_delete *rule = &subject->type->rules->soft_delete;
  if (subject->record->purge && rule->purge) return "it is then purged, for good";
  return rule->at ? "Azure keeps it for a while, and creating it again recovers it"
                  : "Azure keeps its name for a while, unless purgeOnDelete is set first";
}

static bool describe_delete(const struct az_subject *subject, char **out, struct az_error *err) {
  const struct az_rules *rules = subject->type->rules;
  json_auto_t *query = az_arm_delete_query(subject);
  AZ_AUTO_BUF note = {0};
  AZ_EACH_MEMBER (query, name, value)
    az_buf_printf(&note, "%s%s=%s", note.size ? ", " : "DELETE carries ", name, json_string_value(value));

  if (rules->delete_note) az_buf_printf(&note, "%s%s", note.size ? "; " : "", rules->delete_note);
  if (rules->no_delete.url) az_buf_puts(&note, "it is deleted through its parent's data plane");
  if (rules->soft_delete.given) az_buf_printf(&note, "%s%s", note.size ? "; " : "", after_delete(subject));

  if (!query || note.failed) return az_fail_memory(err);
  return note.size == 0 || az_text_set(out, err, "%s", note.data);
}

/* The id of the declaration whose write takes the subject to another parent, by the rule `movesByWrite`; or
 * NULL. */
static const char *find_new_id(const struct az_run_view *view, const struct az_subject *subject) {
  for (size_t i = 0; subject->type->rules->moves_by_write && i < az_view_count(view); i++) {
    struct az_declared other = az_view_at(view, i);
    if (!other.id || other.resource->external || !az_text_same(other.type->name, subject->type->name))
      continue;
    if (az_text_same(az_id_name(other.id), az_id_name(subject->id)) && !az_text_same(other.id, subject->id))
      return other.id;
  }
  return NULL;
}

bool az_arm_dispose(struct az_provider *provider, const struct az_subject *subject, bool container_goes,
                    struct az_removal *out, struct az_error *err) {
  const struct az_rules *rules = subject->type->rules;
  const char *new_id = find_new_id(az_arm_view(provider), subject);
  if (new_id) {
    out->kind = AZ_LEFT;
    return az_text_set(&out->note, err, "it moves to %s, and no DELETE is sent", new_id);
  }
  if (az_is_outlasted(subject) && !container_goes) {
    out->kind = AZ_DELETED;
    return az_text_set(&out->note, err, "it is ended by a further request, of the kind %s",
                       rules->outlasted_by.ends);
  }

  bool has_delete = rules->built_in.delete_in & az_id_scope(subject->id);
  bool is_built_in = rules->built_in.given || (subject->record->built_in && !rules->moves_by_write);
  if (is_built_in && (container_goes || !has_delete))
    return dispose_of_built_in(subject, container_goes, out, err);

  if (container_goes && (rules->no_delete.given || rules->goes_with_parent)) {
    out->kind = AZ_TAKEN_ALONG;
    return az_text_set(&out->note, err, "goes with its parent");
  }
  if (rules->no_delete.given && !rules->no_delete.url) {
    out->kind = AZ_LEFT;
    return az_text_set(&out->note, err, "Azure cannot delete it alone, so it stays in its parent");
  }

  out->kind = AZ_DELETED;
  if (!az_arm_stack_takes(subject, &out->also_deletes, err)) return false;

  return find_takes(subject, &out->also_deletes, err) && describe_delete(subject, &out->note, err);
}
