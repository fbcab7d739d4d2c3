/* All that a run tells its host as it goes: warnings, findings, failures and events. Everything passes the
 * redactor on its way in, so whoever shows the notes needs to know no secret. A failure stops what depends on
 * it; a halt stops all new work. */
#ifndef AZ_NOTES_H
#define AZ_NOTES_H

#include "core/graph/settings.h"
#include "core/support/redact.h"

/* The fields of azure.Finding, in two objects. A large plan has a few verdicts many times over, so findings
 * share them. */
struct az_noted_finding {
  json_t *subject;       /* resource, where, id */
  const json_t *verdict; /* the rest; it is one of the notes' `verdicts` */
};

struct az_notes {
  struct az_redactor *redactor;
  json_t *warnings;       /* texts */
  struct az_buf findings; /* of struct az_noted_finding */
  json_t *failures;       /* objects with the fields of azure.Error */
  bool halted;            /* no new work may start */
  enum az_kind halt_kind; /* of the failure that az_halt was given */

  unsigned causes_removed; /* the az_causes that its changes have done away with so far */
  json_t
      *outside_movers; /* by id in lower case, what the rule `movedBy` has found outside the stack; or NULL */

  const struct az_hooks *listener; /* gets events; NULL until a plan is applied */
  json_t *warned;                  /* the set of the warnings and findings so far */
  json_t *verdicts;                /* by their texts */
  bool out_of_memory;
};

/* Whom a failure is about. Any field may be NULL. */
struct az_error_source {
  const char *name, *where, *id;
  bool is_resource;
};

/* The notes must be closed also when this fails. */
bool az_notes_open(struct az_notes *notes, struct az_error *err);
void az_notes_close(struct az_notes *notes);

/* Each warning is given once. */
bool az_warn(struct az_notes *notes, struct az_error *err, const char *format, ...) AZ_PRINTF(3);

/* The fields of azure.Finding that say what was found. The last three may be NULL. */
struct az_verdict_texts {
  const char *source, *severity, *message, *code, *policy, *field;
};

/* Notes what a check has found, once. `source` is NULL if it is about the whole plan. A finding by itself
 * fails nothing. */
bool az_note_finding(struct az_notes *notes, const struct az_error_source *source,
                     const struct az_verdict_texts *verdict, struct az_error *err);
size_t az_finding_count(const struct az_notes *notes);
const struct az_noted_finding *az_finding_at(const struct az_notes *notes, size_t index);

/* Notes a failure of `source`, or of the whole run if that is NULL. `details` is the provider's whole error,
 * or NULL. Gives the message as it is shown. */
const char *az_note_failure(struct az_notes *notes, const struct az_error_source *source,
                            const struct az_error *err, const json_t *details);
/* The same for the whole run; gives false. */
bool az_fail_run(struct az_notes *notes, const struct az_error *err);
/* Notes the failure unless the run has been halted already, and halts it. */
void az_halt(struct az_notes *notes, const struct az_error *err);
bool az_has_failed(const struct az_notes *notes);

/* Passes an event to the listener, if there is one. NULL stands for one that memory did not suffice for. */
void az_emit(struct az_notes *notes, const json_t *event);

/* A new string; NULL when out of memory. */
json_t *az_redacted_text(const struct az_notes *notes, const char *text);

#endif
