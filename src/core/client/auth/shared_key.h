/* Signing a request with a storage account's key, as Azure Storage's "Shared Key" scheme has it. */
#ifndef AZ_SHARED_KEY_H
#define AZ_SHARED_KEY_H

#include "core/client/wire/http.h"

enum { AZ_MAX_ACCOUNT_NAME = 63, AZ_MAX_KEY_BYTES = 256 };

/* It owns no memory, so an operation keeps a plain copy. */
struct az_shared_key {
  char account[AZ_MAX_ACCOUNT_NAME + 1];
  unsigned char bytes[AZ_MAX_KEY_BYTES];
  size_t size;
};

/* `account` is the first `size` bytes, and `text` the key in base64. */
bool az_shared_key_read(struct az_shared_key *key, const char *account, size_t size, const char *text,
                        struct az_error *err);
/* Appends the signature of the text, in base64. False when out of memory. */
bool az_shared_key_digest(const struct az_shared_key *key, const struct az_buf *text, struct az_buf *out);
/* Dates and signs a request that has all its other headers, from any thread. The names in its query
 * are in lower case, and each stands once. */
void az_shared_key_sign(const struct az_shared_key *key, struct az_http_request *request);

#endif
