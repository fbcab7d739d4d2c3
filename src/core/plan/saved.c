/* The file of a saved plan: writing it, and refusing one that is damaged, another stack's, or stale. Nothing
 * in it is ever sent. It only has to equal the plan that the applying run makes for itself, so it holds no
 * secret. Every format that was released is read, and only the newest is written. */
#include "core/plan/saved.h"
#include "core/client/client.h"
#include "core/model/diff/likeness.h"
#include "core/os/file.h"
#include "core/os/random.h"
#include "core/plan/report.h"
#include "core/plan/saved_steps.h"
#include "core/plan/saved_values.h"
#include "core/state/endpoint.h"
#include "core/support/digest.h"
#include "core/support/text.h"
#include <string.h>

#define FORMAT "lua-azure plan"
#define SEVERAL_FORMAT "lua-azure plans"
#define ALTERED "is damaged: it has been altered since it was saved"
enum { VERSION = 2, SEVERAL_VERSION = 1, LARGEST_FILE = 1 << 30, SALT_BYTES = 16 };

static const char *endpoint_of(const struct az_graph *graph) {
  const struct az_client *client = graph->settings->client;
  if (graph->settings->is_local) return "local";
  return client ? az_client_endpoint(client) : json_string_value(graph->state->endpoint);
}

/* What keys the fingerprints. Only the stack's key is hidden from readers, so any other is hardened. */
static const char *key_named(const struct az_state *state, const char *name) {
  if (az_text_same(name, "state")) return state->serial ? state->seal.key : NULL;
  return az_text_same(name, "stack") ? state->stack_key : "";
}

static const char *best_key_name(const struct az_state *state) {
  if (state->stack_key) return "stack";
  return state->serial && !state->has_stand_in_key ? "state" : "none";
}

static json_t *describe_origin(const struct az_plan *plan) {
  const struct az_graph *graph = plan->run->graph;
  const struct az_run_settings *settings = graph->settings;
  const struct az_intent *intent = &plan->intent;
  return json_pack(
      "{s:s, s:i, s:I, s:s, s:s, s:s, s:s*, s:s, s:b, s:{s:b, s:b, s:b, s:b, s:b, s:O*, s:O*, s:O*}, s:I}",
      "format", FORMAT, "version", VERSION, "time", settings->time, "project", settings->project, "stack",
      settings->stack, "subscription", settings->subscription, "endpoint", endpoint_of(graph), "keyedBy",
      best_key_name(graph->state), "hardened", !graph->state->stack_key, "options", "destroy",
      intent->goal == AZ_DESTROY, "refresh", intent->read, "force", intent->force, "allowReplace",
      intent->allow_replace, "upgradeApi", settings->upgrades_api, "target", intent->targets, "exclude",
      intent->excluded, "replace", intent->replaced, "serial", graph->state->serial);
}

/* Steps that follow each other are mostly alike, and share what they repeat. */
bool az_capture_step(void *steps, const json_t *step) {
  const json_t *last = json_array_get(steps, json_array_size(steps) - 1);
  return json_array_append_new(steps, az_share_common(step, last)) == 0;
}

/* By member of the file: what the plan shows there, and the values to make its fingerprints of. */
static json_t *capture_lists(const struct az_plan *plan, const json_t *report, const json_t *steps,
                             int version, struct az_error *err) {
  json_auto_t *values = az_step_values(plan, version, err),
              *outputs = values ? az_output_values(plan, err) : NULL;
  return json_pack("{s:[O, O], s:[O, O]}", "steps", steps, values, "outputChanges",
                   json_object_get(report, "outputChanges"), outputs);
}

static json_t *seal_list(const json_t *list, const struct az_seal *seal) {
  return az_steps_seal(json_array_get(list, 0), json_array_get(list, 1), seal);
}

/* Code that cannot be fingerprinted is no reason to fail a plan that nobody may want to save. */
json_t *az_plan_capture(const struct az_plan *plan, const json_t *report, const json_t *steps) {
  const struct az_state *state = plan->run->graph->state;
  struct az_error err;
  json_t *lists = capture_lists(plan, report, steps, VERSION, &err);
  if (!lists) return err.kind == AZ_MEMORY ? NULL : json_pack("{s:s}", "failure", err.message);
  return json_pack("{s:o, s:o, s:s}", "lists", lists, "origin", describe_origin(plan), "key",
                   key_named(state, best_key_name(state)));
}

