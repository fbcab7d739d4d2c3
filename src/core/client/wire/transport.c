#include "core/client/wire/transport.h"
#include "core/client/wire/sockets.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* libcurl 7.88 resets most HTTP/2 streams once it has their answer. A server built on nghttp2 tolerates 1,000
 * resets and 33 more each second, then hangs up on every request in flight, and libcurl opens a connection
 * for each of them. So a burst that nears the limit moves on to a new pool, at the cost of one handshake. */
enum { STREAM_BURST = 950, STREAMS_A_SECOND = 30 };

static int on_socket(CURL *easy, curl_socket_t socket, int wanted, void *context, void *unused) {
  (void)easy, (void)unused;
  struct az_transport *transport = context;
  unsigned events = 0;
  if (wanted == CURL_POLL_IN || wanted == CURL_POLL_INOUT) events |= AZ_READABLE;
  if (wanted == CURL_POLL_OUT || wanted == CURL_POLL_INOUT) events |= AZ_WRITABLE;

  /* A socket that has been closed has left the set by itself. */
  return az_watch_set_put(&transport->sockets, socket, events) || !events ? 0 : -1;
}

static bool open_pool(struct az_transport *transport, size_t index) {
  CURLM *multi = transport->pools[index].multi = az_multi_new();
  if (!multi) return false;
  /* By default the cache shrinks with the number of transfers, closing connections between two bursts. */
  curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, (long)transport->connections);
  curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, on_socket);
  curl_multi_setopt(multi, CURLMOPT_SOCKETDATA, transport);
  transport->current = index;
  transport->streams_left = STREAM_BURST;
  return true;
}

static void close_pool(struct az_pool *pool) {
  if (pool->multi) curl_multi_cleanup(pool->multi);
  pool->multi = NULL;
}

static struct az_pool *retired_pool(struct az_transport *transport) {
  return &transport->pools[!transport->current];
}

static struct az_pool *pool_for_stream(struct az_transport *transport) {
  double now = az_now(transport->clock), earned = (now - transport->streams_counted_at) * STREAMS_A_SECOND;
  transport->streams_left = fmax(0, fmin(transport->streams_left + earned, STREAM_BURST) - 1);
  transport->streams_counted_at = now;
  if (transport->multiplexed && transport->streams_left < 1 && !retired_pool(transport)->multi)
    open_pool(transport, !transport->current);
  return &transport->pools[transport->current];
}

bool az_transport_open(struct az_transport *transport, const struct az_clock *clock, size_t connections,
                       struct az_error *err) {
  transport->clock = clock;
  transport->connections = connections;
  transport->opened = curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
  if (!transport->opened) return az_fail(err, AZ_TRANSPORT, "libcurl could not be initialised");

  if (!az_watch_set_open(&transport->sockets, err)) return false;
  if (!open_pool(transport, 0)) return az_fail_memory(err);
  return true;
}

void az_transport_close(struct az_transport *transport) {
  for (struct az_link *link; (link = az_list_pop(&transport->idle));) {
    struct az_transfer *transfer = AZ_OWNER(link, struct az_transfer, link);
    az_http_free(&transfer->http);
    free(transfer);
  }
  close_pool(&transport->pools[0]);
  close_pool(&transport->pools[1]);
  json_decref(transport->http1_origins);
  az_watch_set_close(&transport->sockets);
  if (transport->opened) curl_global_cleanup();
}

/* A request waits to see whether a connection that is being made can be shared. With a server of HTTP/1.1
 * that would put all the handshakes in a row, so such servers are remembered. Forgetting one only costs time.
 */
static size_t origin_size(const char *url) {
  const char *host = strstr(url, "//");
  return host ? (size_t)(host + 2 - url) + strcspn(host + 2, "/?#") : 0;
}

static void note_protocol(struct az_transport *transport, const struct az_http *http) {
  transport->multiplexed = az_http_multiplexed(http);
  const char *url = NULL;
  curl_easy_getinfo(http->easy, CURLINFO_EFFECTIVE_URL, &url);
  if (transport->multiplexed || !url) return;

  if (!transport->http1_origins) transport->http1_origins = json_object();
  json_object_setn_nocheck(transport->http1_origins, url, origin_size(url), json_true());
}

/* The first idle transfer, or a new one that has joined them. */
static struct az_transfer *idle_transfer(struct az_transport *transport) {
  struct az_link *idle = az_list_first(&transport->idle);
  if (idle) return AZ_OWNER(idle, struct az_transfer, link);

  struct az_transfer *transfer = calloc(1, sizeof *transfer);
  if (transfer) az_list_append(&transport->idle, &transfer->link);
  return transfer;
}

