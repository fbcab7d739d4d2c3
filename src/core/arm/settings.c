#include "core/arm/settings.h"
#include "core/arm/azure_cli.h"
#include "core/arm/credential_file.h"
#include "core/arm/http.h"
#include "core/support/text.h"
#include <stdlib.h>
#include <string.h>

#define TEXT AZ_TEXT_SETTING
#define SECRET AZ_SECRET_SETTING
#define FLAG AZ_FLAG_SETTING

static const struct az_setting_info SETTINGS[AZ_SETTING_COUNT] = {
    [AZ_SUBSCRIPTION_ID] = {"subscriptionId", TEXT, {"ARM_SUBSCRIPTION_ID", "AZURE_SUBSCRIPTION_ID"}},
    [AZ_TENANT_ID] = {"tenantId", TEXT, {"ARM_TENANT_ID", "AZURE_TENANT_ID", "AZURESUBSCRIPTION_TENANT_ID"}},
    [AZ_AUXILIARY_TENANT_IDS] = {"auxiliaryTenantIds", AZ_LIST_SETTING, {"ARM_AUXILIARY_TENANT_IDS"}},
    [AZ_CLIENT_ID] = {"clientId", TEXT, {"ARM_CLIENT_ID", "AZURE_CLIENT_ID", "AZURESUBSCRIPTION_CLIENT_ID"}},
    [AZ_CLIENT_ID_FILE] = {"clientIdFilePath", TEXT, {"ARM_CLIENT_ID_FILE_PATH"}},
    [AZ_TOKEN] = {"token", SECRET, {"ARM_ACCESS_TOKEN"}},
    [AZ_CLIENT_SECRET] = {"clientSecret", SECRET, {"ARM_CLIENT_SECRET", "AZURE_CLIENT_SECRET"}},
    [AZ_CLIENT_SECRET_FILE] = {"clientSecretFilePath", TEXT, {"ARM_CLIENT_SECRET_FILE_PATH"}},
    [AZ_CERTIFICATE] = {"clientCertificate", SECRET, {"ARM_CLIENT_CERTIFICATE"}},
    [AZ_CERTIFICATE_PATH] = {"clientCertificatePath",
                             TEXT,
                             {"ARM_CLIENT_CERTIFICATE_PATH", "AZURE_CLIENT_CERTIFICATE_PATH"}},
    [AZ_CERTIFICATE_PASSWORD] = {"clientCertificatePassword",
                                 SECRET,
                                 {"ARM_CLIENT_CERTIFICATE_PASSWORD", "AZURE_CLIENT_CERTIFICATE_PASSWORD"}},
    [AZ_SEND_CERTIFICATE_CHAIN] = {"sendCertificateChain", FLAG, {"AZURE_CLIENT_SEND_CERTIFICATE_CHAIN"}},
    [AZ_USE_OIDC] = {"useOidc", FLAG, {"ARM_USE_OIDC"}},
    [AZ_OIDC_TOKEN] = {"oidcToken", SECRET, {"ARM_OIDC_TOKEN"}},
    [AZ_OIDC_TOKEN_FILE] = {"oidcTokenFilePath",
                            TEXT,
                            {"ARM_OIDC_TOKEN_FILE_PATH", "AZURE_FEDERATED_TOKEN_FILE"}},
    [AZ_OIDC_REQUEST_URL] = {"oidcRequestUrl",
                             TEXT,
                             {"ARM_OIDC_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_URL",
                              "SYSTEM_OIDCREQUESTURI"}},
    [AZ_OIDC_REQUEST_TOKEN] = {"oidcRequestToken",
                               SECRET,
                               {"ARM_OIDC_REQUEST_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
                                "SYSTEM_ACCESSTOKEN"}},
    [AZ_OIDC_AUDIENCE] = {"oidcAudience", TEXT, {"ARM_OIDC_AUDIENCE"}},
    [AZ_SERVICE_CONNECTION_ID] = {"serviceConnectionId",
                                  TEXT,
                                  {"ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID",
                                   "ARM_OIDC_AZURE_SERVICE_CONNECTION_ID",
                                   "AZURESUBSCRIPTION_SERVICE_CONNECTION_ID"}},
    [AZ_USE_MSI] = {"useMsi", FLAG, {"ARM_USE_MSI"}},
    [AZ_MSI_ENDPOINT] = {"msiEndpoint", TEXT, {"ARM_MSI_ENDPOINT", "AZURE_POD_IDENTITY_AUTHORITY_HOST"}},
    [AZ_MSI_OBJECT_ID] = {"msiObjectId", TEXT, {NULL}},
    [AZ_MSI_RESOURCE_ID] = {"msiResourceId", TEXT, {NULL}},
    [AZ_IDENTITY_ENDPOINT] = {"identityEndpoint", TEXT, {"IDENTITY_ENDPOINT"}},
    [AZ_IDENTITY_HEADER] = {"identityHeader", SECRET, {"IDENTITY_HEADER"}},
    [AZ_USE_CLI] = {"useCli", FLAG, {"ARM_USE_CLI"}},
    [AZ_CLOUD] = {"cloud", TEXT, {"ARM_ENVIRONMENT", "AZURE_ENVIRONMENT"}},
    [AZ_ENDPOINT] = {"endpoint", TEXT, {"ARM_RESOURCE_MANAGER_ENDPOINT"}},
    [AZ_AUTHORITY] = {"authority", TEXT, {"ARM_ACTIVE_DIRECTORY_AUTHORITY_HOST", "AZURE_AUTHORITY_HOST"}},
    [AZ_AUDIENCE] = {"audience", TEXT, {"ARM_RESOURCE_MANAGER_AUDIENCE"}},
    [AZ_METADATA_HOST] = {"metadataHost", TEXT, {"ARM_METADATA_HOSTNAME"}},
    [AZ_CA_FILE] = {"caFile", TEXT, {"SSL_CERT_FILE"}},
    [AZ_SKIP_REGISTRATION] = {"skipProviderRegistration", FLAG, {"ARM_SKIP_PROVIDER_REGISTRATION"}},
    [AZ_CORRELATION_ID] = {"correlationId", TEXT, {"ARM_CORRELATION_REQUEST_ID"}},
};

