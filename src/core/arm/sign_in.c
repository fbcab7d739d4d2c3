/* The conversations that end in an access token. Each starts again from its source: files are read anew, and
 * a CI system is asked for a new assertion. */
#include "core/arm/assertion.h"
#include "core/arm/azure_cli.h"
#include "core/arm/credential_file.h"
#include "core/arm/failure.h"
#include "core/arm/internal.h"
#include "core/arm/url.h"
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { CLI_SECONDS = 60, LONG_LIFETIME = 7200 };
#define CLI_POLL_SECONDS 0.01
#define INSTANCE_METADATA "http://169.254.169.254"

static const char *setting(const struct az_token *token, enum az_setting name) {
  return token->client->settings.text[name];
}

static const char *audience_of(const struct az_token *token) {
  return token->audience ? token->audience : setting(token, AZ_AUDIENCE);
}

static const char *tenant_of(const struct az_token *token) {
  return token->tenant ? token->tenant : setting(token, AZ_TENANT_ID);
}

/* The functions that give a bool have set `token->error` when it is false. */
static void deny_unless(struct az_token *token, bool ok) {
  if (!ok) az_token_deny(token, false, -1);
}

static bool send_request(struct az_token *token, const struct az_buf *url, struct az_http_request *request,
                         az_transfer_end *on_end) {
  request->url = az_buf_text(url);
  request->answer_limit = AZ_MAX_CREDENTIAL_BYTES;
  request->headers.failed |= url->failed;
  token->transfer = az_client_transfer(token->client, request, on_end, token, &token->error);
  return token->transfer;
}

static void note_refusal(struct az_token *token, const struct az_reply *reply) {
  AZ_AUTO_BUF text = {0};
  AZ_AUTO_BUF code = {0};
  json_auto_t *body = az_redact_json(token->client->credentials, reply->body);
  if (!az_reply_ok(reply)) az_failure_describe(body, &text);
  az_failure_code(body, &code);
  az_error_set(&token->error, AZ_AUTH, "HTTP %ld: %s", reply->status,
               text.size ? text.data : "the answer is not the JSON that was expected");
  token->error.status = reply->status;
  snprintf(token->error.code, sizeof token->error.code, "%s", az_buf_text(&code));
}

/* A new reference to the JSON of a good answer. After any other, the token has been denied. */
static json_t *receive(struct az_token *token, const struct az_http *http, const struct az_error *fault) {
  struct az_reply reply = {0};
  token->transfer = NULL;
  az_client_log(token->client, NULL, http, fault);
  bool transient = az_http_transient(http);
  if (fault) {
    token->error = *fault;
  } else if (!az_reply_read(http, &reply)) {
    az_fail_memory(&token->error);
  } else if (az_reply_ok(&reply) && reply.is_json) {
    return reply.body;
  } else {
    note_refusal(token, &reply);
    /* A machine's identity service says 404 and 410 while it is starting or being updated. */
    transient |= az_reply_ok(&reply) || (token->client->settings.sign_in == AZ_BY_MANAGED_IDENTITY &&
                                         (reply.status == 404 || reply.status == 410 || reply.status > 500));
  }
  json_decref(reply.body);
  az_token_deny(token, transient, fault ? -1 : az_http_retry_after(http));
  return NULL;
}

/* Some services quote their numbers. 0 if there is none. */
static double number_at(const json_t *answer, const char *name) {
  const char *text = az_json_text(answer, name);
  return text ? (double)strtoll(text, NULL, 10) : json_number_value(az_json_member(answer, name));
}

static double lifetime_of(const json_t *answer) {
  if (number_at(answer, "expires_in") > 0) return number_at(answer, "expires_in");
  if (number_at(answer, "expires_on") > 0) return number_at(answer, "expires_on") - az_clock_wall();
  const char *local_time = az_json_text(answer, "expiresOn"); /* all that an older Azure CLI says */
  struct tm parts = {.tm_isdst = -1};
  return local_time && strptime(local_time, "%Y-%m-%d %H:%M:%S", &parts)
             ? (double)mktime(&parts) - az_clock_wall()
             : 0;
}