struct az_transfer *az_transfer_start(struct az_transport *transport, struct az_http_request *request,
                                      az_transfer_end *on_end, void *owner, struct az_error *err) {
  struct az_pool *pool = pool_for_stream(transport);
  struct az_transfer *transfer = idle_transfer(transport);
  if (!transfer) {
    curl_slist_free_all(request->headers.list);
    az_fail_memory(err);
    return NULL;
  }

  request->is_http1 = json_object_getn(transport->http1_origins, request->url, origin_size(request->url));
  if (!az_http_prepare(&transfer->http, request, err)) return NULL;
  if (curl_multi_add_handle(pool->multi, transfer->http.easy) != CURLM_OK) {
    az_http_rest(&transfer->http);
    az_fail_memory(err);
    return NULL;
  }

  transfer->pool = pool;
  transfer->on_end = on_end;
  transfer->owner = owner;
  transport->active++;
  az_list_append(&pool->running, &transfer->link);
  return transfer;
}

static void detach(struct az_transport *transport, struct az_transfer *transfer) {
  curl_multi_remove_handle(transfer->pool->multi, transfer->http.easy);
  az_list_remove(&transfer->link);
  transport->active--;
}

void az_transfer_abort(struct az_transport *transport, struct az_transfer *transfer) {
  detach(transport, transfer);
  az_http_rest(&transfer->http);
  az_list_append(&transport->idle, &transfer->link);
}

double az_transport_due(const struct az_transport *transport) {
  double seconds = INFINITY;
  for (const struct az_pool *pool = transport->pools; pool < transport->pools + 2; pool++) {
    long milliseconds = -1;
    if (az_list_first(&pool->running)) curl_multi_timeout(pool->multi, &milliseconds);
    if (milliseconds >= 0) seconds = fmin(seconds, (double)milliseconds / 1000);
  }
  return seconds;
}

static void end(struct az_transport *transport, struct az_transfer *transfer, CURLcode result) {
  struct az_error fault;
  bool answered = az_http_finish(&transfer->http, result, &fault);
  if (answered) note_protocol(transport, &transfer->http);
  detach(transport, transfer);
  transfer->on_end(transfer->owner, &transfer->http, answered ? NULL : &fault);
  az_http_rest(&transfer->http);
  az_list_append(&transport->idle, &transfer->link);
}

/* After an error of the multi handle itself, none of its transfers can go on. */
static void end_all(struct az_transport *transport, struct az_pool *pool, CURLcode result) {
  struct az_link doomed = {0}; /* apart from those that `on_end` starts */
  for (struct az_link *link; (link = az_list_first(&pool->running));) az_list_append(&doomed, link);
  for (struct az_link *link; (link = az_list_first(&doomed));)
    end(transport, AZ_OWNER(link, struct az_transfer, link), result);
}

/* A pool ignores the sockets that are the other's. */
static bool run_pool(struct az_transport *transport, struct az_pool *pool, const struct az_ready ready[],
                     size_t ready_count) {
  if (!az_list_first(&pool->running)) return false;

  int count;
  CURLMcode code = CURLM_OK;
  for (size_t i = 0; i < ready_count && code == CURLM_OK; i++) {
    int events = (ready[i].events & AZ_READABLE ? CURL_CSELECT_IN : 0) |
                 (ready[i].events & AZ_WRITABLE ? CURL_CSELECT_OUT : 0);
    code = curl_multi_socket_action(pool->multi, ready[i].descriptor, events, &count);
  }
  if (code == CURLM_OK) code = curl_multi_socket_action(pool->multi, CURL_SOCKET_TIMEOUT, 0, &count);

  bool any_ended = code != CURLM_OK;
  if (any_ended)
    end_all(transport, pool, code == CURLM_OUT_OF_MEMORY ? CURLE_OUT_OF_MEMORY : CURLE_RECV_ERROR);
  for (const CURLMsg *message; (message = curl_multi_info_read(pool->multi, &count)); any_ended = true) {
    char *private = NULL;
    curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &private);
    end(transport, AZ_OWNER(private, struct az_transfer, http), message->data.result);
  }
  return any_ended;
}

bool az_transport_run(struct az_transport *transport) {
  struct az_ready ready[AZ_MOST_READY];
  size_t count = transport->active ? az_watch_set_ready(&transport->sockets, ready) : 0;

  bool any_ended = run_pool(transport, &transport->pools[0], ready, count);
  any_ended |= run_pool(transport, &transport->pools[1], ready, count);
  if (!az_list_first(&retired_pool(transport)->running)) close_pool(retired_pool(transport));
  return any_ended;
}
