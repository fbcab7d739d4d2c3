/* What the fuzzers share. Every input is lines of text, most of them JSON, which the mutator keeps valid. */
#ifndef FUZZ_H
#define FUZZ_H

#include "core/catalog/catalog.h"
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct fuzz_text {
  const char *data;
  size_t size;
};

/* Takes the text before the next `separator` off `rest`, or all of it. */
struct fuzz_text fuzz_take(struct fuzz_text *rest, const char *separator);
/* The next line as a malloc'ed string, and as JSON (NULL if it is not). */
char *fuzz_line(struct fuzz_text *rest);
json_t *fuzz_json(struct fuzz_text *rest);

#define FUZZ_CATALOG "data/catalog.bin"
/* A type from the bundled catalog, or NULL. Naming a version spares the slow search for a suggestion. */
const struct az_type *fuzz_type(const char *name);

/* What must hold for any input; the fuzzer keeps one for which it does not. */
#define fuzz_require(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
void fuzz_fail(const char *condition, const char *file, int line) __attribute__((noreturn));

#endif
