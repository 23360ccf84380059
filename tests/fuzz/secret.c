/* The input is tried as it is, and behind the start of each armour, as text and in base64. */
#include "verifiers/secret/secret.h"

#include "base/text/encode.h"
#include "tests/unit/verifiers/samples.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const starts[] = {
        "",
        "ghp_",
        ":_authToken=",
        "authDomain:a,apiKey:AIza",
        "{\"kty\":\"EC\",\"d\":\"",
        "LS0tLS1CRUdJTi",
        "-----BEGIN PRIVATE KEY-----\n",
        "-----BEGIN OPENSSH PRIVATE KEY-----\nb3BlbnNzaC1rZXktdjEA",
        "PuTTY-User-Key-File-3: a\nEncryption: none\nPublic-Lines: 0\nPrivate-Lines: 1\n",
    };
    if (size == 0) {
        return 0;
    }
    AUTO_POOL pool = {0};
    AUTO_BUFFER file = {0};
    buffer_add_text(&file, starts[data[0] / 2 % COUNT_OF(starts)]);
    if (data[0] % 2) {
        buffer_format(&file, "%s\nPrivate-MAC:", base64_encode(&pool, data + 1, size - 1));
    } else {
        buffer_add(&file, data + 1, size - 1);
    }
    AUTO_SAMPLE made;
    test_sample_make(&made, "file", file.bytes, file.size);
    secret_check(&made.sample);
    return 0;
}
