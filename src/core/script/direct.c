/* The stages are those of a job, with no loop: the end of each request runs the job's stage again. A write
 * sends back all that it does not name, under the version that was read, or is not sent at all. */
#include "core/script/direct.h"
#include "core/graph/graph.h"
#include "core/model/diff/members.h"
#include "core/model/diff/rewrite.h"
#include "core/model/id/id.h"
#include "core/model/schema/answer.h"
#include "core/model/schema/partial.h"
#include "core/providers/arm/answers.h"
#include "core/providers/arm/arm.h"
#include "core/providers/arm/reading.h"
#include "core/support/text.h"
#include <stdlib.h>

/* How often a create reads and writes while others keep changing the resource. */
enum { MOST_ROUNDS = 4 };

struct direct {
  struct az_job job;
  struct az_series *series;
  enum az_direct_verb verb;
  bool lacks_location;

  /* A run with nothing in it, for the provider. */
  struct az_run_settings settings;
  struct az_state state;
  struct az_notes notes;
  struct az_graph graph;
  struct az_run_view view;

  struct az_resource resource;
  struct az_record record;
  struct az_subject subject;
  json_t *kept; /* what the subject, the record and the request under way point to */
  struct az_passing_refusal *passing;

  struct az_read_result read;
  struct az_comparison comparison;
  struct az_composition composition;
  struct az_removal removal;
  struct az_change change;
  struct az_receipt receipt;
  int rounds;

  bool sends_own;          /* the request under way is the one that the caller has asked for */
  struct az_error refusal; /* of the last request; AZ_OK if that has succeeded */
  json_t *refusal_details;
};

static struct direct *direct_of(struct az_task *task) { return (struct direct *)task; }
static const struct az_provider_methods *methods_of(const struct direct *direct) {
  return direct->job.provider->methods;
}

/* Takes the reference to `value`, and gives it; NULL when out of memory. */
static json_t *keep(struct direct *direct, json_t *value) {
  return json_array_append_new(direct->kept, value) == 0 ? value : NULL;
}

static enum az_outcome set_body(struct direct *direct, json_t *body, struct az_error *err) {
  direct->subject.body = keep(direct, body);
  return direct->subject.body ? AZ_DONE : az_no_memory(err);
}

static enum az_outcome pass_refusal_on(const struct direct *direct, struct az_error *err) {
  *err = direct->refusal;
  return AZ_FAIL;
}

static enum az_outcome refuse_as_absent(const struct direct *direct, struct az_error *err) {
  if (direct->refusal.kind) return pass_refusal_on(direct, err);
  az_error_set(err, AZ_HTTP, "Azure does not show %s", direct->subject.id);
  err->status = 404;
  strcpy(err->code, "ResourceNotFound");
  return AZ_FAIL;
}

static bool has_header(const struct direct *direct, const char *name) {
  return az_json_member(direct->series->options.headers, name) != NULL;
}

/* Writing */

static enum az_outcome reading(struct az_task *task, struct az_error *err);

static enum az_outcome writing(struct az_task *task, struct az_error *err) {
  struct direct *direct = direct_of(task);
  direct->job.insists = true;
  enum az_outcome outcome =
      methods_of(direct)->write(&direct->job, &direct->subject, &direct->change, &direct->receipt, err);
  if (outcome == AZ_DONE && direct->receipt.only_recovered)
    return ++direct->rounds < MOST_ROUNDS ? az_task_go(task, reading, err) : refuse_as_absent(direct, err);
  if (outcome != AZ_FAIL || !direct->refusal.kind) return outcome;

  /* An update's arguments may rest on what has just changed, so only its caller can decide to go on. */
  bool may_repeat =
      direct->verb == AZ_DIRECT_CREATE && direct->change.version && !has_header(direct, "If-Match");
  if (!may_repeat || direct->receipt.effect != AZ_OUTDATED || ++direct->rounds == MOST_ROUNDS)
    return pass_refusal_on(direct, err); /* without the advice that the provider adds for a stack */
  direct->subject.body = direct->series->options.body;
  return az_task_go(task, reading, err);
}

