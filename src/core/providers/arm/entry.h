/* Whether an entry of a listing can stand in for a GET. */
#ifndef AZ_ARM_ENTRY_H
#define AZ_ARM_ENTRY_H

#include "core/provider/provider.h"

/* It must show every path that the record declares or Azure has answered before, and no drift. For an
 * import it must show those that the program declares; the plan compares their values. */
bool az_entry_confirms(const struct az_run_view *view, const struct az_subject *subject, const json_t *entry,
                       bool *out, struct az_error *err);

#endif
