/* A name is judged by how it ends, as that says what the value is: a passwordSecretRef is a reference. Case,
 * punctuation and a closing number do not count, so names that are written as one word are read too. */
#include "core/model/secrets/classify.h"
#include "core/model/secrets/signs.h"
#include "core/support/text.h"

enum { LONGEST_NAME = 96 };

/* Each list of words ends with NULL. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const char *const PASSWORDS[] = {"password", "passwd",    "passphrase", "passcode", "pwd",
                                        "dbpass",   "adminpass", "rootpass",   NULL};
static const char *const SECRETS[] = {"secret",     "connectionstring", "connstring", "connstr", "pfxblob",
                                      "customdata", "accesssignature",  "basicauth",  NULL};
static const char *const SECRET_KEYS[] = {
    "access",         "account",         "admin",    "api",          "app",       "auth",
    "authentication", "authorization",   "client",   "consumer",     "extension", "function",
    "host",           "instrumentation", "insights", "license",      "master",    "primary",
    "private",        "readonly",        "sas",      "secondary",    "secret",    "service",
    "shared",         "signing",         "storage",  "subscription", "workspace", NULL};
static const char *const PLAIN_KEYS[] = {"public", "pub",     "partition", "row",    "sort", "shard", "tag",
                                         "cache",  "routing", "foreign",   "unique", "ssh",  "site",  NULL};
static const char *const PLAIN_TOKENS[] = {"creation", "continuation", "skip",        "next",   "page",
                                           "change",   "sync",         "idempotency", "resume", "max",
                                           "input",    "output",       "completion",  NULL};
/* Words after which a name still stands for the value itself. */
static const char *const FORMS[] = {"value", "string", "text", "base64", "b64", "pem", "data", "hash", NULL};
/* Words after which it stands for something about the secret. */
static const char *const ABOUT[] = {
    "name",       "names",      "id",        "ids",     "identifier", "uri",      "url",
    "endpoint",   "ref",        "reference", "version", "type",       "path",     "file",
    "enabled",    "disabled",   "required",  "length",  "policy",     "mode",     "state",
    "status",     "source",     "time",      "date",    "days",       "minutes",  "seconds",
    "expiry",     "expiration", "lifetime",  "ttl",     "issuer",     "audience", "scope",
    "provider",   "store",      "vault",     "header",  "prefix",     "method",   "authentication",
    "thumbprint", "user",       NULL};

/* A name's letters and digits in lower case. `starts` tells where its words start. */
struct name {
  char text[LONGEST_NAME + 1];
  bool starts[LONGEST_NAME + 1];
  size_t size;
};

static void read_name(const char *given, size_t size, struct name *out) {
  char before = '_';
  *out = (struct name){.size = 0};
  for (size_t at = size > LONGEST_NAME ? size - LONGEST_NAME : 0; at < size; before = given[at++]) {
    char c = az_char_lower(given[at]), previous = az_char_lower(before);
    if ((c < 'a' || c > 'z') && (c < '0' || c > '9')) continue;
    out->starts[out->size] = previous < 'a' || previous > 'z' || (c != given[at] && previous == before);
    out->text[out->size++] = c;
  }
}

/* The size of the word among `words` that the first `size` characters end with, or 0. */
static size_t ending(const struct name *name, size_t size, const char *const words[]) {
  for (; size > 0 && *words; words++) {
    size_t word = strlen(*words);
    if (word <= size && name->text[size - word] == **words && !memcmp(name->text + size - word, *words, word))
      return word;
  }
  return 0;
}

/* For short words, which many others end with: a bypass is no pass. */
static bool ends_with_word(const struct name *name, size_t size, const char *const words[]) {
  size_t word = ending(name, size, words);
  return word && name->starts[size - word];
}

static enum az_hint hint_of_key(const struct name *name, size_t before) {
  if (ending(name, before, PLAIN_KEYS)) return AZ_HINT_NONE;
  if (ending(name, before, SECRET_KEYS)) return AZ_HINT_SURE;
  return before && name->starts[before] ? AZ_HINT_LIKELY : AZ_HINT_KEY;
}

static enum az_hint hint_of_ending(const struct name *name, size_t size) {
  while (size > 0 && name->text[size - 1] <= '9') size--;
  if (ending(name, size, PASSWORDS)) return size == 3 ? AZ_HINT_SURE : AZ_HINT_PASSWORD;
  if (ending(name, size, SECRETS)) return AZ_HINT_SURE;
  if (ending(name, size, WORDS("token")))
    return ending(name, size - 5, PLAIN_TOKENS) ? AZ_HINT_NONE : AZ_HINT_SURE;
  if (ending(name, size, WORDS("key"))) return hint_of_key(name, size - 3);
  if (ending(name, size, WORDS("encryptedcredential"))) return AZ_HINT_SURE;
  if (ending(name, size, WORDS("credential")) ||
      ends_with_word(name, size, WORDS("pass", "pw", "sas", "pat", "psk", "creds")))
    return AZ_HINT_LIKELY;
  return ends_with_word(name, size, WORDS("code", "sig", "signature", "auth", "authorization", "salt"))
             ? AZ_HINT_FAINT
             : AZ_HINT_NONE;
}

static enum az_hint at_most(enum az_hint hint, enum az_hint limit) { return hint < limit ? hint : limit; }

static enum az_hint judge(const char *given, size_t size) {
  struct name name;
  read_name(given, size, &name);
  enum az_hint hint = hint_of_ending(&name, name.size);
  if (hint || name.size == 0) return hint;

  size_t form = ending(&name, name.size, FORMS);
  if (form) {
    /* keyData is a public key. */
    hint = hint_of_ending(&name, name.size - form);
    return hint > AZ_HINT_KEY ? hint : AZ_HINT_NONE;
  }
  if (ending(&name, name.size, ABOUT)) return AZ_HINT_NONE;

  /* A plural is often a list of permissions, and a word in the middle may be about anything. */
  if (name.text[name.size - 1] == 's') hint = at_most(hint_of_ending(&name, name.size - 1), AZ_HINT_LIKELY);
  for (size_t at = 1; !hint && at < name.size; at++)
    if (name.starts[at] && hint_of_ending(&name, at - (name.text[at - 1] == 's')) >= AZ_HINT_SURE)
      hint = AZ_HINT_LIKELY;
  return hint;
}

/* The same few property names come up in every body of a large stack, so the last verdicts are kept. */
enum az_hint az_name_hint(const char *given, size_t size) {
  enum { SLOTS = 256, LONGEST_KEPT = 30 };
  static _Thread_local struct verdict {
    char name[LONGEST_KEPT];
    unsigned char size, hint;
  } verdicts[SLOTS];
  if (size == 0 || size > LONGEST_KEPT) return judge(given, size);

  size_t hash = 0;
  for (size_t at = 0; at < size; at++) hash = hash * 31 + (unsigned char)given[at];
  struct verdict *verdict = &verdicts[hash % SLOTS];
  if (verdict->size != size || memcmp(verdict->name, given, size) != 0) {
    *verdict = (struct verdict){.size = (unsigned char)size, .hint = (unsigned char)judge(given, size)};
    memcpy(verdict->name, given, size);
  }
  return verdict->hint;
}

/* Azure calls an action list… to keep it from readers, who may not send a POST. */
bool az_action_is_secret(const char *action) {
  for (const char *const *word =
           WORDS("key", "secret", "password", "credential", "token", "sas", "connection", "/list");
       *word; word++)
    if (strcasestr(action, *word)) return true;
  return az_text_starts(action, "list");
}