static void on_token(void *owner, const struct az_http *http, const struct az_error *fault) {
  struct az_token *token = owner;
  json_auto_t *answer = receive(token, http, fault);
  if (!answer) return;
  double lifetime = lifetime_of(answer), renew_in = number_at(answer, "refresh_in");
  if (renew_in <= 0 && lifetime > LONG_LIFETIME) renew_in = lifetime / 2;
  az_token_grant(token, az_json_text(answer, "access_token"), lifetime, renew_in);
}

static bool token_url(struct az_token *token, struct az_buf *url) {
  const char *tenant = tenant_of(token);
  az_buf_puts(url, setting(token, AZ_AUTHORITY));
  return az_url_add_segment(url, tenant, strlen(tenant), &token->error) &&
         (az_buf_puts(url, az_text_same(tenant, "adfs") ? "/oauth2/token" : "/oauth2/v2.0/token") ||
          az_fail_memory(&token->error));
}

/* Trades a secret or an assertion for a token. */
static bool redeem(struct az_token *token, const char *proof) {
  AZ_AUTO_BUF url = {0};
  AZ_AUTO_TEXT *scope = az_text_format("%s/.default", audience_of(token));
  if (!token_url(token, &url)) return false;
  bool secret = token->client->settings.sign_in == AZ_BY_SECRET;
  struct az_buf *form = &token->form;
  az_buf_free(form);
  az_form_add(form, "grant_type", "client_credentials");
  az_form_add(form, "client_id", setting(token, AZ_CLIENT_ID));
  az_form_add(form, "scope", scope);
  az_form_add(form, "claims", token->claims);
  if (!secret)
    az_form_add(form, "client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer");
  az_form_add(form, secret ? "client_secret" : "client_assertion", proof);
  /* An error page may echo the proof as it was given or as it was sent. */
  if (!scope || form->failed || !az_client_conceal(token->client, proof) ||
      !az_client_conceal(token->client, strrchr(form->data, '=') + 1))
    return az_fail_memory(&token->error);
  struct az_http_request request = {.method = "POST", .body = form->data, .body_size = form->size};
  az_headers_add(&request.headers, "Content-Type: application/x-www-form-urlencoded");
  return send_request(token, &url, &request, on_token);
}

static bool redeem_setting(struct az_token *token, enum az_setting text, enum az_setting file) {
  AZ_AUTO_BUF proof = {0};
  if (setting(token, text)) return redeem(token, setting(token, text));
  return az_credential_file_read(setting(token, file), &proof, &token->error) && redeem(token, proof.data);
}

static bool redeem_certificate(struct az_token *token) {
  AZ_AUTO_BUF url = {0};
  AZ_AUTO_BUF assertion = {0};
  return token_url(token, &url) &&
         az_assertion_sign(&token->client->settings, url.data, &assertion, &token->error) &&
         redeem(token, assertion.data);
}

static void on_assertion(void *owner, const struct az_http *http, const struct az_error *fault) {
  struct az_token *token = owner;
  json_auto_t *answer = receive(token, http, fault);
  if (!answer) return;
  const char *assertion =
      az_json_text(answer, setting(token, AZ_SERVICE_CONNECTION_ID) ? "oidcToken" : "value");
  deny_unless(token, assertion ? redeem(token, assertion)
                               : az_fail(&token->error, AZ_AUTH, "the CI system's answer holds no token"));
}

/* Azure DevOps if there is a service connection, and GitHub Actions if not. */
static bool ask_ci_system(struct az_token *token) {
  const char *connection = setting(token, AZ_SERVICE_CONNECTION_ID),
             *audience = setting(token, AZ_OIDC_AUDIENCE);
  if (!az_url_check_secure(setting(token, AZ_OIDC_REQUEST_URL), "oidcRequestUrl", &token->error))
    return false;
  AZ_AUTO_BUF url = {0};
  az_buf_puts(&url, setting(token, AZ_OIDC_REQUEST_URL));
  struct az_http_request request = {.method = connection ? "POST" : "GET"};
  az_headers_add(&request.headers, "Authorization: Bearer %s", setting(token, AZ_OIDC_REQUEST_TOKEN));
  if (connection) {
    if (!az_url_has_query(az_buf_text(&url), "api-version")) az_url_add_query(&url, "api-version", "7.1");
    az_url_add_query(&url, "serviceConnectionId", connection);
    az_headers_add(&request.headers, "Content-Type: application/json");
    az_headers_add(&request.headers, "X-TFS-FedAuthRedirect: Suppress"); /* a 401 instead of a login page */
  } else if (!az_url_has_query(az_buf_text(&url), "audience")) {
    az_url_add_query(&url, "audience", audience ? audience : "api://AzureADTokenExchange");
  }
  return send_request(token, &url, &request, on_assertion);
}