static enum az_outcome refuse_to_lose(const struct direct *direct, const json_t *paths, const char *why,
                                      struct az_error *err) {
  AZ_AUTO_BUF list = {0};
  AZ_EACH_ITEM (paths, path) az_buf_printf(&list, "%s%s", path_index ? ", " : "", json_string_value(path));
  return az_refuse(err, AZ_CONFLICT, "%s was not written, for it would lose %s. %s", direct->subject.id,
                   az_buf_text(&list), why);
}

static json_t *without_nulls(const json_t *value) {
  if (!az_is_object(az_value_open(value))) return az_json_share(value);
  json_auto_t *rest = json_object();
  AZ_EACH_MEMBER (az_value_open(value), name, member)
    if (!json_is_null(az_value_open(member)) && json_object_set(rest, name, member) != 0) return NULL;
  return az_mark_of(value) == AZ_SECRET ? az_value_secret(rest) : json_incref(rest);
}

/* A null has kept a tag or a setting from being carried over, and Azure would refuse it as a value. */
static json_t *without_removed_members(const struct az_schema *schema, const char *key, const json_t *value) {
  (void)key;
  if (!schema) return az_json_share(value);
  json_auto_t *inner = az_rewrite_children(schema, value, without_removed_members);
  const struct az_schema *narrowed = az_view_of(schema, az_value_open(value)).schema;
  return az_schema_is_object(narrowed) && narrowed->item ? without_nulls(inner) : json_incref(inner);
}

/* In an update, a null also takes a member out of what has no schema, such as an extension's settings. */
static json_t *without_freeform_nulls(const struct az_schema *schema, const char *key, const json_t *value) {
  (void)key;
  if (json_is_array(az_value_open(value))) return az_json_share(value);
  json_auto_t *inner = az_rewrite_children(schema, value, without_freeform_nulls);
  return !schema || schema->kind == AZ_SCHEMA_ANY ? without_nulls(inner) : json_incref(inner);
}

/* The name of some children, such as a web app's `config`, decides what their body is. */
static const struct az_schema *schema_of(const struct az_subject *subject) {
  json_auto_t *named = json_pack("{s:s}", "name", az_id_name(subject->id));
  const struct az_schema *variant = az_view_of(subject->type->body, named).variant;
  return variant ? variant : subject->type->body;
}

static enum az_outcome compose(struct direct *direct, struct az_error *err) {
  struct az_composition *composition = &direct->composition;
  const struct az_read_result *read = &direct->read;
  if (!methods_of(direct)->compose(direct->job.provider, &direct->subject, read, &direct->comparison,
                                   composition, err))
    return AZ_FAIL;
  if (json_array_size(composition->losses) > 0)
    return refuse_to_lose(direct, composition->losses,
                          "Azure does not show such a value; give it, or azure.null to let it go", err);

  const json_t *body =
      keep(direct, without_removed_members(schema_of(&direct->subject), NULL, composition->whole));
  if (body && direct->verb == AZ_DIRECT_UPDATE)
    body = keep(direct, without_freeform_nulls(schema_of(&direct->subject), NULL, body));
  if (!body || !az_redactor_learn(direct->notes.redactor, body)) return az_no_memory(err);
  direct->change = (struct az_change){.body = body,
                                      .version = read->version,
                                      .answer = read->answer,
                                      .creates = !read->exists,
                                      .recovers = direct->comparison.recovers};
  return az_task_go(&direct->job.task, writing, err);
}

/* Finds a deleted resource to recover, or what the option `exclusive` removes. */
static enum az_outcome comparing(struct az_task *task, struct az_error *err) {
  struct direct *direct = direct_of(task);
  AZ_TRY(
      methods_of(direct)->compare(&direct->job, &direct->subject, &direct->read, &direct->comparison, err));
  return compose(direct, err);
}

