/* The simplest of Resource Graph: `Resources`, then any of `where <field> <==|=~|!=|!~> '<text>'`, `project`
 * and `limit`. */
#include "emulator/provider.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"
#define FIELD "%127[A-Za-z0-9_.-]"
enum { MAX_STEPS = 32, FIELD_SIZE = 128 };

struct step {
  enum { WHERE, PROJECT, LIMIT } kind;
  char field[FIELD_SIZE], relation[3], text[1024]; /* for PROJECT, `text` is the list of fields */
  long left;
};

struct query {
  struct step steps[MAX_STEPS];
  size_t count;
};

/* Gives the size of the step's text, or 0 if it is not understood. */
static int parse_step(const char *text, struct step *step) {
  static const char *const RELATIONS[] = {"==", "=~", "!=", "!~", NULL};
  int size = 0;
  (void)sscanf(text, " | where " FIELD " %2[=~!] %*1['\"]%1023[^'\"]%*1['\"]%n", step->field, step->relation,
               step->text, &size);
  if (size) return step->kind = WHERE, az_text_among(step->relation, RELATIONS) ? size : 0;
  (void)sscanf(text, " | project%*[" BLANKS "]%1023[A-Za-z0-9_," BLANKS "]%n", step->text, &size);
  if (size) return step->kind = PROJECT, size;
  (void)sscanf(text, " | limit %9[0-9]%n", step->text, &size);
  if (!size) (void)sscanf(text, " | take %9[0-9]%n", step->text, &size);
  step->kind = LIMIT;
  step->left = strtol(step->text, NULL, 10);
  return size;
}

static bool parse_query(const char *text, struct query *query, struct az_error *err) {
  text += strspn(text, BLANKS);
  bool known = az_text_starts(text, "resources");
  if (known) text += strlen("resources");
  for (int size; known && query->count < MAX_STEPS && (size = parse_step(text, &query->steps[query->count]));
       query->count++)
    text += size;
  return (known && !text[strspn(text, BLANKS)]) ||
         emu_refuse(err, 400, "InvalidQuery",
                    "The emulator has only Resources, where, project and limit, not '%s'.", text);
}

static json_t *project(const json_t *row, const char *fields) {
  json_auto_t *projected = json_object();
  for (size_t size; fields += strspn(fields, "," BLANKS), (size = strcspn(fields, "," BLANKS));
       fields += size) {
    json_t *value = json_object_getn(row, fields, size);
    if (json_object_setn(projected, fields, size, value ? value : json_null())) return NULL;
  }
  return json_incref(projected);
}

static bool passes(struct step *step, const json_t *row) {
  if (step->kind == LIMIT) return step->left-- > 0;
  const char *value = az_json_text(row, step->field);
  bool equal =
      value && (step->relation[1] == '~' ? az_text_same(value, step->text) : !strcmp(value, step->text));
  return equal == (step->relation[0] == '=');
}

/* Gives what is left of the row, null if it is filtered out, or NULL for want of memory. */
static json_t *apply(struct query *query, size_t index, json_t *row) {
  if (!row || index == query->count) return json_incref(row);
  struct step *step = &query->steps[index];
  if (step->kind != PROJECT) return passes(step, row) ? apply(query, index + 1, row) : json_null();
  json_auto_t *projected = project(row, step->text);
  return apply(query, index + 1, projected);
}

static bool add_columns(json_t *row, const char *id, const char *given_type) {
  size_t subscription = az_id_subscription_size(id), group = az_id_group_size(id);
  size_t subscription_start = strlen("/subscriptions/"),
         group_start = subscription + strlen("/resourceGroups/");
  AZ_AUTO_TEXT *type = az_text_lower(given_type ? given_type : "");
  AZ_AUTO_TEXT *folded = az_text_lower(id);
  return folded && az_json_put(row, "type", json_string(type)) &&
         az_json_put(row, "tenantId", json_string(EMU_TENANT)) &&
         az_json_put(row, "subscriptionId",
                     json_stringn(id + subscription_start, subscription - subscription_start)) &&
         az_json_put(row, "resourceGroup", json_stringn(folded + group_start, group - group_start));
}

static json_t *find_rows(struct emu *emu, struct query *query, const json_t *subscriptions,
                         struct az_error *err) {
  json_auto_t *rows = emu_made(json_array(), err);
  EMU_EACH_RECORD(&emu->store, "", record) {
    json_auto_t *body = NULL;
    if (!rows || !emu_tracked(emu, record, &body, err)) return NULL;
    if (!body) continue;
    if (!add_columns(body, record->id, az_json_text(body, "type"))) return emu_made(NULL, err);
    if (json_array_size(subscriptions) && !az_json_lists(subscriptions, az_json_text(body, "subscriptionId")))
      continue;
    json_t *row = apply(query, 0, body);
    if (!json_is_null(row) && json_array_append_new(rows, row)) return emu_made(NULL, err);
  }
  return json_incref(rows);
}

bool emu_graph_query(struct emu *emu, struct emu_call *call, struct az_error *err) {
  const char *text = az_json_text(call->body, "query"),
             *token = az_json_text(call->body, "options.$skipToken");
  struct query query = {0};
  json_auto_t *rows = parse_query(text ? text : "", &query, err)
                          ? find_rows(emu, &query, az_json_member(call->body, "subscriptions"), err)
                          : NULL;
  if (!rows) return false;
  size_t total = json_array_size(rows), next = token ? strtoul(token, NULL, 10) : 0;
  size_t size = emu_page_size(emu, json_integer_value(az_json_at(call->body, "options.$top")));
  json_auto_t *page = json_array();
  for (; next < total && json_array_size(page) < size; next++)
    if (json_array_append(page, json_array_get(rows, next))) return az_fail_memory(err);
  return emu_answer(call, 200,
                    json_pack("{s:I,s:I,s:s,s:O}", "totalRecords", (json_int_t)total, "count",
                              (json_int_t)json_array_size(page), "resultTruncated", "false", "data", page),
                    err) &&
         (next >= total || az_json_put(call->answer, "$skipToken", json_sprintf("%zu", next)) ||
          az_fail_memory(err));
}
