/* Texts that are credentials by their shape. Each search is linear in the text. */
#include "core/model/secrets/signs.h"
#include "core/model/secrets/strength.h"
#include "core/support/redact.h"
#include "core/support/text.h"

#define ALPHANUMERIC "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
enum { LONGEST_NAME = 64, LONGEST_VALUE = 256, SHORTEST_TOKEN = 20 };

static bool is_among(char c, const char *set) { return c && strchr(set, c); }

static size_t span_to(const char *text, const char *ends) {
  size_t size = 0;
  while (size < LONGEST_VALUE && text[size] && !strchr(ends, text[size])) size++;
  return size;
}

/* Where a value will be filled in: {0}, ${NAME}, $(name), <password>, %NAME%, @Microsoft.KeyVault(…), ***. */
static bool is_blank_to_fill(const char *value, size_t size) {
  if (size == 0 || is_among(*value, "{<[*,)=") || az_text_starts(value, "@Microsoft.") ||
      az_text_starts(value, "@{"))
    return true;
  if (*value == '%') return size == 2 || value[size - 1] == '%';
  return *value == '$' &&
         (is_among(value[1], "{(") || strspn(value + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789") == size - 1);
}

static bool is_switch(const char *value, size_t size) {
  return (size == 4 && az_text_starts(value, "true")) || (size == 5 && az_text_starts(value, "false"));
}

/* The name that ends at text[end], and the value after it, which may be in quotes. */
static bool assigns_secret(const char *text, size_t end, const char *value) {
  value += is_among(*value, "\"'");
  size_t size = span_to(value, ";&\"' \t\r\n");
  if (is_blank_to_fill(value, size) || is_switch(value, size)) return false;

  size_t start = end;
  while (start > 0 && end - start < LONGEST_NAME && is_among(text[start - 1], ALPHANUMERIC "_-")) start--;
  enum az_hint hint = az_name_hint(text + start, end - start);
  return hint >= AZ_HINT_SURE || (hint && az_looks_random(value, size));
}

/* Whether `colon` ends the key of a line of YAML whose value is one word. */
static bool is_yaml_pair(const char *text, const char *colon) {
  if (colon[1] != ' ' || !strchr("\r\n", colon[2 + span_to(colon + 2, " \r\n")])) return false;
  const char *start = colon;
  while (start > text && colon - start < LONGEST_NAME && is_among(start[-1], ALPHANUMERIC "_-.")) start--;
  while (start > text && colon - start < LONGEST_VALUE && is_among(start[-1], " -")) start--;
  return start == text || start[-1] == '\n';
}

/* AccountKey=…, ?code=…, "password": "…", a line password: …, --password … and -Password …. */
static bool has_assignment(const char *text) {
  for (const char *at = text; (at = strpbrk(at, "=\":-")); at++) {
    size_t end = (size_t)(at - text);
    bool spaced = *at == '=' && end > 0 && at[-1] == ' ' && at[1] == ' ';
    if (*at == '=' && assigns_secret(text, end - spaced, at + 1 + spaced)) return true;

    const char *quoted = *at == '"' && at[1] == ':' ? at + 2 + (at[2] == ' ') : "";
    if (*quoted == '"' && assigns_secret(text, end, quoted)) return true;
    if (*at == ':' && is_yaml_pair(text, at) && assigns_secret(text, end, at + 2)) return true;

    size_t option = *at == '-' && (end == 0 || at[-1] == ' ') ? span_to(at, " =") : 0;
    if (option && at[option] == ' ' && at[option + 1] != '-' &&
        assigns_secret(text, end + option, at + option + 1))
      return true;
  }
  return false;
}

static bool has_user_and_password(const char *at, const char *host) {
  size_t user = span_to(at, ":@/? \"'");
  if (at[user] != ':') return false;
  const char *password = at + user + 1;
  size_t size = span_to(password, "@/ \"'");
  return az_text_starts(password + size, host) && !is_blank_to_fill(password, size);
}

/* scheme://user:password@host, and user:password@tcp(host) as MySQL's driver for Go has it. */
static bool has_password_in_url(const char *text) {
  for (const char *at = text; (at = strstr(at, "://"));) {
    at += strlen("://");
    if (has_user_and_password(at, "@")) return true;
  }
  return strstr(text, "@tcp(") && has_user_and_password(text, "@tcp(");
}

/* What issuers put at the start of their tokens, or in the path of a URL that is one, for scanners to find.
 */
static bool starts_token(const char *word, size_t size) {
  static const char *const STARTS[] = {"ghp_",  "gho_",  "ghs_", "ghu_",     "github_pat_", "glpat-",
                                       "xoxb-", "xoxp-", "npm_", "sk_live_", "sk_test_",    "rk_live_",
                                       "sk-",   "dapi",  "AKIA", "AIza",     "SG.",         NULL};
  for (const char *const *start = STARTS; *start; start++) {
    size_t prefix = strlen(*start);
    if (*word != **start || strncmp(word, *start, prefix) != 0) continue;
    bool is_lone = word[prefix - 1] == '_' || (*word == 'A' && size == SHORTEST_TOKEN);
    if ((is_lone && strspn(word + prefix, ALPHANUMERIC) >= 16) || az_looks_random(word, size)) return true;
  }
  return false;
}

/* Azure's own keys: those of storage accounts by their size, and the others by a mark at a fixed place. */
static bool is_azure_key(const char *word, size_t size) {
  static const struct {
    size_t size, place;
    const char *mark;
  } KEYS[] = {{88, 86, "=="},   {44, 33, "+ASb"},   {44, 33, "+AEh"}, {44, 33, "+ARm"},
              {44, 33, "AzCa"}, {44, 33, "AIoT"},   {52, 42, "+ACR"}, {52, 42, "AzSe"},
              {56, 44, "AzFu"}, {84, 52, "JQQJ99"}, {40, 4, "Q~"},    {37, 4, "Q~"}};
  for (size_t i = 0; i < sizeof KEYS / sizeof *KEYS; i++)
    if (size == KEYS[i].size && !strncmp(word + KEYS[i].place, KEYS[i].mark, strlen(KEYS[i].mark)))
      return az_looks_random(word, size);
  return false;
}

static bool is_web_token(const char *word, size_t size) {
  return strncmp(word, "eyJ", 3) == 0 && memmem(word, size, ".eyJ", 4);
}

static bool has_token(const char *text) {
  for (const char *word = text; *word;) {
    size_t size = strspn(word, ALPHANUMERIC "+/_-.~");
    size += strspn(word + size, "=") * !is_among(word[size + strspn(word + size, "=")], ALPHANUMERIC "+/");
    bool is_bearer = word - text >= 7 && az_text_starts(word - 7, "Bearer ");
    if (size >= SHORTEST_TOKEN && (starts_token(word, size) || is_azure_key(word, size) ||
                                   is_web_token(word, size) || (is_bearer && az_looks_random(word, size))))
      return true;
    word += size ? size : 1;
  }
  return false;
}

bool az_holds_credential(const char *text) {
  static const char *const MARKS[] = {"PRIVATE KEY-----", "//hooks.slack.com/services/",
                                      ".webhook.office.com/webhook", "//discord.com/api/webhooks/", NULL};
  if (az_redactor_finds(NULL, text) || has_assignment(text) || has_password_in_url(text)) return true;
  if (strnlen(text, SHORTEST_TOKEN) < SHORTEST_TOKEN) return false;

  for (const char *const *mark = MARKS; *mark; mark++)
    if (strstr(text, *mark)) return true;
  return has_token(text);
}
