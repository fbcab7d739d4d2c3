/* Which listing may show which resource of the state, or of those that are being imported. */
#ifndef AZ_LIST_INDEX_H
#define AZ_LIST_INDEX_H

#include "core/client/client.h"
#include "core/provider/provider.h"

struct az_arm;

enum { AZ_GETS_PER_PAGE = 4 }; /* a page is worth its request if it saves this many */

/* The list of one type in one container, or in a whole subscription, at one API version. */
struct az_list_query {
  char *path;
  const struct az_type *type;
  struct az_list_query *wider; /* the subscription's, which is asked first; or NULL */
  struct az_vector targets;    /* its own members, and the children that their entries hold */
  size_t missing;              /* those of `targets` that no listing has shown yet */
  size_t members;              /* those of `targets` that are no children */
  size_t saves;                /* the requests that all of them would cost without it */
  bool serves_pair;            /* its first page is worth asking for two */

  /* The rest is set once it is being read (listing.c). */
  struct az_arm *arm;
  struct az_client *client;
  struct az_op *op; /* NULL again when no further page will come */
  size_t pages, found;
};

/* A resource that a listing may confirm. */
struct az_list_target {
  const char *id;
  struct az_list_query *own;
  struct az_list_query *parents;        /* the one with its parent, whose entry holds it; or NULL */
  const struct az_list_query *shown_by; /* or NULL */
  json_t *entry;                        /* as Azure gave it; NULL once it has been used */
  struct az_queue waiters;
};

/* Start from {0}. */
struct az_list_index {
  bool is_taken;
  struct az_map queries; /* by API version and path */
  struct az_map targets; /* by id */
};

/* Whether an entry can stand in for the read of the subject. */
bool az_list_index_suits(const struct az_subject *subject);

bool az_list_index_take(struct az_list_index *list_index, const struct az_run_view *view,
                        struct az_error *err);
void az_list_index_free(struct az_list_index *list_index);

#endif