static enum az_outcome take_location(struct direct *direct, const json_t *answer, struct az_error *err) {
  const json_t *location = az_json_member(answer, "location");
  if (!json_is_string(location)) return AZ_DONE;
  return set_body(direct, az_rewrite_default(direct->subject.body, "location", location), err);
}

static enum az_outcome locating(struct az_task *task, struct az_error *err) {
  struct direct *direct = direct_of(task);
  const char *id = direct->subject.id;
  AZ_AUTO_OP *op = az_arm_take(&direct->job);
  if (!op) {
    AZ_AUTO_TEXT *group = az_text_format("%.*s", (int)az_id_group_size(id), id);
    struct az_request request = {.method = "GET", .id = group, .api_version = AZ_RESOURCES_VERSION};
    return group ? az_arm_send(&direct->job, &direct->subject, request, err) : az_no_memory(err);
  }

  if (az_op_error(op)) return pass_refusal_on(direct, err);
  if (!az_json_text(az_op_result(op), "location"))
    return az_refuse(err, AZ_TRANSPORT, "the answer about the group of %s has no location", id);
  AZ_TRY(take_location(direct, az_op_result(op), err));
  return az_task_go(task, comparing, err);
}

static json_t *with_unnamed_items(const json_t *declared, const void *live) {
  const json_t *own = az_value_open(declared);
  if (!json_is_array(own)) return az_json_share(declared);
  json_auto_t *all = az_json_copy(own), *names = json_array();
  AZ_EACH_ITEM (own, item) {
    json_t *name = az_value_open(az_json_member(az_value_open(item), "name"));
    if (name && json_array_append(names, name) != 0) return NULL;
  }

  AZ_EACH_ITEM (az_value_open(live), item)
    if (!az_json_lists(names, az_json_text(item, "name")) && json_array_append(all, item) != 0) return NULL;
  return own == declared ? json_incref(all) : az_value_secret(all);
}

/* Azure keeps some lists, such as a site's settings, as maps at another address. A stack owns such a list
 * whole, and its plan shows what goes. Nothing would show that here, so the other items stay. */
static enum az_outcome keep_other_settings(struct direct *direct, struct az_error *err) {
  const struct az_rules *rules = direct->subject.type->rules;
  const char *unread = json_string_value(json_array_get(direct->notes.warnings, 0));
  if (unread)
    return az_refuse(err, AZ_CONFLICT, "nothing was written, for a part of it cannot be read. %s", unread);

  AZ_EACH_RULE (rules->parts, rules->part_count, part) {
    const json_t *live = part->value_as ? az_json_at(direct->read.answer, part->path) : NULL;
    if (live)
      AZ_TRY(
          set_body(direct, az_rewrite_at(direct->subject.body, part->path, with_unnamed_items, live), err));
  }
  return AZ_DONE;
}

static enum az_outcome create(struct direct *direct, struct az_error *err) {
  struct az_task *task = &direct->job.task;
  if (!direct->read.exists)
    return az_task_go(
        task, direct->lacks_location && az_id_group_size(direct->subject.id) ? locating : comparing, err);

  if (direct->lacks_location) AZ_TRY(take_location(direct, direct->read.answer, err));
  if (direct->resource.exclusive) return az_task_go(task, comparing, err);
  AZ_TRY(keep_other_settings(direct, err));
  return compose(direct, err);
}

/* A list that an update gives replaces the one that is there, but a child resource goes only by a delete. */
static enum az_outcome evict_unlisted(struct direct *direct, struct az_error *err) {
  const struct az_subject *subject = &direct->subject;
  struct az_share share = {subject->type, &direct->state.seal, subject->id, subject->body, NULL};
  json_auto_t *members = az_members_of_others(&share, direct->read.answer), *children = NULL;
  if (!members) return az_no_memory(err);

