/* From a placement to an id. The constructor runs the same steps, with a stand-in for each name that is an
 * Output, so that it finds the same faults early. */
#include "core/model/id.h"
#include "core/model/lookup.h"
#include "core/model/naming.h"
#include "core/model/placement.h"
#include "core/support/value.h"
#include <stdlib.h>
#include <string.h>

#define MANAGEMENT_GROUPS "/providers/Microsoft.Management/managementGroups/"
#define MANAGEMENT_GROUP_TYPE "Microsoft.Management/managementGroups"

/* What a name reads as while it is not known, or after it was refused. */
static const char STAND_IN[] = "?";

struct site {
  const struct az_type *type;
  const json_t *placement, *descriptor;
  size_t depth; /* how many names the type has */
  const char *subscription;
  struct az_report *faults; /* what leaves the resource with no id */
  struct az_report *doubts; /* what Azure may accept after all */
  struct az_buf id;
  bool pending; /* the container is not known yet */
};

static const json_t *member(const struct site *site, const char *name) {
  return json_object_get(site->placement, name);
}

static const json_t *name_at(const struct site *site, const char *list, size_t index) {
  const json_t *name = json_array_get(member(site, list), index);
  return json_is_null(name) ? NULL : name;
}

static bool has_faults(const struct site *site) {
  return site->faults->failed || site->id.failed || site->faults->findings->errors;
}

static void report_missing(struct site *site, const char *label) {
  az_report_at(site->faults, AZ_ERROR, label,
               "is required but missing; give it, or the option parent or resourceId");
}

/* What the user calls a member of the placement. */
static const char *role_label(const struct site *site, const char *role) {
  AZ_EACH_MEMBER (json_object_get(site->descriptor, "scopeArguments"), argument, its_role) {
    if (az_text_same(json_string_value(its_role), role)) return argument;
  }
  return az_text_same(role, "group") ? "resourceGroupName" : role;
}

static const char *name_label(const struct site *site, size_t index) {
  const char *argument =
      json_string_value(json_array_get(json_object_get(site->descriptor, "arguments"), index));
  if (argument && *argument) return argument;
  return index + 1 == site->depth ? "name" : "parent";
}

/* The text of a value, or NULL if it is an Output or unfit. */
static const char *text_of(struct site *site, const json_t *value, const char *label) {
  const char *text = json_string_value(value);
  if (az_mark_of(value) == AZ_SECRET)
    az_report_at(site->faults, AZ_ERROR, label, "is secret, but an id is shown and stored everywhere");
  else if (!text && az_mark_of(value) != AZ_OUTPUT)
    az_report_at(site->faults, AZ_ERROR, label, "expected a string, got %s", az_phrase_of(value, false).text);
  for (size_t i = 0; i < json_string_length(value); i++) {
    if ((unsigned char)text[i] >= ' ' && text[i] != '\x7f') continue;
    az_report_at(site->faults, AZ_ERROR, label, "holds a control character");
    return NULL;
  }
  return text;
}

static const char *segment_of(struct site *site, const char *text, const char *label) {
  if (!text) return STAND_IN;
  if (*text && !strchr(text, '/') && strcmp(text, ".") != 0 && strcmp(text, "..") != 0) return text;
  az_report_at(site->faults, AZ_ERROR, label,
               "a name cannot be empty, \".\" or \"..\", or hold a \"/\"; got \"%s\"", text);
  return STAND_IN;
}

/* The name of a group, subscription or management group, which may be given as that resource or its id. */
static const char *container_name(struct site *site, const char *role, const char *type_name) {
  const char *label = role_label(site, role), *text = text_of(site, member(site, role), label);
  if (text && az_id_valid(text)) {
    AZ_AUTO_TEXT *its_type = az_id_type(text);
    site->faults->failed |= !its_type;
    if (az_text_same(its_type, type_name)) return az_id_name(text);
  }
  return segment_of(site, text, label);
}

/* Starts the id with one that the user gave. Pulumi's users leave out the first slash. */
static void start_with(struct site *site, const char *role) {
  const char *label = role_label(site, role), *text = text_of(site, member(site, role), label);
  site->pending = true;
  if (!text) return;
  text += strspn(text, "/");
  size_t size = strlen(text);
  if (size && text[size - 1] == '/') size--;
  if (size) az_buf_printf(&site->id, "/%.*s", (int)size, text);
  bool tenant = !size && json_string_length(member(site, role)) && az_text_same(role, "scope");
  site->pending = site->id.failed || (!tenant && !az_id_valid(az_buf_text(&site->id)));
  if (site->pending)
    az_report_at(site->faults, AZ_ERROR, label,
                 "expected a resource or an ARM id such as /subscriptions/..., got %s",
                 az_phrase_of(member(site, role), false).text);
}