/* Appends the address of a virtual machine's identity service. An override may be a whole URL or a host. */
static bool add_machine_endpoint(struct az_token *token, struct az_buf *url) {
  const char *endpoint =
      setting(token, AZ_MSI_ENDPOINT) ? setting(token, AZ_MSI_ENDPOINT) : INSTANCE_METADATA;
  AZ_AUTO_BUF path = {0};
  if (!az_url_part(endpoint, CURLUPART_PATH, &path))
    return path.failed ? az_fail_memory(&token->error)
                       : az_fail(&token->error, AZ_AUTH, "msiEndpoint is not a URL");
  az_buf_puts(url, endpoint);
  if (path.size <= 1)
    az_buf_printf(url, "%smetadata/identity/oauth2/token", endpoint[strlen(endpoint) - 1] == '/' ? "" : "/");
  return true;
}

static bool ask_managed_identity(struct az_token *token) {
  const char *object = setting(token, AZ_MSI_OBJECT_ID), *resource = setting(token, AZ_MSI_RESOURCE_ID);
  bool app_service = setting(token, AZ_IDENTITY_ENDPOINT);
  if (app_service && !setting(token, AZ_IDENTITY_HEADER))
    return az_fail(&token->error, AZ_AUTH,
                   "IDENTITY_ENDPOINT without IDENTITY_HEADER (Azure Arc) is not supported");
  AZ_AUTO_BUF url = {0};
  if (!app_service && !add_machine_endpoint(token, &url)) return false;
  struct az_http_request request = {.method = "GET"};
  if (app_service) {
    az_buf_puts(&url, setting(token, AZ_IDENTITY_ENDPOINT));
    az_headers_add(&request.headers, "X-IDENTITY-HEADER: %s", setting(token, AZ_IDENTITY_HEADER));
  } else {
    az_headers_add(&request.headers, "Metadata: true");
  }
  az_url_add_query(&url, "api-version", app_service ? "2019-08-01" : "2018-02-01");
  az_url_add_query(&url, "resource", audience_of(token));
  az_url_add_query(&url, "object_id", object);
  az_url_add_query(&url, app_service ? "mi_res_id" : "msi_res_id", resource);
  if (!object && !resource) az_url_add_query(&url, "client_id", setting(token, AZ_CLIENT_ID));
  return send_request(token, &url, &request, on_token);
}

static bool read_cli_token(struct az_token *token) {
  const struct az_process *cli = &token->cli;
  if (cli->output.failed || cli->errors.failed) return az_fail_memory(&token->error);
  json_auto_t *answer = az_json_decode(az_buf_text(&cli->output), cli->output.size, &token->error);
  if (cli->succeeded && answer) {
    az_token_grant(token, az_json_text(answer, "accessToken"), lifetime_of(answer), 0);
    return true;
  }
  AZ_AUTO_BUF words = {0};
  json_auto_t *said = az_json_lenient_string(az_buf_text(&cli->errors), cli->errors.size);
  az_failure_describe(said, &words);
  return az_fail(&token->error, AZ_AUTH, "%s", words.size ? words.data : "`az` printed no token");
}

static void on_cli_tick(struct az_timer *timer) {
  struct az_token *token = AZ_OWNER(timer, struct az_token, timer);
  bool ended = az_process_poll(&token->cli, 0);
  if (!ended && az_clock_now() < token->cli_deadline) {
    az_timer_set(&token->client->timers, timer, az_clock_now() + CLI_POLL_SECONDS, on_cli_tick);
    return;
  }
  deny_unless(token,
              ended ? read_cli_token(token) : az_fail(&token->error, AZ_AUTH, "`az` did not answer in time"));
  az_process_free(&token->cli);
}

