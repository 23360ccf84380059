#include "report/attest/signer.h"

#include "base/os/fd.h"
#include "base/text/encode.h"
#include "base/text/path.h"
#include "base/text/units.h"
#include "runner/hook.h"
#include "store/node/workspace.h"

#include <fcntl.h>
#include <openssl/ec.h>
#include <openssl/sha.h>
#include <string.h>

#define TIMEOUT_MS (2 * MINUTE_MS)
enum {
    P256_NUMBER_SIZE = 32,
    SHOWN_OF_ERRORS = 200
};

static bool hand_over(struct pool *pool, const char *folder, const char *variable,
                      const void *bytes, size_t size, struct hook *hook, struct error *err)
{
    const char *path = path_join(pool, folder, variable);
    pairs_set(pool, &hook->environment, variable, path);
    return file_create(AT_FDCWD, path, 0400, bytes, size) ||
           error_errno(err, "cannot write %s", path);
}

static bool run_command(const struct key *key, struct pool *pool, const struct buffer *message,
                        struct hook_result *out, struct error *err)
{
    CLEANUP(workspace_remove) struct workspace workspace = {0};
    struct hook hook = {
        {(const char *[]){"/bin/sh", "-c", key->signer}, 3}, ".", .timeout_ms = TIMEOUT_MS};
    uint8_t digest[SHA256_DIGEST_LENGTH];
    char name[sizeof("0123456789abcdef")];
    random_hex(name, sizeof(name) - 1);
    SHA256((const uint8_t *)message->bytes, message->size, digest);
    if (!workspace_create(NULL, pool, name, &workspace, err) ||
        !hand_over(pool, workspace.path, "HOLDGATE_MESSAGE", message->bytes, message->size, &hook,
                   err) ||
        !hand_over(pool, workspace.path, "HOLDGATE_DIGEST", digest, sizeof(digest), &hook, err) ||
        !hook_start_and_wait(pool, &hook, out, err)) {
        return false;
    }
    if (out->wait_status == 0 && !out->has_timed_out) {
        return true;
    }
    const struct buffer *said = &out->streams[1];
    size_t size = key->quotes_signer ? MIN(said->size, SHOWN_OF_ERRORS) : 0;
    const char *end = buffer_text(said) + said->size - size;
    return error_set(err, ERROR_SYSTEM, "the signer %s%s%.*s", hook_describe_end(pool, &hook, out),
                     size > 0 ? ": " : "", (int)size - (size > 0 && end[size - 1] == '\n'), end);
}

/* PKCS#11 and some clouds give ECDSA's two numbers side by side, where verifiers want DER. */
static void add_as_der(const struct buffer *numbers, struct buffer *out)
{
    const uint8_t *bytes = (const uint8_t *)numbers->bytes;
    ECDSA_SIG *signature = must_have(ECDSA_SIG_new());
    uint8_t *der = NULL;
    ECDSA_SIG_set0(signature, must_have(BN_bin2bn(bytes, P256_NUMBER_SIZE, NULL)),
                   must_have(BN_bin2bn(bytes + P256_NUMBER_SIZE, P256_NUMBER_SIZE, NULL)));
    int size = i2d_ECDSA_SIG(signature, &der);
    buffer_add(out, must_have(der), (size_t)size);
    OPENSSL_free(der);
    ECDSA_SIG_free(signature);
}

static bool take_if_valid(const struct key *key, const struct buffer *message,
                          const struct buffer *given, struct buffer *out)
{
    buffer_truncate(out, 0);
    if (key->type == KEY_P256 && given->size == 2 * (size_t)P256_NUMBER_SIZE) {
        add_as_der(given, out);
    } else {
        buffer_add(out, buffer_text(given), given->size);
    }
    return key_has_signed(key, message, out);
}

bool signer_sign(const struct key *key, const struct buffer *message, struct buffer *out,
                 struct error *err)
{
    AUTO_POOL pool = {0};
    AUTO_BUFFER decoded = {0};
    CLEANUP(hook_result_free) struct hook_result result = {0};
    const struct buffer *printed = &result.streams[0];
    if (!run_command(key, &pool, message, &result, err)) {
        return false;
    }
    if (take_if_valid(key, message, printed, out) ||
        (base64_decode(buffer_text(printed), printed->size, &decoded) &&
         take_if_valid(key, message, &decoded, out))) {
        return true;
    }
    error_record(err, ERROR_SYSTEM,
                 "the signer printed %zu bytes, which are no signature by this %s key",
                 printed->size, key_type_names[key->type]);
    return error_advise(err, "it must print only that, raw or in base64");
}