static void start_with_subscription(struct site *site) {
  const char *name = member(site, "subscription")
                         ? container_name(site, "subscription", "Microsoft.Resources/subscriptions")
                         : site->subscription;
  az_buf_printf(&site->id, "/subscriptions/%s", name);
}

static void start_with_group(struct site *site) {
  const char *name = container_name(site, "group", AZ_GROUP_TYPE),
             *given = json_string_value(member(site, "group"));
  if (name != STAND_IN && name != given) {
    az_buf_puts(&site->id, given); /* a whole id, which names its subscription too */
    return;
  }
  start_with_subscription(site);
  az_buf_printf(&site->id, "/resourceGroups/%s", name);
}

/* How many of the type's segments the id so far covers: 0 unless it is that of an ancestor. */
static size_t covered_depth(struct site *site) {
  if (!site->id.size || site->id.failed) return 0;
  AZ_AUTO_TEXT *its_type = az_id_type(site->id.data);
  site->faults->failed |= !its_type;
  if (!its_type || !az_text_starts(site->type->name, its_type) || site->type->name[strlen(its_type)] != '/')
    return 0;
  size_t depth = 0;
  for (const char *c = its_type; *c; c++) depth += *c == '/';
  return depth;
}

static bool ancestors_named(const struct site *site) {
  for (size_t i = 0; i + 1 < site->depth; i++)
    if (!name_at(site, "names", i) && !name_at(site, "fixedNames", i)) return false;
  return true;
}

static bool is_attachable(const struct site *site) {
  unsigned scope = az_class_scope(site->descriptor);
  return scope ? scope == AZ_SCOPE_EXTENSION : site->type->writable_scopes & AZ_SCOPE_EXTENSION;
}

/* As in Pulumi, a parent only orders and groups when the arguments tell the whole place. */
static bool parent_decides(const struct site *site) {
  if (!member(site, "parent")) return false;
  bool told = member(site, "group") || member(site, "managementGroup") ||
              (az_class_scope(site->descriptor) & (AZ_SCOPE_SUBSCRIPTION | AZ_SCOPE_TENANT));
  return !told || !ancestors_named(site) ||
         (is_attachable(site) && site->type->schema_version && site->depth == 1);
}

static bool is_plain_scope(const char *id) {
  size_t size = strlen(id);
  return az_id_is_group(id) || az_id_subscription_size(id) == size ||
         (az_text_starts(id, MANAGEMENT_GROUPS) && !strchr(id + strlen(MANAGEMENT_GROUPS), '/'));
}

static void start_with_given(struct site *site, const char *role) {
  start_with(site, role);
  if (site->pending) return;
  const char *id = az_buf_text(&site->id);
  if (!is_plain_scope(id) && !covered_depth(site) && !is_attachable(site) && az_text_same(role, "parent")) {
    const char *name = site->type->name;
    int size = site->depth > 1 ? (int)(strrchr(name, '/') - name) : (int)strlen(AZ_GROUP_TYPE);
    az_report_at(site->faults, AZ_ERROR, role, "expected a %.*s, got %s", size,
                 site->depth > 1 ? name : AZ_GROUP_TYPE, id);
    site->pending = true;
  }
  const char *group = member(site, "group") ? container_name(site, "group", AZ_GROUP_TYPE) : STAND_IN;
  if (group == STAND_IN) return;
  AZ_AUTO_TEXT *its_group = strndup(id, az_id_group_size(id));
  site->faults->failed |= !its_group;
  if (its_group && !(*its_group && az_text_same(az_id_name(its_group), group)))
    az_report_at(site->faults, AZ_ERROR, role_label(site, "group"),
                 "is not the group that `%s` lies in; keep one", role_label(site, role));
}

