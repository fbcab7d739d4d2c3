/* What is settled before a template writes anything: the id of each resource, and what it depends on. */
#include "emulator/template/template.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_RESOURCES = 800 };

char *emu_id_compose(const char *scope, const char *type, const char *names, struct az_error *err) {
  AZ_AUTO_BUF id = {0};
  const char *segment = type + strcspn(type, "/"), *name = names;
  if (az_text_same(type, "Microsoft.Resources/resourceGroups"))
    az_buf_append(&id, scope, az_id_subscription_size(scope));
  else
    az_buf_printf(&id, "%s/providers/%.*s", scope, (int)(segment - type), type);
  while (*segment && segment[1] && *name) {
    int segment_size = 1 + (int)strcspn(segment + 1, "/"), name_size = (int)strcspn(name, "/");
    az_buf_printf(&id, "%.*s/%.*s", segment_size, segment, name_size, name);
    segment += segment_size;
    name += name_size + (name[name_size] == '/');
  }
  if (id.failed) return az_fail_memory(err), NULL;
  if ((*segment && segment[1]) || *name || !az_id_valid(id.data))
    return emu_invalid_null(err, "The type '%s' and the name '%s' do not make a resource id.", type, names);
  return az_buf_take(&id);
}

bool emu_entry_named(const struct emu_entry *entry, const char *name) {
  if (*name == '/') return az_text_same(entry->id, name);
  return az_text_same(entry->symbol, name) || az_text_same(entry->name, name) ||
         (emu_ends(entry->id, name) && entry->id[strlen(entry->id) - strlen(name) - 1] == '/');
}

/* `*out` stays NULL for a field that is absent and not `required`. */
static bool read_text(struct emu_frame *frame, const json_t *source, const char *field, bool required,
                      char **out, struct az_error *err) {
  json_auto_t *value = emu_evaluate(frame, az_json_member(source, field), err);
  if (!value || (json_is_null(value) && !required)) return value;
  if (!json_is_string(value)) return emu_invalid(err, "The '%s' of a resource must be a string.", field);
  return (*out = strdup(json_string_value(value))) || az_fail_memory(err);
}

static bool read_scope(struct emu_frame *frame, const json_t *source, struct az_buf *out,
                       struct az_error *err) {
  AZ_AUTO_TEXT *scope = NULL, *subscription = NULL, *group = NULL;
  if (!read_text(frame, source, "scope", false, &scope, err) ||
      !read_text(frame, source, "subscriptionId", false, &subscription, err) ||
      !read_text(frame, source, "resourceGroup", false, &group, err))
    return false;
  if (subscription)
    az_buf_printf(out, "/subscriptions/%s", subscription);
  else
    az_buf_append(out, frame->scope, group ? az_id_subscription_size(frame->scope) : strlen(frame->scope));
  if (group) az_buf_printf(out, "/resourceGroups/%s", group);
  if (scope && (*scope == '/' || az_text_starts(scope, "Microsoft.Management/managementGroups/")))
    az_buf_truncate(out, 0);
  if (scope && strcmp(scope, "/")) az_buf_printf(out, "%s%s", *scope == '/' ? "" : "/providers/", scope);
  return !out->failed || az_fail_memory(err);
}

static bool prepend(const char *parent, char **text) {
  char *longer = az_text_format("%s/%s", parent, *text);
  free(*text);
  return (*text = longer);
}

static bool read_entry(struct emu_frame *frame, struct emu_entry *entry, const struct emu_entry *parent,
                       struct az_error *err) {
  const json_t *source = entry->source;
  if (az_json_member(source, "copy")) return emu_invalid(err, "The emulator does not have 'copy' loops.");
  if (!read_text(frame, source, "type", true, &entry->type, err) ||
      !read_text(frame, source, "name", true, &entry->name, err) ||
      !read_text(frame, source, "apiVersion", true, &entry->version, err))
    return false;
  bool relative = parent && !strchr(entry->type, '/');
  if (relative && !(prepend(parent->type, &entry->type) && prepend(parent->name, &entry->name)))
    return az_fail_memory(err);

  json_auto_t *condition = emu_evaluate(frame, az_json_member(source, "condition"), err);
  if (!condition) return false;
  if (!json_is_null(condition) && !json_is_boolean(condition))
    return emu_invalid(err, "The condition of '%s' must be a boolean.", entry->name);
  entry->wanted = !json_is_false(condition) && !emu_flag(source, "existing");
  AZ_AUTO_BUF scope = {0};
  return read_scope(frame, source, &scope, err) &&
         (entry->id = emu_id_compose(az_buf_text(&scope), entry->type, entry->name, err));
}

