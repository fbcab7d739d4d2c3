/* Makes, reads and evaluates Outputs. A user's function runs only on an input that is wholly known, and once
 * for each input; whatever is made from a secret is secret, and whatever from an unknown is unknown. */
#include "core/graph/output.h"
#include "core/support/limits.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The mark's label is the kind, as one digit, and then the subject. */
json_t *az_output_new(enum az_operator kind, json_int_t subject, json_t *operand) {
  json_auto_t *taken = operand;
  char label[AZ_LABEL_SIZE];
  snprintf(label, sizeof label, "%d%lld", (int)kind, subject);
  return taken ? az_mark_labelled(AZ_OUTPUT, label, taken) : NULL;
}

json_t *az_output_of_id(json_int_t resource) {
  return az_output_new(AZ_REFER, resource, json_pack("[s]", "id"));
}

bool az_output_read(const json_t *value, struct az_output *out) {
  if (az_mark_of(value) != AZ_OUTPUT) return false;
  const char *label = az_mark_label(value);
  *out = (struct az_output){(enum az_operator)(*label - '0'), strtoll(label + 1, NULL, 10),
                            az_mark_content(value)};
  return true;
}

json_t *az_output_nothing(void) { return az_output_new(AZ_INDEX, 0, json_pack("[n[]]")); }

bool az_output_is_nothing(const json_t *value) {
  struct az_output output;
  return az_output_read(value, &output) && output.kind == AZ_INDEX &&
         json_is_null(json_array_get(output.operand, 0));
}

static const json_t *last_call(const struct az_functions *functions, json_int_t function) {
  return json_object_getn(functions->calls, (const char *)&function, sizeof function);
}

const json_t *az_output_result(const struct az_functions *functions, const struct az_output *output) {
  return output->kind == AZ_APPLY ? json_array_get(last_call(functions, output->subject), 1) : NULL;
}

bool az_output_references(const struct az_functions *functions, const json_t *value, struct az_vector *out,
                          struct az_error *err) {
  struct az_output output;
  value = az_value_open(value);
  if (az_output_read(value, &output))
    return (output.kind > AZ_INVOKE || az_vector_add(out, value, err)) &&
           az_output_references(functions, output.operand, out, err) &&
           az_output_references(functions, az_output_result(functions, &output), out, err);

  AZ_EACH_ITEM (value, item)
    if (!az_output_references(functions, item, out, err)) return false;
  AZ_EACH_MEMBER (value, key, member)
    if (!az_output_references(functions, member, out, err)) return false;
  return true;
}

json_t *az_value_at(const json_t *value, const json_t *path) {
  bool secret = false;
  AZ_EACH_ITEM (path, key) {
    secret |= az_mark_of(value) == AZ_SECRET;
    value = az_value_open(value);
    if (az_mark_of(value) == AZ_UNKNOWN || az_mark_of(value) == AZ_DIGEST) break;
    value = json_is_string(key) ? az_json_member(value, json_string_value(key))
                                : json_array_get(value, (size_t)json_integer_value(key) - 1);
  }
  if (!value || json_is_null(value)) return json_null();
  return secret ? az_value_secret(value) : az_json_share(value);
}

/* Within an evaluation NULL stands for any outcome but AZ_DONE, and `stopped` says which. */
struct evaluation {
  const struct az_evaluator *evaluator;
  struct az_error *err;
  enum az_outcome stopped; /* still AZ_DONE when memory has run out */
};

static json_t *evaluate(const json_t *value, const char *key, void *context);

static json_t *stop(struct evaluation *evaluation, enum az_outcome outcome) {
  evaluation->stopped = outcome;
  return NULL;
}

/* Takes the reference to `result`, and makes it secret if `source` holds a secret. */
static json_t *derived(struct evaluation *evaluation, const json_t *source, json_t *result) {
  json_auto_t *plain = result;
  if (!plain || json_is_null(plain) || !az_value_holds(source, AZ_SECRET)) return json_incref(plain);
  json_auto_t *secret = az_value_secret(plain);
  return az_redactor_learn(evaluation->evaluator->redactor, secret) ? json_incref(secret) : NULL;
}

static bool append_part(const json_t *part, struct az_buf *text, struct az_error *err) {
  if (json_is_string(part))
    return az_buf_append(text, json_string_value(part), json_string_length(part)) || az_fail_memory(err);
  if (json_is_number(part) || json_is_boolean(part)) return az_json_encode(part, 0, text, err);

  az_error_set(err, AZ_PROGRAM, "cannot join an Output to text: %s; use output:apply",
               json_is_null(part) ? "Azure gave it no value" : "its value is a table");
  if (json_is_null(part)) strcpy(err->code, AZ_NO_VALUE);
  return false;
}

static json_t *concatenate(struct evaluation *evaluation, const json_t *parts) {
  AZ_AUTO_BUF text = {0};
  AZ_EACH_ITEM (parts, part) {
    if (!append_part(az_value_open(part), &text, evaluation->err)) return stop(evaluation, AZ_FAIL);
    if (text.size <= AZ_MAX_REQUEST_BYTES) continue;
    az_error_set(evaluation->err, AZ_LIMIT, "joined text is past the limit of %d bytes",
                 AZ_MAX_REQUEST_BYTES);
    return stop(evaluation, AZ_FAIL);
  }
  return json_stringn_nocheck(az_buf_text(&text), text.size);
}