/* The scope of a resource that was given no container, or 0 if it needs one. */
static unsigned implied_scope(const struct az_type *type, const json_t *descriptor) {
  unsigned scopes = az_class_scope(descriptor);
  if (!scopes) scopes = type->writable_scopes ? type->writable_scopes : type->readable_scopes;
  /* A forgotten scope must not turn into a role or a lock on the whole subscription. */
  if (scopes & AZ_SCOPE_EXTENSION) return 0;
  return scopes & AZ_SCOPE_SUBSCRIPTION ? AZ_SCOPE_SUBSCRIPTION : scopes & AZ_SCOPE_TENANT;
}

static void report_no_container(struct site *site) {
  unsigned scopes = az_class_scope(site->descriptor);
  if (!scopes) scopes = site->type->schema_version ? site->type->writable_scopes : AZ_SCOPE_GROUP;
  const char *label = role_label(site, scopes & AZ_SCOPE_EXTENSION ? "scope" : "group");
  if (scopes == AZ_SCOPE_MANAGEMENT_GROUP) label = role_label(site, "managementGroup");
  if (az_text_same(label, "managementGroup")) label = "scope";
  report_missing(site, label);
}

/* Appends one argument of a `scopePath`. One that is a path or a type may hold slashes, or nothing. */
static void write_scope_part(struct site *site, const char *name) {
  const json_t *value = json_object_get(member(site, "scopeParts"), name);
  if (!value) report_missing(site, name);
  const char *text = value ? text_of(site, value, name) : NULL;
  site->pending |= !text;
  if (!text || !(strstr(name, "Path") || strstr(name, "Type"))) {
    az_buf_printf(&site->id, "/%s", segment_of(site, text, name));
    return;
  }
  AZ_AUTO_TEXT *copy = strdup(text);
  site->faults->failed |= !copy;
  for (char *rest = copy, *step; (step = strsep(&rest, "/"));)
    if (*step) az_buf_printf(&site->id, "/%s", segment_of(site, step, name));
}

/* Pulumi names what some extensions are attached to piece by piece: "Microsoft.Compute/virtualMachines/{vm}".
 */
static void start_with_scope_path(struct site *site, const char *path) {
  if (*path != '/') {
    if (member(site, "group"))
      start_with_group(site);
    else
      report_missing(site, "resourceGroupName");
    az_buf_puts(&site->id, "/providers");
  }
  for (const char *step = path + (*path == '/'); *step; step += *step == '/') {
    size_t size = strcspn(step, "/");
    AZ_AUTO_TEXT *name = *step == '{' ? az_scope_part_name(step) : NULL;
    site->faults->failed |= *step == '{' && !name;
    if (name)
      write_scope_part(site, name);
    else
      az_buf_printf(&site->id, "/%.*s", (int)size, step);
    step += size;
  }
  site->pending |= has_faults(site);
  if (site->pending || az_id_valid(site->id.data)) return;
  az_report_at(site->faults, AZ_ERROR, "scope", "the arguments for %s give %s, which is no ARM id", path,
               site->id.data);
  site->pending = true;
}

static void write_container(struct site *site) {
  const char *scope_path = az_json_text(site->descriptor, "scopePath");
  unsigned implied = implied_scope(site->type, site->descriptor);
  if (member(site, "scope"))
    start_with_given(site, "scope");
  else if (scope_path && (json_object_size(member(site, "scopeParts")) || !member(site, "parent")))
    start_with_scope_path(site, scope_path);
  else if (parent_decides(site) || (scope_path && member(site, "parent")))
    start_with_given(site, "parent");
  else if (member(site, "group"))
    start_with_group(site);
  else if (member(site, "managementGroup"))
    az_buf_printf(&site->id, MANAGEMENT_GROUPS "%s",
                  container_name(site, "managementGroup", MANAGEMENT_GROUP_TYPE));
  else if (member(site, "subscription") || implied == AZ_SCOPE_SUBSCRIPTION)
    start_with_subscription(site);
  else if (!implied)
    report_no_container(site);
}

/* An ancestor that the container covers may be named as well, but not otherwise. */
static void check_covered_names(struct site *site, size_t covered) {
  const char *id = az_buf_text(&site->id);
  size_t size = site->id.size;
  for (size_t i = covered; i-- > 0; size = az_id_container_size(id, size)) {
    const char *given = json_string_value(name_at(site, "names", i));
    size_t given_size = given ? strlen(given) : 0;
    if (given && !(given_size < size && id[size - given_size - 1] == '/' &&
                   az_text_starts(id + size - given_size, given)))
      az_report_at(site->faults, AZ_ERROR, name_label(site, i),
                   "does not agree with the parent, %s; keep one", id);
  }
}

