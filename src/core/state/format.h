/* The bytes of the snapshot and the journal. */
#ifndef AZ_STATE_FORMAT_H
#define AZ_STATE_FORMAT_H

#include "core/state/state.h"

/* Both fill in `state`. Damage is AZ_STATE, with a message that continues "the state in ... ". */
bool az_snapshot_read(struct az_state *state, const struct az_buf *text, struct az_error *err);
bool az_journal_replay(struct az_state *state, const struct az_buf *text, struct az_error *err);

/* These append to `out`. */
bool az_snapshot_write(const struct az_state *state, json_int_t serial, struct az_buf *out,
                       struct az_error *err);
bool az_journal_write_header(json_int_t serial, struct az_buf *out);
/* `entry` is a record to put, or the id of one to remove. */
bool az_journal_write_entry(const json_t *entry, struct az_buf *out, struct az_error *err);

/* Carries out a journal entry on the records in memory. */
bool az_records_apply(json_t *records, const json_t *entry);

#endif