  AZ_EACH_ITEM (members, member) {
    const json_t *given = az_value_open(az_json_at(subject->body, az_json_text(member, "within")));
    if (!json_is_array(given) && !json_is_null(given)) continue;
    json_t **paths = json_object_get(member, "id") ? &children : &direct->comparison.evictions;
    if (!az_json_append(paths, json_incref(json_object_get(member, "path")), err)) return AZ_FAIL;
  }
  if (!children) return AZ_DONE;
  return refuse_to_lose(direct, children, "Keep a child resource in the list, or delete it on its own", err);
}

static enum az_outcome shape_arguments(struct direct *direct, struct az_error *err) {
  const struct az_subject *subject = &direct->subject;
  __attribute__((cleanup(az_findings_clear))) struct az_findings findings = {0};
  json_t *body = az_declare_part(direct->settings.catalog, subject->type, subject->id,
                                 direct->series->options.body, direct->read.answer, &findings, err);
  if (!body) return AZ_FAIL;
  AZ_TRY(set_body(direct, body, err));

  AZ_AUTO_BUF errors = {0};
  if (!az_resource_judge(&direct->resource, &findings, direct->kept, &errors)) return az_no_memory(err);
  return errors.size ? az_refuse(err, AZ_VALIDATION, "%s: %s", subject->id, errors.data) : AZ_DONE;
}

static enum az_outcome update(struct direct *direct, struct az_error *err) {
  if (!direct->read.exists) return refuse_as_absent(direct, err);
  json_auto_t *writable = az_answer_writable(direct->subject.type, direct->read.answer);
  if (!writable) return az_no_memory(err);

  AZ_TRY(shape_arguments(direct, err));
  AZ_TRY(take_location(direct, writable, err));
  AZ_TRY(evict_unlisted(direct, err));
  return compose(direct, err);
}

/* Deleting */

static enum az_outcome removing(struct az_task *task, struct az_error *err) {
  struct direct *direct = direct_of(task);
  direct->job.insists = true;

  /* To a stack, what is gone already counts as deleted. A script is told. */
  const struct az_chain *chain = direct->job.work;
  if (chain && direct->refusal.kind && (direct->sends_own || chain->kind == AZ_REQUEST_KIND_ROUTE))
    return pass_refusal_on(direct, err);

  AZ_TRY(methods_of(direct)->remove(&direct->job, &direct->subject, &direct->change, &direct->receipt, err));
  const char *unpurged = json_string_value(json_array_get(direct->notes.warnings, 0));
  return unpurged ? az_refuse(err, AZ_OPERATION, "%s", unpurged) : AZ_DONE;
}

/* Azure's answer stands in for the record. What a stack would leave in place is sent its DELETE after all, so
 * that Azure says why it stays. */
static enum az_outcome delete (struct direct *direct, struct az_error *err) {
  struct az_subject *subject = &direct->subject;
  AZ_TRY(set_body(direct, az_object_copy(direct->read.answer), err));
  direct->record = (struct az_record){.id = subject->id,
                                      .name = subject->id,
                                      .type = subject->type->name,
                                      .api_version = subject->type->api_version,
                                      .declared = subject->body,
                                      .baseline = subject->body,
                                      .purge = direct->resource.purge,
                                      .retry_on = direct->resource.retry_on,
                                      .delete_timeout = direct->resource.delete_timeout};
  struct az_provider *provider = direct->job.provider;
  if (!methods_of(direct)->remember(provider, subject, NULL, &direct->record, direct->kept,
                                    err)) return AZ_FAIL;

  subject->record = &direct->record;
  if (!methods_of(direct)->dispose(provider, subject, false, &direct->removal, err)) return AZ_FAIL;
  direct->change = (struct az_change){.body = direct->removal.body};
  return az_task_go(&direct->job.task, removing, err);
}

/* Reading */

static bool delete_needs_answer(const struct az_rules *rules, const struct az_resource *resource) {
  AZ_EACH_RULE (rules->delete_query, rules->delete_query_count, rule)
    if (rule->from) return true;
  return rules->built_in.copy || (resource->purge && rules->soft_delete.purge);
}