static size_t count_resources(const json_t *resources) {
  size_t count = emu_length(resources);
  AZ_EACH_ITEM (resources, source) count += count_resources(az_json_member(source, "resources"));
  AZ_EACH_MEMBER (resources, symbol, source) count += count_resources(az_json_member(source, "resources"));
  return count;
}

static bool add_entries(struct emu_frame *frame, const json_t *resources, const struct emu_entry *parent,
                        struct az_error *err);

static bool add_entry(struct emu_frame *frame, const json_t *source, const char *symbol,
                      const struct emu_entry *parent, struct az_error *err) {
  struct emu_entry *entry = &frame->entries[frame->entry_count++];
  *entry = (struct emu_entry){.source = source, .symbol = symbol};
  if (!read_entry(frame, entry, parent, err)) return false;
  for (const struct emu_entry *other = frame->entries; entry->wanted && other < entry; other++)
    if (other->wanted && az_text_same(other->id, entry->id))
      return emu_invalid(err, "The template defines '%s' more than once.", entry->id);
  return add_entries(frame, az_json_member(source, "resources"), entry, err);
}

static bool add_entries(struct emu_frame *frame, const json_t *resources, const struct emu_entry *parent,
                        struct az_error *err) {
  AZ_EACH_ITEM (resources, source)
    if (!add_entry(frame, source, NULL, parent, err)) return false;
  AZ_EACH_MEMBER (resources, symbol, source)
    if (!add_entry(frame, source, symbol, parent, err)) return false;
  return true;
}

static bool read_dependencies(struct emu_frame *frame, struct emu_entry *entry, struct az_error *err) {
  json_auto_t *names = emu_evaluate(frame, az_json_member(entry->source, "dependsOn"), err);
  if (!names || !(entry->dependencies = emu_made(json_array(), err))) return false;
  if (!emu_spend(frame->run->effort, json_array_size(names) * frame->entry_count, err)) return false;
  AZ_EACH_ITEM (names, item) {
    const char *name = json_is_string(item) ? json_string_value(item) : "";
    size_t known = json_array_size(entry->dependencies);
    for (size_t i = 0; i < frame->entry_count; i++) {
      bool named = &frame->entries[i] != entry && emu_entry_named(&frame->entries[i], name);
      if (named && json_array_append_new(entry->dependencies, json_integer((json_int_t)i)))
        return az_fail_memory(err);
    }
    if (json_array_size(entry->dependencies) == known)
      return emu_invalid(err, "'%s' depends on '%s', which the template does not define.", entry->name, name);
  }
  return true;
}

static bool check_acyclic(struct emu_frame *frame, struct emu_entry *entry, struct az_error *err) {
  if (entry->state == EMU_RUNNING)
    return emu_invalid(err, "Circular dependency detected on '%s'.", entry->id);
  if (entry->state == EMU_DONE) return true;
  entry->state = EMU_RUNNING;
  AZ_EACH_ITEM (entry->dependencies, index)
    if (!check_acyclic(frame, &frame->entries[json_integer_value(index)], err)) return false;
  entry->state = EMU_DONE;
  return true;
}

bool emu_plan(struct emu_frame *frame, struct az_error *err) {
  const json_t *resources = az_json_member(frame->template, "resources");
  if (!json_is_array(resources) && !json_is_object(resources))
    return emu_invalid(err, "The template has no 'resources'.");
  size_t count = count_resources(resources);
  if (count > MAX_RESOURCES)
    return emu_invalid(err, "A template may have at most %d resources.", MAX_RESOURCES);
  if (!(frame->entries = calloc(count + 1, sizeof *frame->entries))) return az_fail_memory(err);
  if (!add_entries(frame, resources, NULL, err)) return false;
  for (size_t i = 0; i < frame->entry_count; i++)
    if (!read_dependencies(frame, &frame->entries[i], err)) return false;
  for (size_t i = 0; i < frame->entry_count; i++)
    if (!check_acyclic(frame, &frame->entries[i], err)) return false;
  for (size_t i = 0; i < frame->entry_count; i++) frame->entries[i].state = EMU_WAITING;
  frame->planned = true;
  return true;
}

void emu_plan_clear(struct emu_frame *frame) {
  for (size_t i = 0; i < frame->entry_count; i++) {
    struct emu_entry *entry = &frame->entries[i];
    free(entry->type);
    free(entry->name);
    free(entry->version);
    free(entry->id);
    json_decref(entry->dependencies);
  }
  free(frame->entries);
}
