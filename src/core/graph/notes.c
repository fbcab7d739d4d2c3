#include "core/graph/notes.h"
#include "core/support/builder.h"
#include "core/support/text.h"
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

bool az_notes_open(struct az_notes *notes, struct az_error *err) {
  *notes = (struct az_notes){.redactor = az_redactor_new(),
                             .warnings = json_array(),

                             .failures = json_array(),
                             .warned = json_object(),
                             .verdicts = json_object()};
  if (!notes->redactor || !notes->warnings || !notes->failures || !notes->warned || !notes->verdicts)
    return az_fail_memory(err);
  return true;
}

void az_notes_close(struct az_notes *notes) {
  az_redactor_free(notes->redactor);
  json_decref(notes->warnings);
  for (size_t i = 0; i < az_finding_count(notes); i++) json_decref(az_finding_at(notes, i)->subject);
  az_buf_free(&notes->findings);
  json_decref(notes->failures);
  json_decref(notes->warned);
  json_decref(notes->outside_movers);
  json_decref(notes->verdicts);
  *notes = (struct az_notes){0};
}

json_t *az_redacted_text(const struct az_notes *notes, const char *text) {
  AZ_AUTO_BUF clean = {0};
  return az_redact(notes->redactor, text, &clean) ? az_json_lenient_string(clean.data, clean.size) : NULL;
}

void az_emit(struct az_notes *notes, const json_t *event) {
  const struct az_hooks *listener = notes->listener;
  if (!listener) return;

  struct az_error err;
  bool heard = event ? listener->event(listener->context, event, &err) : az_fail_memory(&err);
  if (heard) return;
  notes->listener = NULL;
  notes->halted = true;
  az_fail_run(notes, &err);
}

bool az_warn(struct az_notes *notes, struct az_error *err, const char *format, ...) {
  char *formatted;
  va_list arguments;
  va_start(arguments, format);
  int size = vasprintf(&formatted, format, arguments);
  va_end(arguments);

  AZ_AUTO_TEXT *text = size < 0 ? NULL : formatted;
  json_auto_t *warning = text ? az_redacted_text(notes, text) : NULL;
  if (!warning) return az_fail_memory(err);
  if (json_object_get(notes->warned, json_string_value(warning))) return true;
  if (json_object_set(notes->warned, json_string_value(warning), json_true()) != 0)
    return az_fail_memory(err);
  if (json_array_append(notes->warnings, warning) != 0) return az_fail_memory(err);

  if (notes->listener) {
    json_auto_t *event = json_pack("{s:s, s:O}", "kind", "warning", "message", warning);
    az_emit(notes, event);
  }
  return true;
}

size_t az_finding_count(const struct az_notes *notes) {
  return notes->findings.size / sizeof(struct az_noted_finding);
}

const struct az_noted_finding *az_finding_at(const struct az_notes *notes, size_t index) {
  return (const struct az_noted_finding *)(const void *)notes->findings.data + index;
}

static json_t *describe_verdict(const struct az_notes *notes, const struct az_verdict_texts *verdict) {
  az_redactor_examine(notes->redactor, verdict->message);
  struct az_builder builder = az_builder_begin(notes->redactor);
  az_builder_text(&builder, "source", verdict->source);
  az_builder_text(&builder, "severity", verdict->severity);
  az_builder_take(&builder, "message", az_redacted_text(notes, verdict->message));
  az_builder_redacted(&builder, "code", verdict->code);
  az_builder_redacted(&builder, "policy", verdict->policy);
  az_builder_redacted(&builder, "field", verdict->field);
  return az_builder_end(&builder);
}

static void add_to_key(struct az_buf *key, const char *text) {
  az_buf_append(key, text ? text : "", text ? strlen(text) + 1 : 1);
}

/* Borrowed; NULL when out of memory. */
static json_t *shared_verdict(struct az_notes *notes, const struct az_verdict_texts *verdict,
                              struct az_buf *key) {
  const char *texts[] = {verdict->message, verdict->source, verdict->severity,
                         verdict->code,    verdict->policy, verdict->field};
  for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) add_to_key(key, texts[i]);
  if (key->failed) return NULL;

  json_t *shared = json_object_getn(notes->verdicts, key->data, key->size);
  if (shared) return shared;
  shared = describe_verdict(notes, verdict);
  return json_object_setn_new_nocheck(notes->verdicts, key->data, key->size, shared) == 0 ? shared : NULL;
}

