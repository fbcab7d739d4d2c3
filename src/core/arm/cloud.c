/* Which Azure a client talks to. */
#include "core/arm/settings.h"
#include "core/arm/url.h"
#include "core/support/text.h"
#include <string.h>

static const struct cloud {
  const char *names[5];
  const char *endpoint, *authority, *audience;
} CLOUDS[] = {
    {{"public", "AzureCloud", "AzurePublicCloud", "global"},
     "https://management.azure.com",
     "https://login.microsoftonline.com",
     "https://management.core.windows.net/"},
    {{"usgovernment", "AzureUSGovernment", "AzureUSGovernmentCloud", "usgov"},
     "https://management.usgovcloudapi.net",
     "https://login.microsoftonline.us",
     "https://management.core.usgovcloudapi.net/"},
    {{"china", "AzureChinaCloud"},
     "https://management.chinacloudapi.cn",
     "https://login.chinacloudapi.cn",
     "https://management.core.chinacloudapi.cn/"},
};

static bool tidy_base_url(struct az_settings *settings, enum az_setting setting, struct az_error *err) {
  char *url = settings->text[setting];
  if (!url) return true;
  for (size_t size = strlen(url); size && url[size - 1] == '/';) url[--size] = '\0';
  const char *option = az_setting_info(setting)->option;
  if (strpbrk(url, "?#")) return az_fail(err, AZ_USAGE, "%s must have no query or fragment", option);
  return az_url_check_secure(url, option, err);
}

/* The cloud of that name; with no name, the one that the endpoint or the authority belongs to. */
static const struct cloud *find_cloud(const struct az_settings *settings) {
  const char *name = settings->text[AZ_CLOUD];
  for (const struct cloud *cloud = CLOUDS; cloud < CLOUDS + sizeof CLOUDS / sizeof *CLOUDS; cloud++)
    if (name ? az_text_among(name, cloud->names)
             : az_text_same(settings->text[AZ_ENDPOINT], cloud->endpoint) ||
                   az_text_same(settings->text[AZ_AUTHORITY], cloud->authority))
      return cloud;
  return name ? NULL : CLOUDS;
}

static bool use_metadata_host(struct az_settings *settings, struct az_error *err) {
  const char *host = settings->text[AZ_METADATA_HOST];
  AZ_AUTO_TEXT *url = az_text_format("%s%s", strstr(host, "://") ? "" : "https://", host);
  if (!url) return az_fail_memory(err);
  return az_settings_default(settings, AZ_ENDPOINT, url, err) && tidy_base_url(settings, AZ_ENDPOINT, err);
}

bool az_settings_choose_cloud(struct az_settings *settings, struct az_error *err) {
  if (!tidy_base_url(settings, AZ_ENDPOINT, err) || !tidy_base_url(settings, AZ_AUTHORITY, err)) return false;
  if (settings->text[AZ_METADATA_HOST]) return use_metadata_host(settings, err);
  const struct cloud *cloud = find_cloud(settings);
  if (cloud)
    return az_settings_default(settings, AZ_ENDPOINT, cloud->endpoint, err) &&
           az_settings_default(settings, AZ_AUTHORITY, cloud->authority, err) &&
           az_settings_default(settings, AZ_AUDIENCE, cloud->audience, err);
  if (settings->text[AZ_ENDPOINT] && settings->text[AZ_AUTHORITY])
    return az_settings_default(settings, AZ_AUDIENCE, settings->text[AZ_ENDPOINT], err);
  return az_fail(err, AZ_USAGE,
                 "unknown cloud '%s': use public, usgovernment or china, or describe a custom cloud with "
                 "metadataHost, or with endpoint, authority and audience",
                 settings->text[AZ_CLOUD]);
}
