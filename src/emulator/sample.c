/* Made-up strings. Host names end in .invalid and addresses are from a documentation range, so that a program
 * that follows one reaches nothing. */
#include "emulator/provider.h"

#include <string.h>

#define DOMAIN "azure.invalid"

enum form { WORD, GUID, URL, HOST, ADDRESS, KEY, CONNECTION, LOCATION, FIXED };

/* The first ending that a field's name has decides. */
static const struct {
  const char *ending;
  enum form form;
  const char *text;
} FORMS[] = {
    {"tenantId", FIXED, EMU_TENANT},
    {"provisioningState", FIXED, "Succeeded"},
    {"state", FIXED, "Ready"},
    {"status", FIXED, "Ready"},
    {"version", FIXED, "1.0"},
    {"time", FIXED, "2024-01-01T00:00:00Z"},
    {"timeUtc", FIXED, "2024-01-01T00:00:00Z"},
    {"timestamp", FIXED, "2024-01-01T00:00:00Z"},
    {"date", FIXED, "2024-01-01T00:00:00Z"},
    {"created", FIXED, "2024-01-01T00:00:00Z"},
    {"edAt", FIXED, "2024-01-01T00:00:00Z"},
    {"edOn", FIXED, "2024-01-01T00:00:00Z"},
    {"id", GUID, NULL},
    {"instrumentationKey", GUID, NULL},
    {"url", URL, NULL},
    {"uri", URL, NULL},
    {"endpoint", URL, NULL},
    {"endpoints", URL, NULL},
    {"fqdn", HOST, NULL},
    {"host", HOST, NULL},
    {"nameServers", HOST, NULL},
    {"hostName", HOST, NULL},
    {"domain", HOST, NULL},
    {"domainName", HOST, NULL},
    {"loginServer", HOST, NULL},
    {"ip", ADDRESS, NULL},
    {"ipAddress", ADDRESS, NULL},
    {"ipAddresses", ADDRESS, NULL},
    {"connectionString", CONNECTION, NULL},
    {"key", KEY, NULL},
    {"password", KEY, NULL},
    {"secret", KEY, NULL},
    {"token", KEY, NULL},
    {"value", KEY, NULL},
    {"location", LOCATION, NULL},
};

static size_t form_index(const char *field) {
  size_t index = 0;
  while (index < sizeof FORMS / sizeof *FORMS && !emu_ends(field, FORMS[index].ending)) index++;
  return index;
}

static void append_host(struct az_buf *out, const struct emu_sample *sample) {
  size_t start = out->size;
  az_buf_printf(out, "%s.%s." DOMAIN, az_id_name(sample->id), sample->field);
  for (size_t i = start; i < out->size; i++) {
    char c = az_char_lower(out->data[i]);
    out->data[i] = (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '.' ? c : '-';
  }
}

static bool append_form(struct az_buf *out, enum form form, const struct emu_sample *sample,
                        const unsigned char digest[AZ_SHA256_SIZE]) {
  char guid[AZ_GUID_SIZE];
  az_guid_from(digest, guid);
  switch (form) {
  case GUID: return az_buf_puts(out, guid);
  case HOST: append_host(out, sample); return !out->failed;
  case URL:
    return az_buf_puts(out, "https://") && append_form(out, HOST, sample, digest) && az_buf_puts(out, "/");
  case ADDRESS: return az_buf_printf(out, "203.0.113.%d", 1 + digest[0] % 254);
  case KEY: return az_base64_encode(digest, AZ_SHA256_SIZE, out);
  case CONNECTION:
    return az_buf_puts(out, "Endpoint=") && append_form(out, URL, sample, digest) &&
           az_buf_puts(out, ";Key=") && append_form(out, KEY, sample, digest);
  case LOCATION: return az_buf_puts(out, sample->location ? sample->location : "global");
  default: return az_buf_printf(out, "%s-%.8s", sample->field, guid);
  }
}

json_t *emu_sample_text(const struct emu_sample *sample) {
  size_t index = form_index(emu_ends(sample->outer_field, "endpoints") ? "endpoint" : sample->field);
  bool known = index < sizeof FORMS / sizeof *FORMS;
  if (known && FORMS[index].text) return json_string(FORMS[index].text);

  AZ_AUTO_BUF text = {0};
  unsigned char digest[AZ_SHA256_SIZE];
  if (!az_buf_printf(&text, "%s\n%s", sample->id, sample->path)) return NULL;
  for (size_t i = 0; i < text.size; i++) text.data[i] = az_char_lower(text.data[i]);
  if (!az_sha256(text.data, text.size, digest)) return NULL;
  az_buf_truncate(&text, 0);
  return append_form(&text, known ? FORMS[index].form : WORD, sample, digest) ? json_string(text.data) : NULL;
}
