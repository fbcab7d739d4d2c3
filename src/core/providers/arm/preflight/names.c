/* Asks each service whether a new resource's name, which must be unique across Azure, is free. The rule
 * `nameCheck` says where to ask. Most services also tell when they validate a template, which covers the
 * names that are too many to ask about one by one. */
#include "core/model/id/id.h"
#include "core/providers/arm/preflight/preflight.h"
#include "core/support/text.h"

#define LOCATION "{location}"

static bool needs_free_name(const struct az_proposal *proposal) {
  const struct az_subject *subject = &proposal->subject;
  const struct az_name_check *rule = &subject->type->rules->name_check;
  if (!rule->at || proposal->kind != AZ_PROPOSES_CREATE) return false;
  AZ_EACH_ITEM (rule->unless, path)
    if (az_json_at(subject->body, json_string_value(path))) return false;
  return true;
}

static bool can_ask(const struct az_subject *subject) {
  return subject->id &&
         (!strstr(subject->type->rules->name_check.at, LOCATION) || az_json_text(subject->body, "location"));
}

static void add_address(const struct az_subject *subject, struct az_buf *out) {
  const char *at = subject->type->rules->name_check.at, *hole = strstr(at, LOCATION),
             *type = subject->type->name;
  az_buf_printf(out, "%.*s/providers/%.*s/%.*s", (int)az_id_subscription_size(subject->id), subject->id,
                (int)strcspn(type, "/"), type, (int)(hole ? (size_t)(hole - at) : strlen(at)), at);
  if (!hole) return;

  for (const char *c = az_json_text(subject->body, "location"); *c; c++)
    if (!strchr(" /.", *c)) az_buf_append(out, &(char){az_char_lower(*c)}, 1);
  az_buf_puts(out, hole + strlen(LOCATION));
}

static struct az_op *ask(struct az_preflight *preflight, const struct az_subject *subject,
                         struct az_error *err) {
  const struct az_name_check *rule = &subject->type->rules->name_check;
  AZ_AUTO_BUF address = {0};
  add_address(subject, &address);
  json_auto_t *body = json_pack("{s:s}", "name", az_id_name(subject->id));
  if (address.failed || !body || (rule->type && !az_json_put(body, "type", json_string(rule->type))))
    return az_fail_memory(err), NULL;

  char *action = strrchr(address.data, '/');
  *action++ = '\0';
  struct az_request request = {
      .method = "POST", .id = address.data, .action = action, .api_version = rule->api_version, .body = body};
  return az_preflight_send(preflight, AZ_CHECK_NAMES, subject->client, request, err);
}

bool az_preflight_send_names(struct az_preflight *preflight, struct az_error *err) {
  AZ_EACH_PROPOSAL(preflight, proposal) {
    if (!needs_free_name(proposal)) continue;
    if (!can_ask(&proposal->subject)) {
      if (!az_preflight_give_up(preflight, AZ_CHECK_NAMES, "a name or its location is not known yet", err))
        return false;
      continue;
    }
    if (preflight->posts_left == 0)
      return az_preflight_give_up(preflight, AZ_CHECK_NAMES, "asking about each would delay the writes", err);
    if (!(az_checked_of(preflight, proposal)->name_request = ask(preflight, &proposal->subject, err)))
      return false;
  }
  return true;
}

/* A boolean, or NULL. */
static const json_t *availability(const json_t *answer) {
  static const char *const MEMBERS[] = {"nameAvailable", "available", "isAvailable", NULL};
  for (const char *const *member = MEMBERS; *member; member++)
    if (json_is_boolean(az_json_member(answer, *member))) return az_json_member(answer, *member);
  return NULL;
}

static bool judge(struct az_preflight *preflight, struct az_proposal *proposal, const struct az_op *op,
                  struct az_error *err) {
  const json_t *answer = az_op_result(op), *is_free = availability(answer);
  if (!is_free) return az_preflight_give_up_on(preflight, AZ_CHECK_NAMES, op, err);
  if (json_is_true(is_free)) return true;

  const char *reason = az_json_text(answer, "reason"), *words = az_json_text(answer, "message");
  bool is_taken = !reason || !strcasestr(reason, "Invalid"), has_words = words && *words;
  AZ_AUTO_TEXT *message =
      az_text_format("the name '%s' is %s%s%s", az_id_name(proposal->subject.id),
                     is_taken ? "taken" : "not valid", has_words ? ": " : ".", has_words ? words : "");
  if (!message) return az_fail_memory(err);

  struct az_verdict verdict = {is_taken ? AZ_OBJECTS_NAME : AZ_OBJECTS_OTHER, message, reason,
                               .doubt = is_taken ? az_doubt_of_name(preflight, proposal) : NULL};
  return az_preflight_find(preflight, proposal, verdict, err);
}

bool az_preflight_judge_names(struct az_preflight *preflight, struct az_error *err) {
  AZ_EACH_PROPOSAL(preflight, proposal) {
    const struct az_checked *checked = az_checked_of(preflight, proposal);
    if (!checked->name_request || checked->objections & 1U << AZ_OBJECTS_NAME) continue;
    if (!judge(preflight, proposal, checked->name_request, err)) return false;
  }
  return true;
}