/* The key of the fingerprints, and a digest that tells it from another. */
static bool derive(const char *key, const char *salt, struct az_seal *out, char check[AZ_DIGEST_SIZE + 1]) {
  *out = (struct az_seal){0};
  unsigned char digest[AZ_SHA256_SIZE];
  if (!az_hmac_sha256(key, strlen(key), salt, strlen(salt), digest)) return false;
  az_hex(digest, sizeof digest, out->key);
  return az_seal_digest_text(out, FORMAT, strlen(FORMAT), check);
}

static bool checksum_of(const json_t *contents, char out[2 * AZ_SHA256_SIZE + 1], struct az_error *err) {
  AZ_AUTO_BUF text = {0};
  unsigned char digest[AZ_SHA256_SIZE];
  if (!az_json_encode(contents, 0, &text, err)) return false;
  if (!az_sha256(text.data, text.size, digest)) return az_fail_memory(err);
  az_hex(digest, sizeof digest, out);
  return true;
}

static bool put(json_t *object, const char *key, json_t *value, struct az_error *err) {
  return json_object_set_new(object, key, value) == 0 || az_fail_memory(err);
}

/* The new file takes the place of whatever has that name, be it a link or a device. */
static bool check_destination(const char *path, struct az_error *err) {
  if (az_file_is_special(path))
    return az_fail(err, AZ_IO, "cannot save the plan as %s: it exists, and is not a regular file", path);
  if (!az_text_same(strrchr(path, '.'), ".lua") || !az_file_exists(path)) return true;
  return az_fail(err, AZ_IO, "cannot save the plan as %s: it would replace a program", path);
}

static bool add_checksum(json_t *contents, struct az_error *err) {
  char checksum[2 * AZ_SHA256_SIZE + 1];
  return checksum_of(contents, checksum, err) && put(contents, "checksum", json_string(checksum), err);
}

/* Fills `contents`, a copy of the capture's origin. */
static bool seal_capture(const json_t *capture, json_t *contents, struct az_error *err) {
  const char *failure = az_json_text(capture, "failure");
  if (failure)
    return az_fail(err, AZ_PLAN, "cannot save the plan, for its code cannot be fingerprinted: %s", failure);

  unsigned char random[SALT_BYTES];
  char salt[2 * SALT_BYTES + 1], check[AZ_DIGEST_SIZE + 1];
  struct az_seal seal;
  if (!az_random(random, sizeof random)) return az_fail(err, AZ_IO, "the system gave no random bytes");
  az_hex(random, sizeof random, salt);
  if (!derive(az_json_text(capture, "key"), salt, &seal, check)) return az_fail_memory(err);

  seal.hardened = json_is_true(json_object_get(contents, "hardened"));
  AZ_EACH_MEMBER (json_object_get(capture, "lists"), member, list)
    if (!put(contents, member, seal_list(list, &seal), err)) return false;
  return put(contents, "salt", json_string(salt), err) &&
         put(contents, "keyCheck", json_string(check), err) && add_checksum(contents, err);
}

static bool write_file(const json_t *contents, const char *path, struct az_error *err) {
  AZ_AUTO_BUF text = {0};
  if (!check_destination(path, err) || !az_json_encode(contents, 2, &text, err)) return false;
  if (!az_buf_puts(&text, "\n")) return az_fail_memory(err);
  return az_file_replace(path, text.data, text.size, err);
}

bool az_capture_save(const json_t *capture, const char *path, struct az_error *err) {
  json_auto_t *contents = az_json_copy(json_object_get(capture, "origin"));
  return seal_capture(capture, contents, err) && write_file(contents, path, err);
}

bool az_captures_save(const json_t *captures, const char *path, struct az_error *err) {
  json_auto_t *contents =
      json_pack("{s:s, s:i, s:[]}", "format", SEVERAL_FORMAT, "version", SEVERAL_VERSION, "plans");
  AZ_EACH_ITEM (captures, capture) {
    json_t *plan = az_json_copy(json_object_get(capture, "origin"));
    if (json_array_append_new(json_object_get(contents, "plans"), plan) != 0) return az_fail_memory(err);
    if (!seal_capture(capture, plan, err)) return false;
  }
  return (contents || az_fail_memory(err)) && add_checksum(contents, err) && write_file(contents, path, err);
}

static bool lists_names(const json_t *saved, const char *path) {
  const json_t *names = az_json_at(saved, path);
  AZ_EACH_ITEM (names, name)
    if (!json_is_string(name)) return false;
  return !names || json_is_array(names);
}