static size_t slash_count(const char *text) {
  size_t count = 0;
  for (; text && *text; text++) count += *text == '/';
  return count;
}

/* Whether the last name is "parent/child", as in an ARM template, with nothing else to name the ancestors. */
static bool is_full_name(const struct site *site, const char *last) {
  for (size_t i = 0; i + 1 < site->depth; i++)
    if (name_at(site, "names", i)) return false;
  return site->depth > 1 && slash_count(last) + 1 == site->depth;
}

static const char *ancestor_name(struct site *site, size_t index, const char *segment, size_t segment_size) {
  const json_t *name = name_at(site, "names", index);
  const char *label = name_label(site, index);
  if (!name) name = name_at(site, "fixedNames", index);
  if (name) return segment_of(site, text_of(site, name, label), label);
  bool may_follow = !site->descriptor && az_mark_of(name_at(site, "names", site->depth - 1)) == AZ_OUTPUT;
  if (!site->pending && !may_follow)
    az_report_at(site->faults, AZ_ERROR, label,
                 "is required but missing; it tells which of the %.*s this lies in", (int)segment_size,
                 segment);
  return STAND_IN;
}

static void write_names(struct site *site, const char *last) {
  size_t covered = site->pending ? 0 : covered_depth(site);
  check_covered_names(site, covered);
  const char *segment = site->type->name;
  size_t size = strcspn(segment, "/");
  if (!covered) az_buf_printf(&site->id, "/providers/%.*s", (int)size, segment);
  AZ_AUTO_TEXT *parts = NULL;
  if (!covered && is_full_name(site, last)) site->faults->failed |= !(parts = strdup(last));
  char *rest = parts;
  for (size_t i = 0; i < site->depth; i++) {
    segment += size + 1;
    size = strcspn(segment, "/");
    if (i < covered) continue;
    bool is_last = i + 1 == site->depth;
    const char *name = parts || is_last ? segment_of(site, parts ? strsep(&rest, "/") : last,
                                                     name_label(site, site->depth - 1))
                                        : ancestor_name(site, i, segment, size);
    az_buf_printf(&site->id, "/%.*s/%s", (int)size, segment, name);
  }
}

static void write_group_id(struct site *site, const char *name) {
  const char *role = member(site, "scope") ? "scope" : "parent";
  if (member(site, role)) start_with(site, role);
  az_buf_truncate(&site->id, site->pending ? 0 : az_id_subscription_size(az_buf_text(&site->id)));
  if (!site->id.size) start_with_subscription(site);
  az_buf_printf(&site->id, "/resourceGroups/%s", segment_of(site, name, name_label(site, 0)));
}

static void write_whole_id(struct site *site) {
  start_with(site, "resourceId");
  if (site->pending) return;
  AZ_AUTO_TEXT *its_type = az_id_type(site->id.data);
  site->faults->failed |= !its_type;
  if (its_type && !az_text_same(its_type, site->type->name))
    az_report_at(site->faults, AZ_ERROR, "resourceId", "is the id of a %s, not of a %s", its_type,
                 site->type->name);
}

static void check_scope(struct site *site) {
  static const char *const PLACES[] = {"the tenant", "a management group", "a subscription",
                                       "a resource group", "another resource"};
  unsigned allowed = site->type->writable_scopes, actual = az_id_scope(site->id.data);
  unsigned of_class = az_class_scope(site->descriptor) & ~(AZ_SCOPE_GROUP | AZ_SCOPE_EXTENSION);
  if (!allowed || (allowed & AZ_SCOPE_EXTENSION)) allowed = AZ_SCOPE_ALL;
  bool whole = member(site, "resourceId");
  allowed = of_class && !whole ? of_class : allowed | az_class_scope(site->descriptor);
  if (allowed & actual) return;
  AZ_AUTO_BUF places = {0};
  for (size_t i = 0; i < sizeof PLACES / sizeof *PLACES; i++)
    if (allowed & (1U << i)) az_buf_printf(&places, "%s%s", places.size ? " or " : "", PLACES[i]);
  site->doubts->failed |= places.failed;
  az_report_at(site->doubts, whole ? AZ_WARNING : AZ_ERROR, whole ? "resourceId" : "scope",
               "this resource lies in %s, not in %s", az_buf_text(&places), PLACES[__builtin_ctz(actual)]);
}