static const struct {
  const char *name, *advice;
} SIGN_INS[] = {
    [AZ_BY_FUNCTION] = {"the token function", "It must return an access token, and may add its lifetime."},
    [AZ_BY_TOKEN] = {"the given token", "Give a current one as `token` or ARM_ACCESS_TOKEN."},
    [AZ_BY_CERTIFICATE] = {"a client certificate",
                           "Check ARM_TENANT_ID, ARM_CLIENT_ID, ARM_CLIENT_CERTIFICATE_PATH and "
                           "ARM_CLIENT_CERTIFICATE_PASSWORD."},
    [AZ_BY_SECRET] = {"a client secret", "Check ARM_TENANT_ID, ARM_CLIENT_ID and ARM_CLIENT_SECRET."},
    [AZ_BY_FEDERATION] =
        {"a federated (OIDC) token",
         "Check ARM_TENANT_ID, ARM_CLIENT_ID and the token's source: ARM_OIDC_TOKEN_FILE_PATH, "
         "`id-token: write` in GitHub Actions, or SYSTEM_ACCESSTOKEN and "
         "ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID in Azure DevOps."},
    [AZ_BY_MANAGED_IDENTITY] = {"a managed identity",
                                "Check that this machine has one (ARM_USE_MSI asks for it), and that "
                                "ARM_CLIENT_ID names a user-assigned one."},
    [AZ_BY_CLI] = {"the Azure CLI",
                   "Run `az login`, or set ARM_TENANT_ID, ARM_CLIENT_ID and ARM_CLIENT_SECRET."},
};

/* The settings that ask for a way of signing in. Among equally near sources, the earlier one wins. */
static const struct {
  enum az_setting setting;
  enum az_sign_in sign_in;
} TRIGGERS[] = {
    {AZ_TOKEN, AZ_BY_TOKEN},
    {AZ_CERTIFICATE, AZ_BY_CERTIFICATE},
    {AZ_CERTIFICATE_PATH, AZ_BY_CERTIFICATE},
    {AZ_CLIENT_SECRET, AZ_BY_SECRET},
    {AZ_CLIENT_SECRET_FILE, AZ_BY_SECRET},
    {AZ_USE_OIDC, AZ_BY_FEDERATION},
    {AZ_OIDC_TOKEN, AZ_BY_FEDERATION},
    {AZ_OIDC_TOKEN_FILE, AZ_BY_FEDERATION},
    {AZ_OIDC_REQUEST_URL, AZ_BY_FEDERATION},
    {AZ_USE_MSI, AZ_BY_MANAGED_IDENTITY},
    {AZ_USE_CLI, AZ_BY_CLI},
};