static json_t *call_once(struct evaluation *evaluation, json_int_t function, const json_t *input,
                         const char *where) {
  struct az_functions *functions = evaluation->evaluator->functions;
  const char *key = (const char *)&function;
  json_auto_t *plain = az_value_reveal(input);
  const json_t *last = last_call(functions, function);
  if (!plain) return NULL;
  if (json_equal(json_array_get(last, 0), plain)) return json_incref(json_array_get(last, 1));

  json_auto_t *result = functions->call(functions->context, function, plain, evaluation->err);
  if (!result && evaluation->err->kind == AZ_PENDING) return stop(evaluation, AZ_WAIT);
  if (!result) {
    /* The error may quote what the function had made of the secret, which no redactor would know. */
    if (evaluation->err->kind == AZ_PROGRAM && az_value_holds(input, AZ_SECRET))
      az_error_set(evaluation->err, AZ_PROGRAM,
                   "the apply at %s raised an error, which is not shown because its input is secret", where);
    return stop(evaluation, AZ_FAIL);
  }

  json_t *pair = json_pack("[OO]", plain, result);
  if (json_object_setn_new_nocheck(functions->calls, key, sizeof function, pair) != 0) return NULL;
  return json_incref(result);
}

static json_t *ask(struct evaluation *evaluation, const struct az_output *output, const json_t *body) {
  const struct az_evaluator *evaluator = evaluation->evaluator;
  json_t *answer = NULL;
  enum az_outcome outcome;
  if (output->kind == AZ_REFER)
    outcome = evaluator->refer(evaluator->context, output, &answer, evaluation->err);
  else if (output->kind == AZ_INVOKE)
    outcome = evaluator->invoke(evaluator->context, output, body, &answer, evaluation->err);
  else
    outcome = evaluator->applied(evaluator->context, output->operand, &answer, evaluation->err);
  return outcome == AZ_DONE ? derived(evaluation, body, answer) : stop(evaluation, outcome);
}

static json_t *of_earlier_stack(const struct az_functions *functions, const json_t *path) {
  bool is_applied = json_object_get(functions->earlier, json_string_value(json_array_get(path, 0)));
  return is_applied ? az_value_at(functions->earlier, path) : az_unknown_new(false);
}

static json_t *operate(struct evaluation *evaluation, const struct az_output *output) {
  if (output->kind == AZ_REFER || output->kind == AZ_APPLIED) return ask(evaluation, output, NULL);
  if (output->kind == AZ_EARLIER) return of_earlier_stack(evaluation->evaluator->functions, output->operand);
  json_auto_t *operand = evaluate(output->operand, NULL, evaluation);
  if (!operand) return NULL;

  const json_t *first = json_array_get(operand, 0), *second = json_array_get(operand, 1);
  if (output->kind == AZ_INDEX) return az_value_at(first, second);
  if (output->kind == AZ_INVOKE) return ask(evaluation, output, second);
  if (az_value_holds(operand, AZ_UNKNOWN))
    return derived(evaluation, operand, az_unknown_new(az_unknowns_presumed(operand)));
  if (output->kind == AZ_CONCAT) return derived(evaluation, operand, concatenate(evaluation, operand));

  json_auto_t *result = call_once(evaluation, output->subject, first, json_string_value(second));
  return result ? derived(evaluation, operand, evaluate(result, NULL, evaluation)) : NULL;
}

static json_t *evaluate_by_kind(struct evaluation *evaluation, const json_t *value) {
  struct az_output output;
  if (az_output_read(value, &output)) return operate(evaluation, &output);
  if (az_mark_of(value) == AZ_SECRET)
    return derived(evaluation, value, evaluate(az_mark_content(value), NULL, evaluation));

  json_t *result = az_value_map(value, evaluate, evaluation);
  if (result == value) return result;
  AZ_EACH_MEMBER (value, key, member)
    if (az_mark_of(member) && json_is_null(json_object_get(result, key))) json_object_del(result, key);
  return result;
}

static json_t *evaluate(const json_t *value, const char *key, void *context) {
  (void)key;
  struct evaluation *evaluation = context;
  struct az_functions *functions = evaluation->evaluator->functions;
  if (!az_json_has_parts(value)) return az_json_share(value);

  /* A function can return an Output that leads back to itself. */
  if (functions->depth > 4 * AZ_MAX_DEPTH) {
    az_error_set(evaluation->err, AZ_LIMIT, "Outputs are nested too deeply, or one depends on itself");
    return stop(evaluation, AZ_FAIL);
  }
  functions->depth++;
  json_t *result = evaluate_by_kind(evaluation, value);
  functions->depth--;
  return result;
}

enum az_outcome az_evaluate(const struct az_evaluator *evaluator, const json_t *value, json_t **out,
                            struct az_error *err) {
  struct evaluation evaluation = {evaluator, err, AZ_DONE};
  *out = evaluate(value, NULL, &evaluation);
  if (*out) return AZ_DONE;
  return evaluation.stopped == AZ_DONE ? az_no_memory(err) : evaluation.stopped;
}
