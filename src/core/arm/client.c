#include "core/arm/internal.h"
#include "core/arm/url.h"
#include "core/support/digest.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
  REQUEST_SECONDS = 120, /* ARM gives up on a silent provider after 60 */
  MAX_RETRY_DELAY = 10,
  SHORTEST_CREDENTIAL = 6, /* anything shorter is a placeholder, and occurs in messages by chance */
  SPARE_CONNECTIONS = 4,   /* to the login service and the like */
};
#define RETRY_DELAY 0.25

static void set_options(struct az_client *client, const struct az_client_options *given) {
  struct az_client_options *options = &client->options;
  *options = *given;
  memset(options->settings, 0, sizeof options->settings);
  if (options->parallel <= 0) options->parallel = AZ_DEFAULT_PARALLEL;
  if (options->request_timeout <= 0) options->request_timeout = REQUEST_SECONDS;
  if (options->retry.delay < 0) options->retry.delay = RETRY_DELAY;
  if (options->retry.max_delay < 0) options->retry.max_delay = fmax(options->retry.delay, MAX_RETRY_DELAY);
}

/* Terraform separates auxiliary tenants with ';' and Pulumi writes a JSON array; this reads both. */
static bool set_up_tokens(struct az_client *client, struct az_error *err) {
  client->storage_token = (struct az_token){.client = client, .audience = "https://storage.azure.com/"};
  client->tokens[client->token_count++].client = client;
  enum az_sign_in sign_in = client->settings.sign_in;
  char *rest = client->settings.text[AZ_AUXILIARY_TENANT_IDS];
  if (sign_in == AZ_BY_FUNCTION || sign_in == AZ_BY_TOKEN || sign_in == AZ_BY_MANAGED_IDENTITY) return true;
  for (const char *tenant; (tenant = strsep(&rest, "[]\",; "));) {
    if (!*tenant) continue;
    if (client->token_count > AZ_MAX_AUXILIARY_TENANTS)
      return az_fail(err, AZ_USAGE, "Azure accepts at most %d auxiliary tenants", AZ_MAX_AUXILIARY_TENANTS);
    client->tokens[client->token_count++] = (struct az_token){.client = client, .tenant = tenant};
  }
  return true;
}

bool az_client_conceal(struct az_client *client, const char *credential) {
  return !credential || strlen(credential) < SHORTEST_CREDENTIAL ||
         az_redactor_add(client->credentials, credential);
}

static bool conceal_settings(struct az_client *client, struct az_error *err) {
  bool ok = (client->credentials = az_redactor_new());
  for (enum az_setting setting = 0; ok && setting < AZ_SETTING_COUNT; setting++)
    if (az_setting_info(setting)->kind == AZ_SECRET_SETTING)
      ok = az_client_conceal(client, client->settings.text[setting]);
  return ok || az_fail_memory(err);
}

static bool choose_correlation_id(struct az_client *client, struct az_error *err) {
  char id[AZ_GUID_SIZE];
  if (!az_guid_random(id)) return az_fail(err, AZ_IO, "the system gives no random numbers");
  return az_settings_default(&client->settings, AZ_CORRELATION_ID, id, err);
}

struct az_client *az_client_new(const struct az_client_options *options, struct az_error *err) {
  struct az_client *client = calloc(1, sizeof *client);
  if (!client) return az_fail_memory(err), NULL;
  set_options(client, options);
  if (az_transport_open(&client->transport, client->options.parallel + SPARE_CONNECTIONS, err) &&
      az_settings_load(&client->settings, options->settings, options->token, err) &&
      conceal_settings(client, err) && choose_correlation_id(client, err) && set_up_tokens(client, err))
    return client;
  az_client_free(client);
  return NULL;
}

void az_client_free(struct az_client *client) {
  if (!client) return;
  for (struct az_link *link; (link = az_list_first(&client->running));)
    az_op_abort(AZ_OWNER(link, struct az_op, link), AZ_CANCELLED, "the client was closed");
  az_registrations_free(client);
  for (struct az_link *link; (link = az_list_first(&client->finished));)
    az_op_report(AZ_OWNER(link, struct az_op, link), false);
  for (size_t i = 0; i < client->token_count; i++) az_token_free(&client->tokens[i]);
  az_token_free(&client->storage_token);
  az_transport_close(&client->transport);
  az_throttle_free(&client->throttle);
  az_settings_free(&client->settings);
  az_redactor_free(client->credentials);
  az_buf_free(&client->log);
  free(client);
}

const char *az_client_subscription(const struct az_client *client) {
  return client->settings.text[AZ_SUBSCRIPTION_ID];
}

const char *az_client_endpoint(const struct az_client *client) { return client->settings.text[AZ_ENDPOINT]; }
const char *az_client_ca_file(const struct az_client *client) { return client->settings.text[AZ_CA_FILE]; }
size_t az_client_pending(const struct az_client *client) { return client->pending; }
bool az_client_stepping(const struct az_client *client) { return client->step_depth > 0; }
bool az_client_calling_out(const struct az_client *client) { return client->calling_out; }

struct az_transfer *az_client_transfer(struct az_client *client, struct az_http_request *request,
                                       az_transfer_end *on_end, void *owner, struct az_error *err) {
  request->ca_file = az_client_ca_file(client);
  request->timeout = client->options.request_timeout;
  return az_transfer_start(&client->transport, request, on_end, owner, err);
}

/* Bodies and headers are never logged: there is no telling which of their fields are secret. */
void az_client_log(struct az_client *client, const struct az_op *op, const struct az_http *http,
                   const struct az_error *fault) {
  if (!client->options.log) return;
  const char *method = NULL, *url = NULL, *request_id = az_http_header(http, "x-ms-request-id");
  curl_off_t microseconds = 0;
  curl_easy_getinfo(http->easy, CURLINFO_EFFECTIVE_METHOD, &method);
  curl_easy_getinfo(http->easy, CURLINFO_EFFECTIVE_URL, &url);
  curl_easy_getinfo(http->easy, CURLINFO_TOTAL_TIME_T, &microseconds);
  AZ_AUTO_BUF line = {0};
  AZ_AUTO_BUF clean = {0};
  az_buf_printf(&line, "%s ", method ? method : "");
  az_url_describe(url ? url : "", &line);
  if (fault) az_buf_printf(&line, " -> %s", curl_easy_strerror(http->result));
  if (!fault) az_buf_printf(&line, " -> %ld", http->status);
  az_buf_printf(&line, " (%ld ms", (long)(microseconds / 1000));
  if (request_id && az_header_safe(request_id)) az_buf_printf(&line, ", request id %s", request_id);
  if (az_buf_puts(&line, ")") && az_redact(op ? op->redactor : NULL, line.data, &clean) &&
      az_redact(client->credentials, clean.data, &client->log))
    az_buf_append(&client->log, "", 1);
}
