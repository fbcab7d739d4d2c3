/* From the name of a field to its path in a resource, and from there to its values. */
#include "core/language/policy/internal.h"

enum { MAX_STEPS = 128, WORK_PER_VALUE = 16 };

json_t *pol_path_parse(const char *text) {
  json_auto_t *path = json_array();
  while (*text && json_array_size(path) < MAX_STEPS) {
    bool spreads = strncmp(text, "[*]", 3) == 0;
    size_t size = spreads ? 3 : 1 + strcspn(text + 1, ".[");
    if (json_array_append_new(path, spreads ? json_null() : json_stringn_nocheck(text, size)) != 0)
      return NULL;
    text += size + (text[size] == '.');
  }
  return json_incref(path);
}

void pol_path_write(struct az_buf *out, const json_t *path) {
  AZ_EACH_ITEM (path, step) {
    if (step_index && !json_is_null(step)) az_buf_puts(out, ".");
    az_buf_puts(out, json_is_null(step) ? "[*]" : json_string_value(step));
  }
}

bool pol_path_starts(const json_t *path, const json_t *prefix) {
  if (!json_is_array(prefix) || json_array_size(prefix) > json_array_size(path)) return false;
  AZ_EACH_ITEM (prefix, step)
    if (pol_equal(step, json_array_get(path, step_index)) != POL_TRUE) return false;
  return true;
}

bool pol_path_spreads(const json_t *path, size_t from) {
  AZ_EACH_ITEM (path, step)
    if (step_index >= from && json_is_null(step)) return true;
  return false;
}

static bool is_tag(const char *field) {
  return az_text_starts(field, "tags.") || az_text_starts(field, "tags[");
}

bool pol_is_alias(const char *field) { return strchr(field, '/') && !is_tag(field); }

static bool is_of_identity(const char *field) {
  static const char *const NAMES[] = {"type", "name", "fullName", "id", NULL};
  return az_text_among(field, NAMES);
}

bool pol_is_field(const char *field) {
  static const char *const ROOTS[] = {"location", "kind",  "tags",      "identity",         "sku",
                                      "plan",     "zones", "managedBy", "extendedLocation", "properties"};
  if (is_tag(field) || pol_is_alias(field)) return true;
  for (const char *bracket = field; (bracket = strchr(bracket, '[')); bracket++)
    if (strncmp(bracket, "[*]", 3) != 0) return false;

  size_t size = strcspn(field, ".[");
  for (size_t i = 0; i < sizeof ROOTS / sizeof *ROOTS; i++)
    if (strlen(ROOTS[i]) == size && az_text_same_start(field, ROOTS[i], size)) return true;
  return is_of_identity(field);
}

/* tags.name, tags[name] or tags['name'], in which '' is an apostrophe. */
static json_t *path_of_tag(const char *field) {
  const char *name = field + strlen("tags["), *end = name + strlen(name);
  bool bracketed = name[-1] == '[' && end > name && end[-1] == ']';
  end -= bracketed;
  bool quoted = bracketed && end - name >= 2 && *name == '\'' && end[-1] == '\'';

  AZ_AUTO_BUF key = {0};
  for (name += quoted, end -= quoted; name < end; name++) {
    az_buf_append(&key, name, 1);
    if (quoted && name[0] == '\'' && name[1] == '\'') name++;
  }
  return json_pack("[so]", "tags", tpl_text_of(&key));
}

static json_t *find_path(struct pol_evaluation *evaluation, const char *field) {
  if (is_tag(field)) return path_of_tag(field);
  if (pol_is_alias(field))
    return pol_alias_resolve(evaluation->policies, evaluation->type, field, evaluation->err);
  if (pol_is_field(field)) return pol_path_parse(field);
  return tpl_fail(evaluation->err, "'%.200s' is neither a field of every resource nor an alias", field);
}

const json_t *pol_path_of(struct pol_evaluation *evaluation, const char *field) {
  json_t *path = json_object_get(evaluation->type->paths, field);
  if (!path) {
    path = find_path(evaluation, field);
    if (json_object_set_new_nocheck(evaluation->type->paths, field, path) != 0) return NULL;
  }
  if (az_is_pending(path))
    json_decref(pol_doubt(evaluation,
                          "the path of the alias %.300s is not known; `azlua policy pull` saves it", field));
  return path;
}

const struct pol_turn *pol_turn_of(const struct pol_evaluation *evaluation, const json_t *path) {
  const struct pol_turn *turn = evaluation->turn;
  while (turn && !pol_path_starts(path, turn->path)) turn = turn->outer;
  return turn;
}

struct selection {
  const json_t *path;
  json_t *values;
  size_t visited;
  bool uncounted; /* an array on the way is not known */
};

static bool collect(struct selection *selection, const json_t *value, size_t at) {
  const json_t *step = json_array_get(selection->path, at);
  selection->visited++;
  if (!step) return json_array_append(selection->values, value ? (json_t *)value : json_null()) == 0;

  if (az_is_pending(value)) {
    selection->uncounted |= pol_path_spreads(selection->path, at);
    return json_array_append_new(selection->values, az_unknown_new(false)) == 0;
  }
  if (!json_is_null(step)) return collect(selection, az_json_member(value, json_string_value(step)), at + 1);

  AZ_EACH_ITEM (value, item)
    if (!collect(selection, item, at + 1)) return false;
  return true;
}

static void note_doubt(struct pol_evaluation *evaluation, const char *field, const json_t *values) {
  if (evaluation->type_alone || !az_holds_pending(values)) return;
  bool secret = az_value_holds(values, AZ_WITHHELD);
  json_decref(pol_doubt(evaluation, "%.300s %s", field, secret ? "holds a secret" : "is not known yet"));
}

static json_t *list_of(json_t *value) {
  json_auto_t *list = json_array();
  return json_array_append(list, value) == 0 ? json_incref(list) : NULL;
}

json_t *pol_select(struct pol_evaluation *evaluation, const char *field) {
  bool is_type = az_text_same(field, "type");
  if (is_type) return list_of(json_object_get(evaluation->identity, "type"));
  if (evaluation->type_alone) return json_incref(evaluation->policies->unknown);

  evaluation->reads |= POL_READS_REQUEST;
  *stpncpy(evaluation->field, field, sizeof evaluation->field - 1) = '\0';
  const json_t *path = pol_path_of(evaluation, field);
  if (!path || az_is_pending(path)) return az_json_share(path);
  if (json_is_false(path)) return strstr(field, "[*]") ? json_array() : list_of(json_null());

  const struct pol_turn *turn = pol_turn_of(evaluation, path);
  const json_t *start = turn                    ? turn->member
                        : is_of_identity(field) ? evaluation->identity
                                                : evaluation->resource;
  json_auto_t *values = json_array();
  struct selection selection = {.path = path, .values = values};
  if (!collect(&selection, start, turn ? json_array_size(turn->path) : 0) ||
      !az_expansion_spend(&evaluation->policies->expansion, selection.visited * WORK_PER_VALUE,
                          evaluation->err))
    return NULL;

  note_doubt(evaluation, field, values);
  return json_incref(selection.uncounted ? evaluation->policies->unknown : values);
}
