#include "core/arm/transport.h"
#include <math.h>
#include <stdlib.h>

bool az_transport_open(struct az_transport *transport, size_t connections, struct az_error *err) {
  if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
    return az_fail(err, AZ_TRANSPORT, "libcurl could not be initialised");
  transport->multi = curl_multi_init();
  if (!transport->multi) {
    curl_global_cleanup();
    return az_fail_memory(err);
  }
  /* By default the pool shrinks with the number of transfers, closing connections between two bursts. */
  curl_multi_setopt(transport->multi, CURLMOPT_MAXCONNECTS, (long)connections);
  return true;
}

void az_transport_close(struct az_transport *transport) {
  if (!transport->multi) return;
  for (struct az_link *link; (link = az_list_pop(&transport->idle));) {
    struct az_transfer *transfer = AZ_OWNER(link, struct az_transfer, link);
    az_http_free(&transfer->http);
    free(transfer);
  }
  curl_multi_cleanup(transport->multi);
  curl_global_cleanup();
}

struct az_transfer *az_transfer_start(struct az_transport *transport, struct az_http_request *request,
                                      az_transfer_end *on_end, void *owner, struct az_error *err) {
  struct az_link *idle = az_list_pop(&transport->idle);
  struct az_transfer *transfer =
      idle ? AZ_OWNER(idle, struct az_transfer, link) : calloc(1, sizeof *transfer);
  if (!transfer) {
    curl_slist_free_all(request->headers.list);
  } else if (az_http_prepare(&transfer->http, request, err) &&
             curl_multi_add_handle(transport->multi, transfer->http.easy) == CURLM_OK) {
    transfer->on_end = on_end;
    transfer->owner = owner;
    transport->active++;
    return transfer;
  } else {
    az_list_append(&transport->idle, &transfer->link);
  }
  az_fail_memory(err);
  return NULL;
}

static void detach(struct az_transport *transport, struct az_transfer *transfer) {
  curl_multi_remove_handle(transport->multi, transfer->http.easy);
  transport->active--;
}

void az_transfer_abort(struct az_transport *transport, struct az_transfer *transfer) {
  detach(transport, transfer);
  az_list_append(&transport->idle, &transfer->link);
}

void az_transport_wait(struct az_transport *transport, double seconds) {
  if (seconds > 0) curl_multi_poll(transport->multi, NULL, 0, (int)fmin(ceil(seconds * 1000), 1e9), NULL);
}

void az_transport_run(struct az_transport *transport) {
  if (!transport->active) return;
  int count;
  curl_multi_perform(transport->multi, &count);
  for (const CURLMsg *message; (message = curl_multi_info_read(transport->multi, &count));) {
    char *private = NULL;
    curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &private);
    struct az_transfer *transfer = AZ_OWNER(private, struct az_transfer, http);
    struct az_error fault;
    bool answered = az_http_finish(&transfer->http, message->data.result, &fault);
    detach(transport, transfer); /* frees `message` */
    transfer->on_end(transfer->owner, &transfer->http, answered ? NULL : &fault);
    az_list_append(&transport->idle, &transfer->link);
  }
}
