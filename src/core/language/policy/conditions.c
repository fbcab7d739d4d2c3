/* Evaluates a condition, from left to right and no further than it has to. What cannot be told stays so,
 * unless another part decides the whole. */
#include "core/language/policy/internal.h"

enum { WORK_PER_CONDITION = 64 };

/* Combines the truths of parts, of which one that is `decisive` decides. */
struct tally {
  enum pol_truth decisive, whole;
  char doubt[sizeof((struct pol_evaluation *)0)->doubt]; /* that of the first part that could not be told */
};

static void tally_begin(struct tally *tally, enum pol_truth decisive) {
  tally->decisive = decisive;
  tally->whole = pol_truth_of(decisive == POL_FALSE);
}

/* Gives whether more parts are needed. */
static bool tally_add(struct tally *tally, struct pol_evaluation *evaluation, enum pol_truth part) {
  if (part == POL_UNKNOWN && tally->whole != POL_UNKNOWN) strcpy(tally->doubt, evaluation->doubt);

  /* Azure may never get to a part that fails, if one before it cannot be told. */
  if (part == POL_FAILED && tally->whole == POL_UNKNOWN && pol_is_rule_failure(evaluation->err)) {
    evaluation->err->kind = AZ_OK;
    return false;
  }
  if (part == tally->decisive || part > POL_TRUE) tally->whole = part;
  return part != tally->decisive && part != POL_FAILED;
}

static enum pol_truth tally_end(const struct tally *tally, struct pol_evaluation *evaluation) {
  if (tally->whole == POL_UNKNOWN) strcpy(evaluation->doubt, tally->doubt);
  return tally->whole;
}

static enum pol_truth holds_logically(struct pol_evaluation *evaluation,
                                      const struct pol_condition *condition) {
  struct tally tally;
  tally_begin(&tally, pol_truth_of(condition->kind == POL_ANY_OF));
  for (size_t i = 0; i < condition->part_count; i++)
    if (!tally_add(&tally, evaluation, pol_holds(evaluation, &condition->parts[i]))) break;
  return tally_end(&tally, evaluation);
}

/* "East US 2" is "eastus2", on both sides of a condition. */
static json_t *without_blanks(const json_t *value, const char *key, void *context) {
  (void)key;
  const char *text = json_string_value(value);
  if (!text || !strchr(text, ' ')) return az_value_map(value, without_blanks, context);

  AZ_AUTO_BUF plain = {0};
  for (; *text; text++)
    if (*text != ' ') az_buf_append(&plain, text, 1);
  return tpl_text_of(&plain);
}

/* Adds the condition to those that a refusal lists. */
static enum pol_truth explain(struct pol_evaluation *evaluation, const struct pol_condition *condition,
                              const char *field, const json_t *value, const json_t *operand,
                              enum pol_truth truth) {
  if (!evaluation->expressions || evaluation->turn || truth > POL_TRUE) return truth;

  AZ_AUTO_BUF path = {0};
  if (field) pol_path_write(&path, json_object_get(evaluation->type->paths, field));
  const char *kind = condition->kind == POL_FIELD   ? "Field"
                     : condition->kind == POL_VALUE ? "Value"
                                                    : "Count";
  const char *name = condition->test->name;
  json_t *entry =
      json_pack("{ss ss ss* ss* sO* sO so}", "result", truth ? "True" : "False", "expressionKind", kind,
                "expression", field ? field : condition->written, "path", path.size ? path.data : field,
                "expressionValue", json_is_null(value) ? NULL : value, "targetValue", operand, "operator",
                json_sprintf("%c%s", *name - 'a' + 'A', name + 1));
  return json_array_append_new(evaluation->expressions, entry) == 0 && !path.failed ? truth : POL_FAILED;
}

/* With [*], the condition has to hold for every value, and so it does if there is none. */
static enum pol_truth holds_for_field(struct pol_evaluation *evaluation,
                                      const struct pol_condition *condition, const char *field,
                                      const json_t *values, const json_t *operand) {
  bool is_location = az_text_same(field, "location");
  json_auto_t *have = is_location ? without_blanks(values, NULL, NULL) : az_json_share(values);
  json_auto_t *wanted = is_location ? without_blanks(operand, NULL, NULL) : az_json_share(operand);
  if (!have || !wanted) return POL_FAILED;

  struct tally tally;
  tally_begin(&tally, POL_FALSE);
  AZ_EACH_ITEM (have, value)
    if (!tally_add(&tally, evaluation, pol_test(evaluation, condition->test, value, wanted))) break;
  const json_t *shown = strstr(field, "[*]") ? values : json_array_get(values, 0);
  return explain(evaluation, condition, field, shown, operand, tally_end(&tally, evaluation));
}

/* How many members surely satisfy `where`, and how many may. */
struct count {
  json_int_t least, most;
};

