#include "emulator/gate.h"
#include "emulator/provider.h"
#include "emulator/script/script.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CATALOGS = 8 };

static const struct emu_field OPTIONS[] = {
    {.name = "dir", EMU_TEXT, "a path"},
    {.name = "lro", EMU_DURATION | EMU_FLAG, "a duration or false"},
    {.name = "polling", EMU_TEXT, EMU_POLLING_EXPECTED, .words = EMU_POLLING_FORMS},
    {.name = "pollHints", EMU_FLAG, "a boolean"},
    {.name = "latency", EMU_DURATION, "a duration"},
    {.name = "throttle", EMU_FLAG | EMU_TABLE, "a boolean or a table"},
    {.name = "pageSize", EMU_COUNT, "a whole number from 1 to 100000", 1, 100000},
    {.name = "port", EMU_COUNT, "a whole number from 0 to 65535", 0, UINT16_MAX},
    {.name = "tls", EMU_FLAG, "a boolean"},
    {.name = "validate", EMU_FLAG, "a boolean"},
    {.name = "strict", EMU_FLAG, "a boolean"},
    {.name = "settle", EMU_DURATION, "a duration"},
    {.name = "graphLag", EMU_DURATION, "a duration"},
    {.name = "today", EMU_TEXT, "a date such as \"2027-03-01\""},
    {.name = "seed", EMU_COUNT, "a whole number", -9e18, 9e18},
    {.name = "anyToken", EMU_FLAG, "a boolean"},
    {.name = "tokenLifetime", EMU_DURATION, "a duration"},
    {.name = "registered", EMU_FLAG, "a boolean"},
    {.name = "logSize", EMU_COUNT, "a whole number from 0 to 10000000", 0, 1e7},
    {0},
};

static bool read_options(struct emu *emu, const json_t *given, struct az_error *err) {
  if (!(emu->options = emu_made(emu_copy(given), err))) return false;
  if (!emu_fields_check(emu->options, OPTIONS, "emulator.start", err)) return false;
  if (emu_flag(emu->options, "lro")) json_object_del(emu->options, "lro");
  json_auto_t *defaults =
      json_pack("{s:f,s:b,s:i,s:b,s:i,s:b,s:i,s:f}", "lro", 0.005, "pollHints", true, "pageSize", 100,
                "validate", true, "tokenLifetime", 3600, "registered", true, "logSize", 20000, "settle", 0.2);
  if (!defaults) return az_fail_memory(err);
  AZ_EACH_MEMBER (defaults, name, value) {
    if (!json_object_get(emu->options, name) && json_object_set(emu->options, name, value))
      return az_fail_memory(err);
  }
  return emu_throttle_check(json_object_get(emu->options, "throttle"), err);
}

static bool open_catalog(struct emu *emu, const json_t *files, const json_t *rules, struct az_error *err) {
  const char *paths[MAX_CATALOGS];
  size_t count = 0;
  AZ_EACH_ITEM (files, file) {
    if (count < MAX_CATALOGS && json_is_string(file)) paths[count++] = json_string_value(file);
  }
  return (emu->catalog = az_catalog_open(paths, count, rules, err));
}

static bool seed_random(struct emu *emu) {
  unsigned char digest[AZ_SHA256_SIZE]; /* near seeds would otherwise start with near numbers */
  long long seed = (long long)emu_number(emu->options, "seed");
  if (!az_sha256(&seed, sizeof seed, digest)) return false;
  memcpy(emu->random, digest, sizeof emu->random);
  return true;
}

static bool set_up(struct emu *emu, const json_t *options, const json_t *catalogs, const json_t *rules,
                   struct az_error *err) {
  if (!read_options(emu, options, err) || !open_catalog(emu, catalogs, rules, err)) return false;
  emu->turns = json_object();
  emu->unregistered = json_object();
  emu->faults = json_array();
  if (!emu->turns || !emu->unregistered || !emu->faults || !seed_random(emu)) return az_fail_memory(err);
  const char *directory = az_json_text(emu->options, "dir");
  return !directory || emu_journal_open(&emu->store, directory, err);
}

struct emu *emu_new(const json_t *options, const json_t *catalogs, const json_t *rules,
                    struct az_error *err) {
  struct emu *emu = calloc(1, sizeof *emu);
  if (emu ? set_up(emu, options, catalogs, rules, err) : az_fail_memory(err)) return emu;
  emu_free(emu);
  return NULL;
}

void emu_free(struct emu *emu) {
  if (!emu) return;
  emu_script_close(emu);
  emu_store_close(&emu->store);
  emu_timers_clear(emu);
  emu_throttle_clear(emu);
  emu_log_clear(&emu->log);
  az_map_free(&emu->types);
  if (emu->catalog) az_catalog_close(emu->catalog);
  json_decref(emu->options);
  json_decref(emu->script_setup);
  json_decref(emu->turns);
  json_decref(emu->unregistered);
  json_decref(emu->faults);
  free(emu);
}