/* Where a value came from, the nearest first. */
enum source { FROM_OPTION, FROM_ARM_VARIABLE, FROM_SDK_VARIABLE, FROM_HOST, FROM_NOWHERE };

const struct az_setting_info *az_setting_info(enum az_setting setting) { return &SETTINGS[setting]; }
const char *az_sign_in_name(enum az_sign_in sign_in) { return SIGN_INS[sign_in].name; }
const char *az_sign_in_advice(enum az_sign_in sign_in) { return SIGN_INS[sign_in].advice; }

bool az_settings_flag(const struct az_settings *settings, enum az_setting setting) {
  const char *text = settings->text[setting];
  return az_text_same(text, "true") || (setting == AZ_SEND_CERTIFICATE_CHAIN && az_text_same(text, "1"));
}

static bool switched_off(const struct az_settings *settings, enum az_setting setting) {
  return settings->text[setting] && !az_settings_flag(settings, setting);
}

bool az_settings_default(struct az_settings *settings, enum az_setting setting, const char *text,
                         struct az_error *err) {
  if (settings->text[setting] || !text) return true;
  return (settings->text[setting] = strdup(text)) || az_fail_memory(err);
}

/* CI systems set a variable that has no value to the empty string, so that counts as unset. */
static const char *from_environment(enum az_setting setting, enum source *out_source) {
  const char *const *names = SETTINGS[setting].variables;
  for (size_t i = 0; i < sizeof SETTINGS[0].variables / sizeof *names && names[i]; i++) {
    const char *value = getenv(names[i]);
    if (!value || !*value) continue;
    *out_source = az_text_starts(names[i], "ARM_")     ? FROM_ARM_VARIABLE
                  : az_text_starts(names[i], "AZURE_") ? FROM_SDK_VARIABLE
                                                       : FROM_HOST;
    return value;
  }
  *out_source = FROM_NOWHERE;
  return NULL;
}

static bool asks_for(const struct az_settings *settings, enum az_setting setting, enum az_sign_in sign_in,
                     const enum source sources[]) {
  if (SETTINGS[setting].kind == FLAG && !az_settings_flag(settings, setting)) return false;
  /* ARM_USE_CLI=true only repeats the default. */
  if (sign_in == AZ_BY_CLI) return sources[setting] == FROM_OPTION;
  if (sign_in == AZ_BY_FEDERATION && switched_off(settings, AZ_USE_OIDC))
    return sources[setting] < sources[AZ_USE_OIDC];
  /* Microsoft's SDKs put a secret before a certificate. */
  return !(sign_in == AZ_BY_CERTIFICATE && sources[setting] == FROM_SDK_VARIABLE &&
           sources[AZ_CLIENT_SECRET] == FROM_SDK_VARIABLE);
}

static enum az_sign_in choose_sign_in(const struct az_settings *settings, const enum source sources[]) {
  for (enum source source = FROM_OPTION; source < FROM_HOST; source++)
    for (size_t i = 0; i < sizeof TRIGGERS / sizeof *TRIGGERS; i++)
      if (sources[TRIGGERS[i].setting] == source &&
          asks_for(settings, TRIGGERS[i].setting, TRIGGERS[i].sign_in, sources))
        return TRIGGERS[i].sign_in;
  return AZ_BY_CLI;
}

/* Of two settings that give the same thing in different ways, only the nearer one stays. */
static void drop_farther_rivals(struct az_settings *settings, const enum source sources[]) {
  static const enum az_setting rivals[][2] = {
      {AZ_CLIENT_ID, AZ_CLIENT_ID_FILE},         {AZ_CLIENT_SECRET, AZ_CLIENT_SECRET_FILE},
      {AZ_CERTIFICATE, AZ_CERTIFICATE_PATH},     {AZ_OIDC_TOKEN, AZ_OIDC_TOKEN_FILE},
      {AZ_OIDC_TOKEN_FILE, AZ_OIDC_REQUEST_URL}, {AZ_OIDC_TOKEN, AZ_OIDC_REQUEST_URL},
      {AZ_MSI_ENDPOINT, AZ_IDENTITY_ENDPOINT}};
  for (size_t i = 0; i < sizeof rivals / sizeof *rivals; i++) {
    enum az_setting farther = rivals[i][sources[rivals[i][0]] <= sources[rivals[i][1]]];
    free(settings->text[farther]);
    settings->text[farther] = NULL;
  }
}