static bool count_members(struct pol_evaluation *evaluation, const struct pol_condition *condition,
                          struct pol_turn turn, const json_t *members, struct count *out) {
  enum pol_truth truth = POL_TRUE;
  evaluation->turn = &turn;
  for (size_t i = 0; i < json_array_size(members) && truth != POL_FAILED; i++) {
    turn.member = json_array_get(members, i);
    if (condition->parts) truth = pol_holds(evaluation, condition->parts);
    out->least += truth == POL_TRUE;
    out->most += truth != POL_FALSE;
  }
  evaluation->turn = turn.outer;
  return truth != POL_FAILED;
}

/* `field` is NULL for a value count. */
static enum pol_truth holds_for_count(struct pol_evaluation *evaluation,
                                      const struct pol_condition *condition, const char *field,
                                      const json_t *members, const json_t *operand) {
  if (!pol_is_list(members))
    return az_error_set(evaluation->err, AZ_TEMPLATE, "a count needs an array, and has %s",
                        tpl_kind_name(members)),
           POL_FAILED;

  struct pol_turn turn = {.outer = evaluation->turn, .name = condition->index_name};
  turn.iterations = (turn.outer ? turn.outer->iterations : 1) * (field ? 1 : json_array_size(members));
  if (turn.iterations > POL_MAX_VALUE_ITERATIONS) {
    az_error_set(evaluation->err, AZ_TEMPLATE, "a value count has more than Azure's limit of %d iterations",
                 POL_MAX_VALUE_ITERATIONS);
    return POL_FAILED;
  }

  if (field) turn.path = json_object_get(evaluation->type->paths, field);
  struct count count = {0};
  if (!count_members(evaluation, condition, turn, members, &count)) return POL_FAILED;

  /* It can be told if every number that the count may be gives the same. */
  enum pol_truth truth = POL_UNKNOWN;
  for (json_int_t number = count.least; number <= count.most; number++) {
    json_auto_t *value = json_integer(number);
    enum pol_truth one = value ? pol_test(evaluation, condition->test, value, operand) : POL_FAILED;
    if (one > POL_TRUE) return one;
    if (number > count.least && one != truth) return POL_UNKNOWN;
    truth = number == count.most ? explain(evaluation, condition, field, value, operand, one) : one;
  }
  return truth;
}

static enum pol_truth holds_by_comparison(struct pol_evaluation *evaluation,
                                          const struct pol_condition *condition) {
  json_auto_t *subject = pol_evaluate(evaluation, condition->subject);
  if (!subject) return POL_FAILED;

  bool of_field = condition->kind == POL_FIELD || condition->kind == POL_FIELD_COUNT;
  const char *field = of_field ? json_string_value(subject) : NULL;
  if (of_field && !field && !az_is_pending(subject))
    return az_error_set(evaluation->err, AZ_TEMPLATE, "a `field` must be text, and is %s",
                        tpl_kind_name(subject)),
           POL_FAILED;

  json_auto_t *values = field ? pol_select(evaluation, field) : json_incref(subject);
  if (!values) return POL_FAILED;
  if (az_is_pending(values) && condition->kind != POL_VALUE) return POL_UNKNOWN;

  json_auto_t *operand = pol_evaluate(evaluation, condition->operand);
  if (!operand) return POL_FAILED;
  if (condition->kind == POL_FIELD) return holds_for_field(evaluation, condition, field, values, operand);
  if (condition->kind != POL_VALUE) return holds_for_count(evaluation, condition, field, values, operand);
  return explain(evaluation, condition, NULL, values, operand,
                 pol_test(evaluation, condition->test, values, operand));
}

static enum pol_truth holds_anew(struct pol_evaluation *evaluation, const struct pol_condition *condition) {
  if (!az_expansion_spend(&evaluation->policies->expansion, WORK_PER_CONDITION, evaluation->err))
    return POL_FAILED;
  if (condition->kind < POL_NOT) return holds_logically(evaluation, condition);

  if (condition->kind == POL_NOT) {
    enum pol_truth truth = pol_holds(evaluation, condition->parts);
    return truth <= POL_TRUE ? pol_truth_of(truth == POL_FALSE) : truth;
  }

  enum pol_truth truth = holds_by_comparison(evaluation, condition);
  if (truth != POL_FAILED || !evaluation->type_alone || !pol_is_rule_failure(evaluation->err)) return truth;
  evaluation->err->kind = AZ_OK;
  return POL_UNKNOWN;
}

/* A condition that reads only the type and the parameters is evaluated for the first resource of a type
 * alone. */
enum pol_truth pol_holds(struct pol_evaluation *evaluation, const struct pol_condition *condition) {
  if (evaluation->type_alone || evaluation->turn || evaluation->expressions)
    return holds_anew(evaluation, condition);
  const json_t *constant = pol_constant(evaluation, condition);
  if (constant) return pol_truth_of(json_is_true(constant));

  unsigned outer = evaluation->reads;
  evaluation->reads = 0;
  enum pol_truth truth = holds_anew(evaluation, condition);
  bool is_constant = truth <= POL_TRUE && !(evaluation->reads & POL_READS_REQUEST);
  evaluation->reads |= outer;
  return !is_constant || pol_keep_constant(evaluation, condition, json_boolean(truth)) ? truth : POL_FAILED;
}