static bool has_text(const json_t *object, const char *key, const char *text) {
  const char *held = json_string_value(json_object_get(object, key));
  return strcmp(held ? held : "", text ? text : "") == 0;
}

/* The findings of one resource come one after the other, and share its description. */
static json_t *shared_subject(const struct az_notes *notes, struct az_error_source source) {
  size_t count = az_finding_count(notes);
  const json_t *last = count ? az_finding_at(notes, count - 1)->subject : NULL;
  if (last && has_text(last, "resource", source.name) && has_text(last, "where", source.where) &&
      has_text(last, "id", source.id))
    return az_json_share(last);

  struct az_builder builder = az_builder_begin(NULL);
  az_builder_text(&builder, "resource", source.name);
  az_builder_text(&builder, "where", source.where);
  az_builder_text(&builder, "id", source.id);
  return az_builder_end(&builder);
}

bool az_note_finding(struct az_notes *notes, const struct az_error_source *source,
                     const struct az_verdict_texts *verdict, struct az_error *err) {
  struct az_error_source subject = source ? *source : (struct az_error_source){0};
  AZ_AUTO_BUF key = {0};
  json_t *shared = shared_verdict(notes, verdict, &key);

  /* A later round finds the same again, and may know the id by then. */
  az_buf_truncate(&key, 0);
  add_to_key(&key, subject.name);
  add_to_key(&key, subject.where);
  if (!shared || !az_buf_append(&key, &(uintptr_t){(uintptr_t)shared}, sizeof(uintptr_t)))
    return az_fail_memory(err);
  size_t known = json_object_size(notes->warned);
  if (json_object_setn_nocheck(notes->warned, key.data, key.size, json_true()) != 0)
    return az_fail_memory(err);
  if (json_object_size(notes->warned) == known) return true;

  struct az_noted_finding finding = {shared_subject(notes, subject), shared};
  if (finding.subject && az_buf_append(&notes->findings, &finding, sizeof finding)) return true;
  json_decref(finding.subject);
  return az_fail_memory(err);
}

static json_t *describe_failure(const struct az_notes *notes, struct az_error_source source,
                                const struct az_error *err, const json_t *details) {
  AZ_AUTO_BUF message = {0};
  if (source.where && *source.where) az_buf_printf(&message, "%s: ", source.where);
  if (source.name) az_buf_printf(&message, "%s: ", source.name);
  az_redactor_examine(notes->redactor, err->message);
  if (!az_redact(notes->redactor, err->message, &message)) return NULL;

  struct az_builder builder = az_builder_begin(notes->redactor);
  az_builder_text(&builder, "message", message.data);
  az_builder_text(&builder, "kind", az_kind_name(err->kind));
  az_builder_redacted(&builder, "code", err->code);
  az_builder_text(&builder, "requestId", err->request_id);
  az_builder_text(&builder, "where", source.where);
  if (err->status) az_builder_take(&builder, "status", json_integer(err->status));
  az_builder_value(&builder, "details", details);
  az_builder_text(&builder, "resource", source.is_resource ? source.name : NULL);
  az_builder_text(&builder, "id", source.id);
  return az_builder_end(&builder);
}

const char *az_note_failure(struct az_notes *notes, const struct az_error_source *source,
                            const struct az_error *err, const json_t *details) {
  json_t *failure = describe_failure(notes, source ? *source : (struct az_error_source){0}, err, details);
  if (json_array_append_new(notes->failures, failure) == 0) return az_json_text(failure, "message");
  notes->out_of_memory = notes->halted = true;
  return NULL;
}

bool az_fail_run(struct az_notes *notes, const struct az_error *err) {
  az_note_failure(notes, NULL, err, NULL);
  return false;
}

void az_halt(struct az_notes *notes, const struct az_error *err) {
  if (notes->halted) return;
  az_fail_run(notes, err);
  notes->halt_kind = err->kind;
  notes->halted = true;
}

bool az_has_failed(const struct az_notes *notes) {
  return notes->out_of_memory || json_array_size(notes->failures) > 0;
}
