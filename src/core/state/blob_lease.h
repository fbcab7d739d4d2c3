/* A lease on one blob, renewed by a thread of its own so that it lasts while the process waits for a person.
 * It runs out within seconds of the process's death. */
#ifndef AZ_BLOB_LEASE_H
#define AZ_BLOB_LEASE_H

#include "core/state/blob_request.h"
#include "core/support/digest.h"
#include <pthread.h>

/* Start with the first three fields set and the rest zero. */
struct az_lease {
  const struct az_container *container;
  struct az_http *http; /* for the calls below; the thread has its own */
  const char *blob;

  char id[AZ_GUID_SIZE];
  bool held;
  pthread_t renewer;
  pthread_cond_t wake;
  pthread_mutex_t mutex; /* guards the rest */
  char *token;
  double confirmed_at;
  bool lost, stopping;
};

/* True if the service answered; `held` tells whether it agreed, and `http` has the answer. */
bool az_lease_acquire(struct az_lease *lease, struct az_error *err);
/* False with AZ_LOCKED if the lease has been lost. Asks the service if `ask`, or if the thread has not got
 * through lately. */
bool az_lease_confirm(struct az_lease *lease, bool ask, struct az_error *err);
/* Notes the loss, and gives false with AZ_LOCKED. */
bool az_lease_lose(struct az_lease *lease, struct az_error *err);
void az_lease_release(struct az_lease *lease);
/* Ends whatever lease the blob has, at once. */
bool az_lease_break(struct az_lease *lease, struct az_error *err);

#endif