static bool ask_cli(struct az_token *token) {
  struct az_client *client = token->client;
  if (!az_cli_ask_token(&client->settings, audience_of(token), tenant_of(token), &token->cli, &token->error))
    return false;
  double limit =
      client->options.request_timeout < CLI_SECONDS ? client->options.request_timeout : CLI_SECONDS;
  token->cli_deadline = az_clock_now() + limit;
  az_timer_set(&client->timers, &token->timer, 0, on_cli_tick);
  return true;
}

static bool ask_function(struct az_token *token) {
  struct az_client *client = token->client;
  AZ_AUTO_BUF value = {0};
  double lifetime = 0;
  client->calling_out = true;
  bool ok =
      client->options.token(client->options.context, audience_of(token), &value, &lifetime, &token->error);
  client->calling_out = false;
  if (ok) az_token_grant(token, value.data, lifetime, 0);
  return ok;
}

static bool use_metadata(struct az_token *token, const json_t *answer) {
  struct az_settings *settings = &token->client->settings;
  const json_t *cloud = json_is_array(answer) ? json_array_get(answer, 0) : answer;
  AZ_EACH_ITEM (answer, item)
    if (az_text_starts(az_json_text(item, "resourceManager"), settings->text[AZ_ENDPOINT])) cloud = item;
  const char *login = az_json_text(cloud, "authentication.loginEndpoint");
  const char *audience = json_string_value(json_array_get(az_json_at(cloud, "authentication.audiences"), 0));
  if (!login || !audience)
    return az_fail(&token->error, AZ_AUTH, "the cloud's metadata names no login endpoint and audience");
  return az_url_check_secure(login, "the cloud's login endpoint", &token->error) &&
         az_settings_default(settings, AZ_AUTHORITY, login, &token->error) &&
         az_settings_default(settings, AZ_AUDIENCE, audience, &token->error) &&
         az_settings_choose_cloud(settings, &token->error);
}

static void on_metadata(void *owner, const struct az_http *http, const struct az_error *fault) {
  struct az_token *token = owner;
  json_auto_t *answer = receive(token, http, fault);
  if (!answer) return;
  if (use_metadata(token, answer))
    az_token_attempt(token, 0);
  else
    az_token_deny(token, false, -1);
}

static bool discover_cloud(struct az_token *token) {
  AZ_AUTO_BUF url = {0};
  az_buf_printf(&url, "%s/metadata/endpoints?api-version=2022-09-01", setting(token, AZ_ENDPOINT));
  return send_request(token, &url, &(struct az_http_request){.method = "GET"}, on_metadata);
}

static bool start(struct az_token *token) {
  enum az_sign_in sign_in = token->client->settings.sign_in;
  if (sign_in != AZ_BY_TOKEN && !(setting(token, AZ_AUTHORITY) && setting(token, AZ_AUDIENCE)))
    return discover_cloud(token);
  switch (sign_in) {
  case AZ_BY_TOKEN: az_token_grant(token, setting(token, AZ_TOKEN), 0, 0); return true;
  case AZ_BY_FUNCTION: return ask_function(token);
  case AZ_BY_CERTIFICATE: return redeem_certificate(token);
  case AZ_BY_SECRET: return redeem_setting(token, AZ_CLIENT_SECRET, AZ_CLIENT_SECRET_FILE);
  case AZ_BY_FEDERATION:
    return setting(token, AZ_OIDC_TOKEN) || setting(token, AZ_OIDC_TOKEN_FILE)
               ? redeem_setting(token, AZ_OIDC_TOKEN, AZ_OIDC_TOKEN_FILE)
               : ask_ci_system(token);
  case AZ_BY_MANAGED_IDENTITY: return ask_managed_identity(token);
  default: return ask_cli(token);
  }
}

void az_sign_in(struct az_token *token) { deny_unless(token, start(token)); }