/* Builds the id, and holds what is known of it against the type. Gives whether it could judge the name. */
static bool survey(struct site *site, const json_t *last_name) {
  const char *label = name_label(site, site->depth - 1);
  bool whole = member(site, "resourceId"), is_group = az_text_same(site->type->name, AZ_GROUP_TYPE);
  const char *last = last_name && !whole ? text_of(site, last_name, label) : NULL;
  if (whole) {
    write_whole_id(site);
  } else if (is_group) {
    write_group_id(site, last);
  } else {
    write_container(site);
    write_names(site, last);
  }
  site->faults->failed |= site->id.failed;
  if (!site->pending && !has_faults(site) && !is_group && !member(site, "scopeChecked")) check_scope(site);

  if (whole && !site->pending && !has_faults(site)) last = site->id.data;
  if (!last || member(site, "nameChecked")) return false;
  const char *slash = strrchr(last, '/');
  json_auto_t *name = json_string(slash ? slash + 1 : last);
  site->doubts->failed |= !name;
  /* A whole id is most often that of something that exists. */
  if (name)
    az_check_name(site->type, name, whole ? "resourceId" : label, whole ? AZ_WARNING : AZ_ERROR,
                  site->doubts);
  return true;
}

static struct site site_of(const struct az_type *type, const json_t *placement, const char *subscription,
                           struct az_report *faults, struct az_report *doubts) {
  return (struct site){.type = type,
                       .placement = placement,
                       .descriptor = json_object_get(placement, "class"),
                       .depth = json_array_size(json_object_get(placement, "names")),
                       .subscription = subscription,
                       .faults = faults,
                       .doubts = doubts};
}

void az_placement_check(const struct az_type *type, json_t *placement, struct az_report *report) {
  struct site site = site_of(type, placement, STAND_IN, report, report);
  bool name_checked = survey(&site, az_placement_name(placement));
  if ((name_checked && json_object_set(placement, "nameChecked", json_true())) ||
      (!site.pending && json_object_set(placement, "scopeChecked", json_true())))
    report->failed = true;
  az_buf_free(&site.id);
}

bool az_placement_in_group(const struct az_type *type, const json_t *placement) {
  const json_t *descriptor = json_object_get(placement, "class");
  static const char *const CONTAINERS[] = {"resourceId", "scope", "parent", NULL};
  unsigned scope = az_class_scope(descriptor);
  if (scope && scope != AZ_SCOPE_EXTENSION) return scope == AZ_SCOPE_GROUP;
  for (size_t i = 0; CONTAINERS[i]; i++) {
    const json_t *id = json_object_get(placement, CONTAINERS[i]);
    if (id) return !json_is_string(id) || strcasestr(json_string_value(id), "/resourceGroups/");
  }
  return json_object_get(placement, "group") || type->writable_scopes == AZ_SCOPE_GROUP;
}

static void fail_with(const struct az_findings *faults, struct az_error *err) {
  AZ_AUTO_BUF text = {0};
  if (az_findings_list(faults->errors, "; ", &text))
    az_error_set(err, AZ_VALIDATION, "%s", text.data + 2);
  else
    az_fail_memory(err);
}

char *az_place(const struct az_type *type, const json_t *placement, const struct az_naming *naming,
               bool *out_automatic, struct az_findings *findings, struct az_error *err) {
  struct az_findings found = {0};
  struct az_report faults = {.findings = &found}, doubts = {.findings = findings};
  struct site site = site_of(type, placement, naming->subscription, &faults, &doubts);
  const json_t *given = az_placement_name(placement);
  *out_automatic = !given && !member(&site, "resourceId");
  json_auto_t *automatic = NULL;
  if (*out_automatic) {
    automatic =
        naming->kept_name ? json_string(naming->kept_name) : az_automatic_name(type, naming, site.depth > 1);
    faults.failed = !automatic;
  }
  if (!faults.failed) survey(&site, given ? given : automatic);

  char *id = NULL;
  if (found.errors && !faults.failed)
    fail_with(&found, err);
  else if (faults.failed || doubts.failed || !(id = az_buf_take(&site.id)))
    az_fail_memory(err);
  az_buf_free(&site.id);
  az_findings_clear(&found);
  return id;
}