static bool needs_answer(const struct direct *direct) {
  if (direct->verb == AZ_DIRECT_DELETE)
    return delete_needs_answer(direct->subject.type->rules, &direct->resource);
  return direct->verb != AZ_DIRECT_CREATE || !has_header(direct, "If-None-Match");
}

static enum az_outcome reading(struct az_task *task, struct az_error *err) {
  struct direct *direct = direct_of(task);
  direct->job.insists = false;
  if (needs_answer(direct))
    AZ_TRY(methods_of(direct)->read(&direct->job, &direct->subject, AZ_LOOK, &direct->read, err));

  /* What Azure will not tell, a stack presumes from its record. Here it would be overwritten. */
  const struct az_error *refusal = &direct->refusal;
  bool is_untold = refusal->kind && refusal->status != 404 && !az_error_is_unregistered(refusal);
  if (is_untold && !az_arm_has_get(&direct->subject)) return pass_refusal_on(direct, err);

  switch (direct->verb) {
  case AZ_DIRECT_CREATE: return create(direct, err);
  case AZ_DIRECT_UPDATE: return update(direct, err);
  case AZ_DIRECT_DELETE: return delete (direct, err);
  default:
    az_read_result_copy(&direct->receipt.read, &direct->read);
    return direct->read.exists ? AZ_DONE : refuse_as_absent(direct, err);
  }
}

/* Driving the job */

static void advance(struct direct *direct) {
  struct az_series *series = direct->series;
  struct az_error err;
  enum az_outcome outcome = direct->job.task.stage(&direct->job.task, &err);
  if (outcome == AZ_WAIT) {
    const struct az_chain *chain = direct->job.work;
    if (direct->sends_own) series->change = chain->op;
  } else if (outcome == AZ_DONE) {
    series->etag = json_incref(direct->receipt.read.version);
    az_series_succeed(series, direct->receipt.read.answer);
  } else {
    az_series_fail(series, &err, direct->refusal_details);
  }
}

static void on_answer(struct az_op *op, void *context) {
  struct direct *direct = context;
  if (direct->series->done) return;
  if (direct->sends_own) az_series_forget_change(direct->series);

  direct->refusal = az_op_error(op) ? *az_op_error(op) : (struct az_error){0};
  json_decref(direct->refusal_details);
  direct->refusal_details = json_incref(az_op_error_details(op));
  advance(direct);
}

/* What the caller has given counts for more. */
static bool overlay(struct direct *direct, const json_t **field, const json_t *given) {
  if (!given) return true;
  json_t *both = keep(direct, az_json_copy(given));
  AZ_EACH_MEMBER (*field, name, value)
    if (!az_json_member(both, name) && json_object_set(both, name, value) != 0) return false;
  *field = both;
  return both != NULL;
}

static bool add_passing_refusals(struct direct *direct, struct az_request *request) {
  const struct az_request *options = &direct->series->options;
  size_t count = request->passing_count + options->passing_count;
  free(direct->passing);
  struct az_passing_refusal *all = direct->passing = calloc(count + 1, sizeof *all);
  if (!all) return false;

  for (size_t i = 0; i < count; i++)
    all[i] = i < request->passing_count ? request->passing[i] : options->passing[i - request->passing_count];
  request->passing = all;
  request->passing_count = count;
  return true;
}

static bool amend(struct az_job *job, enum az_request_kind kind, struct az_request *request) {
  struct direct *direct = direct_of(&job->task);
  const struct az_request *options = &direct->series->options;
  request->on_done = on_answer;
  request->context = direct;
  request->read_only = options->read_only;
  request->permit = options->permit;
  request->registers_nothing = options->registers_nothing;
  if (options->timeout) request->timeout = options->timeout;

  direct->sends_own = direct->verb == AZ_DIRECT_GET || (job->insists && kind == AZ_REQUEST_KIND_OWN);
  if (!add_passing_refusals(direct, request)) return false;
  return !direct->sends_own || (overlay(direct, &request->query, options->query) &&
                                overlay(direct, &request->headers, options->headers));
}