static bool has_all_parts(const json_t *saved) {
  static const char *const TEXTS[] = {"project", "stack", "subscription", "keyedBy", "salt", "keyCheck"};
  for (size_t i = 0; i < sizeof TEXTS / sizeof *TEXTS; i++)
    if (!az_json_text(saved, TEXTS[i])) return false;

  return lists_names(saved, "options.target") && lists_names(saved, "options.exclude") &&
         lists_names(saved, "options.replace") && json_is_array(json_object_get(saved, "steps"));
}

static bool check_file(json_t *saved, const char *format, int newest, struct az_error *err) {
  json_int_t version = json_integer_value(json_object_get(saved, "version"));
  if (!az_text_same(az_json_text(saved, "format"), format) || version < 1)
    return az_fail(err, AZ_PLAN, "is not a saved plan");
  if (version > newest)
    return az_fail(err, AZ_PLAN,
                   "has format version %lld, from a newer release of lua-azure; this one reads %d", version,
                   newest);

  char checksum[2 * AZ_SHA256_SIZE + 1];
  json_auto_t *stated = json_incref(json_object_get(saved, "checksum"));
  json_object_del(saved, "checksum");
  if (!checksum_of(saved, checksum, err)) return false;
  return az_text_same(checksum, json_string_value(stated)) || az_fail(err, AZ_PLAN, ALTERED);
}

static bool check_plan(json_t *saved, struct az_error *err) {
  return check_file(saved, FORMAT, VERSION, err) && (has_all_parts(saved) || az_fail(err, AZ_PLAN, ALTERED));
}

const json_t *az_saved_plans(const json_t *saved) {
  return az_text_same(az_json_text(saved, "format"), SEVERAL_FORMAT) ? json_object_get(saved, "plans") : NULL;
}

static bool check_contents(json_t *saved, struct az_error *err) {
  if (!az_text_same(az_json_text(saved, "format"), SEVERAL_FORMAT)) return check_plan(saved, err);
  if (!check_file(saved, SEVERAL_FORMAT, SEVERAL_VERSION, err)) return false;
  AZ_EACH_ITEM (az_saved_plans(saved), plan)
    if (!check_plan(plan, err)) return false;
  return json_is_array(az_saved_plans(saved)) || az_fail(err, AZ_PLAN, ALTERED);
}

json_t *az_saved_load(const char *path, struct az_error *err) {
  AZ_AUTO_BUF text = {0};
  if (!az_file_read(path, LARGEST_FILE, &text, NULL, err)) {
    if (err->kind != AZ_MEMORY) err->kind = AZ_PLAN;
    return NULL;
  }

  json_auto_t *saved = az_json_decode(az_buf_text(&text), text.size, err);
  if (!saved && err->kind != AZ_MEMORY)
    az_error_set(err, AZ_PLAN, "is damaged, or is not a saved plan: it is not JSON");
  if (saved && check_contents(saved, err)) return json_incref(saved);
  if (err->kind == AZ_PLAN) az_error_set(err, AZ_PLAN, "%s %s; nothing was changed", path, err->message);
  return NULL;
}

void az_saved_intent(const json_t *saved, struct az_intent *intent, bool *out_upgrades_api) {
  const json_t *options = json_object_get(saved, "options");
  intent->goal = json_is_true(json_object_get(options, "destroy")) ? AZ_DESTROY : AZ_DEPLOY;
  intent->read = json_is_true(json_object_get(options, "refresh"));
  intent->force |= json_is_true(json_object_get(options, "force"));
  intent->allow_replace |= json_is_true(json_object_get(options, "allowReplace"));
  intent->targets = json_object_get(options, "target");
  intent->excluded = json_object_get(options, "exclude");
  intent->replaced = json_object_get(options, "replace");
  *out_upgrades_api = json_is_true(json_object_get(options, "upgradeApi"));
}

static bool refuse_foreign(const char *what, const char *saved, const char *own, struct az_error *err) {
  return az_fail(err, AZ_PLAN, "the saved plan is for the %s %s, not %s; nothing was changed", what, saved,
                 own);
}

static bool open_seal(const json_t *saved, const struct az_state *state, struct az_seal *out,
                      struct az_error *err) {
  const char *key = key_named(state, az_json_text(saved, "keyedBy"));
  char check[AZ_DIGEST_SIZE + 1] = "";
  if (key && !derive(key, az_json_text(saved, "salt"), out, check)) return az_fail_memory(err);
  out->hardened = json_is_true(json_object_get(saved, "hardened"));
  if (key && az_text_same(check, az_json_text(saved, "keyCheck"))) return true;
  return az_fail(err, AZ_PLAN,
                 "the saved plan was made from another state than the one in %s, or with another key; "
                 "nothing was changed",
                 state->store->description);
}

