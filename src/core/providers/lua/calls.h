/* The calls of a provider's Lua functions that jobs are waiting for. The host runs each as a task of its own,
 * and a job is woken when its call has ended. A call that is cancelled may still have had its effect.
 *
 * Only so many calls to data planes run at once, and the rest wait here in order: a site has thousands of
 * blobs, and each task costs the host memory, and time at every turn of its loop. */
#ifndef AZ_LUA_CALLS_H
#define AZ_LUA_CALLS_H

#include "core/client/wire/list.h"
#include "core/providers/lua/lua_provider.h"

/* Start with the host set and the rest zero. */
struct az_host_calls {
  struct az_host host;
  struct az_link running, queued;
  size_t paced; /* those of `running` that count towards the limit */
  json_int_t last_number;
};

/* Gives AZ_WAIT; the job is woken when the call has ended. Fills in the call's number. One that `is_paced`
 * waits for its turn, so the call's texts must outlive the job. */
enum az_outcome az_host_calls_start(struct az_host_calls *calls, struct az_job *job, struct az_host_call call,
                                    bool is_paced, struct az_error *err);
/* For a job that has `work` and has been woken. `out_answer`, which may be NULL, takes a new reference. */
enum az_outcome az_host_calls_finish(struct az_job *job, json_t **out_answer, struct az_error *err);

/* As the provider's methods of these names. */
enum az_flight az_host_calls_flight(const struct az_job *job);
void az_host_calls_cancel(struct az_host_calls *calls, struct az_job *job);
bool az_host_calls_poll(struct az_host_calls *calls);

#endif