static void call_off(void *work) {
  const struct az_chain *chain = ((struct direct *)work)->job.work;
  if (chain) az_op_cancel(chain->op);
}

static void free_direct(void *work) {
  struct direct *direct = work;
  az_op_free(az_arm_take(&direct->job));
  if (direct->job.provider) methods_of(direct)->close(direct->job.provider);
  az_graph_close(&direct->graph);
  az_notes_close(&direct->notes);
  az_state_close(&direct->state);

  az_resource_clear(&direct->resource);
  az_read_result_clear(&direct->read);
  az_read_result_clear(&direct->receipt.read);
  az_comparison_clear(&direct->comparison);
  az_composition_clear(&direct->composition);
  az_removal_clear(&direct->removal);
  json_decref(direct->job.details);
  json_decref(direct->refusal_details);
  json_decref(direct->kept);
  free(direct->passing);
  free(direct);
}

static bool copy_options(struct az_resource *to, const struct az_resource *from, const char *id) {
  *to = (struct az_resource){.name = strdup(id),
                             .where = strdup(from->where ? from->where : ""),
                             .version_chosen = from->version_chosen,
                             .checking = from->checking,
                             .purge = from->purge,
                             .create_timeout = from->create_timeout,
                             .update_timeout = from->update_timeout,
                             .delete_timeout = from->delete_timeout,
                             .retry_on = json_incref(from->retry_on),
                             .ignored = json_incref(from->ignored),
                             .exclusive = json_incref(from->exclusive)};
  return to->name && to->where;
}

static bool open_direct(struct direct *direct, const struct az_direct_order *order, struct az_error *err) {
  const struct az_series *series = direct->series;
  direct->verb = order->verb;
  direct->lacks_location = order->lacks_location;
  direct->job.task.stage = reading;
  direct->settings = (struct az_run_settings){.catalog = order->catalog, .client = series->client};
  direct->view = (struct az_run_view){&direct->settings, &direct->state, &direct->notes, &direct->graph};
  direct->subject =
      (struct az_subject){.id = series->options.id,
                          .type = order->type,
                          .client = series->client,
                          .resource = &direct->resource,
                          .body = order->verb == AZ_DIRECT_CREATE ? series->options.body : NULL};
  direct->kept = json_array();
  if (!direct->kept || !copy_options(&direct->resource, order->resource, series->options.id))
    return az_fail_memory(err);

  if (!az_state_blank(&direct->state, err) || !az_notes_open(&direct->notes, err)) return false;
  if (!az_graph_open(&direct->graph, &direct->settings, &direct->state, &direct->notes, err)) return false;
  direct->job.provider = az_arm_new(&direct->view, err);
  if (direct->job.provider) az_arm_of(direct->job.provider)->amend = amend;
  return direct->job.provider != NULL;
}

void az_direct_start(struct az_series *series, const struct az_direct_order *order) {
  static const struct az_series_methods methods = {call_off, free_direct};
  struct direct *direct = series->work = calloc(1, sizeof *direct);
  struct az_error err;
  series->methods = &methods;
  if (direct) direct->series = series;

  if (direct ? open_direct(direct, order, &err) : az_fail_memory(&err))
    advance(direct);
  else
    az_series_fail(series, &err, NULL);
}

bool az_direct_is_needed(const struct az_direct_order *order, const char *id) {
  const struct az_rules *rules = order->type->rules;
  if (order->verb == AZ_DIRECT_GET)
    return !rules->read_by.nothing && !az_arm_has_get(&(struct az_subject){.id = id, .type = order->type});
  return rules->delete_query || rules->no_delete.url || rules->built_in.reset ||
         delete_needs_answer(rules, order->resource);
}
