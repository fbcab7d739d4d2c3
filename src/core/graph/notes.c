#include "core/graph/notes.h"
#include "core/support/builder.h"
#include "core/support/text.h"
#include <stdarg.h>
#include <stdio.h>

bool az_notes_open(struct az_notes *notes, struct az_error *err) {
  *notes = (struct az_notes){.redactor = az_redactor_new(),
                             .warnings = json_array(),
                             .findings = json_array(),
                             .failures = json_array(),
                             .warned = json_object()};
  if (!notes->redactor || !notes->warnings || !notes->findings || !notes->failures || !notes->warned)
    return az_fail_memory(err);
  return true;
}

void az_notes_close(struct az_notes *notes) {
  az_redactor_free(notes->redactor);
  json_decref(notes->warnings);
  json_decref(notes->findings);
  json_decref(notes->failures);
  json_decref(notes->warned);
  json_decref(notes->outside_movers);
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

static json_t *describe_finding(const struct az_notes *notes, struct az_error_source source,
                                const json_t *finding) {
  az_redactor_examine(notes->redactor, az_json_text(finding, "message"));
  struct az_builder builder = az_builder_begin(notes->redactor);
  AZ_EACH_MEMBER (finding, key, value) {
    if (az_text_same(key, "source") || az_text_same(key, "severity"))
      az_builder_text(&builder, key, json_string_value(value));
    else
      az_builder_value(&builder, key, value);
  }
  az_builder_text(&builder, "resource", source.name);
  az_builder_text(&builder, "where", source.where);
  az_builder_text(&builder, "id", source.id);
  return az_builder_end(&builder);
}

bool az_note_finding(struct az_notes *notes, const struct az_error_source *source, const json_t *finding,
                     struct az_error *err) {
  json_auto_t *shown = describe_finding(notes, source ? *source : (struct az_error_source){0}, finding);
  if (!shown) return az_fail_memory(err);

  /* A later round finds the same again, and may know the id by then. */
  json_auto_t *identity =
      json_pack("[s?, s?, O]", source ? source->name : NULL, source ? source->where : NULL, finding);
  AZ_AUTO_BUF key = {0};
  if (!identity) return az_fail_memory(err);
  if (!az_json_encode(identity, 0, &key, err)) return false;
  if (json_object_get(notes->warned, key.data)) return true;
  return (json_object_set(notes->warned, key.data, json_true()) == 0 &&
          json_array_append(notes->findings, shown) == 0) ||
         az_fail_memory(err);
}

bool az_finding_is_error(const json_t *finding) {
  return az_text_same(az_json_text(finding, "severity"), "error");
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