bool az_saved_check_origin(const json_t *saved, const struct az_graph *graph, struct az_error *err) {
  if (az_saved_plans(saved))
    return az_fail(err, AZ_PLAN,
                   "the saved plan is for several stacks, so apply it with project:up (azlua: up --all); "
                   "nothing was changed");

  const struct az_run_settings *settings = graph->settings;
  const char *project = az_json_text(saved, "project"), *stack = az_json_text(saved, "stack");
  const char *subscription = az_json_text(saved, "subscription"), *endpoint = az_json_text(saved, "endpoint");
  if (strcmp(project, settings->project) != 0)
    return refuse_foreign("project", project, settings->project, err);
  if (strcmp(stack, settings->stack) != 0) return refuse_foreign("stack", stack, settings->stack, err);
  if (!az_text_same(subscription, settings->subscription))
    return refuse_foreign("subscription", subscription, settings->subscription, err);

  /* If an emulator has merely come back on another port, the steps will tell, once there are resources. */
  enum az_sameness sameness = az_endpoints_compare(endpoint, endpoint_of(graph));
  if (sameness == AZ_OTHER_PLACE || (sameness == AZ_MAYBE_MOVED && graph->state->record_count == 0))
    return refuse_foreign("endpoint", endpoint, endpoint_of(graph), err);

  /* A replacement that was asked for would be planned just the same once it has been applied. */
  if (az_json_at(saved, "options.replace") &&
      json_integer_value(json_object_get(saved, "serial")) != graph->state->serial)
    return az_fail(
        err, AZ_PLAN,
        "the saved plan is stale, for the state has changed since; nothing was changed. Plan again");

  struct az_seal seal;
  return open_seal(saved, graph->state, &seal, err);
}

static bool has_changing_step(const json_t *saved) {
  AZ_EACH_ITEM (json_object_get(saved, "steps"), step)
    if (!az_text_same(az_json_text(step, "op"), "same")) return true;
  return false;
}

/* Format 1 says nothing of outputs, and tells of a purge only in words. So a plan of that format stands for
 * the outputs that go with its steps, and never for a purge that it did not mention. */
static bool complete_format_1(json_t *saved, const json_t *outputs, const struct az_plan *plan,
                              struct az_error *err) {
  AZ_EACH_ITEM (json_object_get(saved, "steps"), step) {
    const char *note = az_json_text(step, "note");
    if (note && strstr(note, "it is then purged") && !put(step, "purge", json_true(), err)) return false;

    const struct az_write_step *write = az_plan_write_of(plan, az_json_text(step, "id"));
    bool is_new = write && !write->record && !write->replaces;
    if (is_new && write->vertex->resource->purge && !put(step, "purgeOnDelete", json_true(), err))
      return false;
  }
  if (json_array_size(outputs) == 0 || !has_changing_step(saved)) return true;
  return put(saved, "outputChanges", az_json_share(outputs), err) &&
         az_warn(plan->run->graph->notes, err,
                 "the saved plan has format 1, which did not show that outputs change");
}

bool az_saved_check_steps(json_t *saved, const struct az_plan *plan, struct az_error *err) {
  int version = (int)json_integer_value(json_object_get(saved, "version"));
  struct az_seal seal;
  if (!open_seal(saved, plan->run->graph->state, &seal, err)) return false;

  json_auto_t *shown = json_array();
  json_auto_t *report = az_plan_report(plan, NULL, false, (struct az_step_reader){az_capture_step, shown});
  json_auto_t *lists = capture_lists(plan, report, shown, version, err);
  if (!lists) return false;
  json_auto_t *steps = seal_list(json_object_get(lists, "steps"), &seal);
  json_auto_t *outputs = seal_list(json_object_get(lists, "outputChanges"), &seal);
  if (!steps || !outputs) return az_fail_memory(err);
  if (version == 1 && !complete_format_1(saved, outputs, plan, err)) return false;

  AZ_AUTO_BUF differences = {0};
  if (!az_steps_compare(json_object_get(saved, "steps"), steps, &differences) ||
      !az_steps_compare(json_object_get(saved, "outputChanges"), outputs, &differences))
    return az_fail_memory(err);
  if (differences.size == 0) return true;
  return az_fail(
      err, AZ_PLAN,
      "the saved plan is stale, for the state, the program or Azure has changed since; nothing was "
      "changed. Plan again. What differs:%s",
      differences.data);
}