static bool require(const struct az_settings *settings, enum az_setting setting, struct az_error *err) {
  return settings->text[setting] ||
         az_fail(err, AZ_AUTH, "signing in with %s needs %s: set %s, or give it to azure.client",
                 az_sign_in_name(settings->sign_in), SETTINGS[setting].option,
                 SETTINGS[setting].variables[0]);
}

static bool check_federation(const struct az_settings *settings, struct az_error *err) {
  if (settings->text[AZ_OIDC_TOKEN] || settings->text[AZ_OIDC_TOKEN_FILE]) return true;
  if (settings->text[AZ_OIDC_REQUEST_URL] && settings->text[AZ_OIDC_REQUEST_TOKEN]) return true;
  return az_fail(err, AZ_AUTH, "signing in with %s found no token to use. %s",
                 az_sign_in_name(AZ_BY_FEDERATION), az_sign_in_advice(AZ_BY_FEDERATION));
}

static bool find_cli(struct az_settings *settings, struct az_error *err) {
  bool off = switched_off(settings, AZ_USE_CLI);
  if (!off && !az_cli_find(&settings->cli_path, err)) return false;
  if (settings->cli_path) return settings->text[AZ_SUBSCRIPTION_ID] || az_cli_read_account(settings, err);
  return az_fail(
      err, AZ_AUTH,
      "no credentials for Azure were found. Set ARM_TENANT_ID, ARM_CLIENT_ID and one of "
      "ARM_CLIENT_SECRET, ARM_CLIENT_CERTIFICATE_PATH or ARM_USE_OIDC=true; or set ARM_USE_MSI=true "
      "on an Azure machine; or run `az login` (the Azure CLI is %s)",
      off ? "switched off by ARM_USE_CLI or useCli" : "not on PATH");
}

static bool check_sign_in(struct az_settings *settings, struct az_error *err) {
  if (settings->sign_in == AZ_BY_FUNCTION || settings->sign_in == AZ_BY_TOKEN) return true;
  if (settings->sign_in == AZ_BY_CLI) return find_cli(settings, err);
  AZ_AUTO_BUF client_id = {0};
  const char *path = settings->text[AZ_CLIENT_ID_FILE];
  if (path && !(az_credential_file_read(path, &client_id, err) &&
                az_settings_default(settings, AZ_CLIENT_ID, client_id.data, err)))
    return false;
  if (settings->sign_in == AZ_BY_MANAGED_IDENTITY) return true;
  return require(settings, AZ_TENANT_ID, err) && require(settings, AZ_CLIENT_ID, err) &&
         (settings->sign_in != AZ_BY_FEDERATION || check_federation(settings, err));
}

static bool check_header_values(const struct az_settings *settings, struct az_error *err) {
  static const enum az_setting sent[] = {AZ_TOKEN, AZ_OIDC_REQUEST_TOKEN, AZ_IDENTITY_HEADER,
                                         AZ_CORRELATION_ID};
  for (size_t i = 0; i < sizeof sent / sizeof *sent; i++)
    if (settings->text[sent[i]] && !az_header_safe(settings->text[sent[i]]))
      return az_fail(err, AZ_USAGE, "%s must not hold a line break or other control character",
                     SETTINGS[sent[i]].option);
  return true;
}

bool az_settings_load(struct az_settings *settings, const char *const given[AZ_SETTING_COUNT],
                      bool has_token_function, struct az_error *err) {
  enum source sources[AZ_SETTING_COUNT] = {FROM_OPTION};
  for (enum az_setting setting = 0; setting < AZ_SETTING_COUNT; setting++) {
    const char *text = given[setting];
    if (text && !*text && setting == AZ_TOKEN) return az_fail(err, AZ_USAGE, "token must not be empty");
    if (!text || !*text) text = from_environment(setting, &sources[setting]);
    if (!az_settings_default(settings, setting, text, err)) return false;
  }
  settings->sign_in = has_token_function ? AZ_BY_FUNCTION : choose_sign_in(settings, sources);
  drop_farther_rivals(settings, sources);
  return check_header_values(settings, err) && check_sign_in(settings, err) &&
         az_settings_choose_cloud(settings, err);
}

void az_settings_free(struct az_settings *settings) {
  for (int i = 0; i < AZ_SETTING_COUNT; i++) free(settings->text[i]);
  free(settings->cli_path);
}
