/* The bytes of the snapshot and the journal. */
#ifndef AZ_STATE_FORMAT_H
#define AZ_STATE_FORMAT_H

#include "core/state/state.h"

/* Both fill in `state`. Damage, or a format that is newer than ours, is AZ_STATE with a message that
 * continues "the state in ... ". */
bool az_snapshot_read(struct az_state *state, const struct az_buf *text, bool *out_newer,
                      struct az_error *err);
bool az_journal_replay(struct az_state *state, const struct az_buf *text, bool *out_newer,
                       struct az_error *err);

/* These append to `out`. */
bool az_snapshot_write(const struct az_state *state, json_int_t serial, struct az_buf *out,
                       struct az_error *err);
bool az_journal_write_header(json_int_t serial, struct az_buf *out);
bool az_journal_write_record(struct az_record *record, struct az_buf *out, struct az_error *err);
bool az_journal_write_removal(const char *id, struct az_buf *out, struct az_error *err);

/* What a journal entry does to the records in memory. The first takes `record`, also when it fails. */
bool az_records_add(struct az_state *state, struct az_record *record, struct az_error *err);
bool az_records_drop(struct az_state *state, const char *id, struct az_error *err);

#endif
