/* ARM templates and their expressions: a line that holds a template, deployed to an empty emulator. */
#include "emulator/gate.h"
#include "emulator/template/template.h"
#include "fuzz.h"

#define GROUP "/subscriptions/" EMU_SUBSCRIPTION "/resourceGroups/g"

static void put(struct emu *emu, const char *path, json_t *body) {
  json_auto_t *query = json_pack("{s:s}", "api-version", "2022-09-01");
  struct emu_call call = {
      .method = "PUT", .path = path, .query = query, .body = body, .origin = "http://127.0.0.1:1"};
  struct az_error err = {0};
  AZ_AUTO_BUF text = {0};
  if (emu_route(emu, &call, &err))
    fuzz_require(az_json_encode(call.answer, 0, &text, &err));
  else
    fuzz_require(err.kind != AZ_OK && err.kind != AZ_MEMORY);
  emu_call_clear(&call);
  json_decref(body);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static struct az_catalog *catalog; /* lent to each emulator, since unpacking it would take all the time */
  json_auto_t *template = fuzz_json(&(struct fuzz_text){(const char *)data, size});
  if (!template) return 0;
  struct az_error err;
  json_auto_t *setup = json_pack("[{s:b},[],{}]", "lro", false);
  if (!catalog) catalog = az_catalog_open((const char *[]){FUZZ_CATALOG}, 1, json_array_get(setup, 2), &err);
  struct emu *emu =
      emu_new(json_array_get(setup, 0), json_array_get(setup, 1), json_array_get(setup, 2), &err);
  fuzz_require(catalog && emu);
  az_catalog_close(emu->catalog);
  emu->catalog = catalog;
  put(emu, GROUP, json_pack("{s:s}", "location", "eastus"));
  put(emu, GROUP "/providers/" EMU_DEPLOYMENTS "/d",
      json_pack("{s:{s:s,s:O}}", "properties", "mode", "Incremental", "template", template));
  emu->catalog = NULL;
  emu_free(emu);
  return 0;
}
