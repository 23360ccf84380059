#include "report/attest/key.h"

#include "base/data/pool.h"
#include "base/os/fd.h"
#include "base/text/text.h"
#include "report/attest/signer.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <unistd.h>

enum {
    MAX_KEY_FILE_SIZE = 64 * 1024
};

const char *const key_type_names[] = {[KEY_ED25519] = "ed25519", [KEY_P256] = "p256", NULL};

static const struct scheme {
    const char *algorithm;
    const char *curve;
    const char *hash; /* NULL where the algorithm does its own hashing */
} schemes[] = {
    [KEY_ED25519] = {"ED25519"},
    [KEY_P256] = {"EC", SN_X9_62_prime256v1, "SHA256"},
};

void key_free(struct key *key)
{
    EVP_PKEY_free(key->material);
    key->material = NULL;
}

bool key_generate(enum key_type type, struct key *out, struct error *err)
{
    const struct scheme *scheme = &schemes[type];
    *out = (struct key){type, EVP_PKEY_Q_keygen(NULL, NULL, scheme->algorithm, scheme->curve)};
    return out->material ||
           error_set(err, ERROR_SYSTEM, "OpenSSL cannot make %s keys", key_type_names[type]);
}

static bool write_pem(const struct key *key, enum key_half half, int fd)
{
    BIO *file = must_have(BIO_new_fd(fd, BIO_NOCLOSE));
    int written = half == KEY_PRIVATE ? PEM_write_bio_PKCS8PrivateKey(file, key->material, NULL,
                                                                      NULL, 0, NULL, NULL)
                                      : PEM_write_bio_PUBKEY(file, key->material);
    BIO_free(file);
    return written == 1 && fsync(fd) == 0;
}

static bool save_half(const struct key *key, enum key_half half, const char *path,
                      struct error *err)
{
    AUTO_CLOSE int fd =
        open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, half == KEY_PRIVATE ? 0600 : 0644);
    if (fd < 0 && errno == EEXIST) {
        error_record(err, ERROR_INPUT, "%s exists, and a key is never overwritten", path);
        return error_advise(err, "give the new pair another name");
    }
    if (fd < 0) {
        error_record_errno(err, "cannot create %s", path);
        return error_blame(err, ERROR_INPUT);
    }
    if (!write_pem(key, half, fd)) {
        error_record_errno(err, "cannot write %s", path);
        unlink(path);
        return false;
    }
    return true;
}

bool key_save(const struct key *key, const char *private_path, const char *public_path,
              struct error *err)
{
    if (!save_half(key, KEY_PRIVATE, private_path, err)) {
        return false;
    }
    if (!save_half(key, KEY_PUBLIC, public_path, err)) {
        unlink(private_path);
        return false;
    }
    return true;
}

/* Without a callback, OpenSSL would ask on the terminal. */
static int refuse_passphrase(UNUSED char *out, UNUSED int size, UNUSED int is_writing,
                             void *was_asked)
{
    *(bool *)was_asked = true;
    return -1;
}

static EVP_PKEY *read_pem(const struct buffer *text, enum key_half half, bool *out_is_encrypted)
{
    BIO *source = must_have(BIO_new_mem_buf(buffer_text(text), (int)text->size));
    EVP_PKEY *material =
        half == KEY_PRIVATE
            ? PEM_read_bio_PrivateKey(source, NULL, refuse_passphrase, out_is_encrypted)
            : PEM_read_bio_PUBKEY(source, NULL, refuse_passphrase, out_is_encrypted);
    BIO_free(source);
    return material;
}

static bool identify(struct key *key)
{
    char curve[64] = "";
    EVP_PKEY_get_group_name(key->material, curve, sizeof(curve), NULL);
    for (enum key_type type = 0; type < COUNT_OF(schemes); type++) {
        if (EVP_PKEY_is_a(key->material, schemes[type].algorithm) &&
            (!schemes[type].curve || text_equal(curve, schemes[type].curve))) {
            key->type = type;
            return true;
        }
    }
    return false;
}

bool key_load(const char *path, enum key_half half, struct key *out, struct error *err)
{
    AUTO_BUFFER text = {0};
    bool is_encrypted = false;
    if (!file_read(AT_FDCWD, path, MAX_KEY_FILE_SIZE, &text)) {
        error_record_errno(err, "cannot read the key %s", path);
        return error_blame(err, ERROR_INPUT);
    }
    struct key key = {.material = read_pem(&text, half, &is_encrypted)};
    if (!key.material && is_encrypted && half == KEY_PRIVATE) {
        error_record(err, ERROR_INPUT, "the key %s is encrypted", path);
        return error_advise(err, "decrypt it on the way in: --key <(openssl pkey -in FILE)");
    }
    if (!key.material) {
        error_record(err, ERROR_INPUT, "%s holds no %s key in OpenSSL's PEM form", path,
                     half == KEY_PRIVATE ? "private" : "public");
        return error_advise(err, "of a pair from `holdgate keygen`, attest takes NAME.key and "
                                 "verify takes NAME.pub, as does a --signer");
    }
    if (!identify(&key)) {
        key_free(&key);
        error_record(err, ERROR_INPUT, "the key %s is neither Ed25519 nor P-256", path);
        return error_advise(err, "`holdgate keygen` makes one that is");
    }
    *out = key;
    return true;
}

bool key_load_for_signing(const char *path, const char *signer, struct key *out, struct error *err)
{
    if (!path) {
        return error_set(err, ERROR_USAGE, "%s needs --key FILE%s", signer ? "--signer" : "attest",
                         signer ? ", with the public key" : "");
    }
    bool ok = key_load(path, signer ? KEY_PUBLIC : KEY_PRIVATE, out, err);
    out->signer = signer;
    return ok;
}

bool key_sign(const struct key *key, const struct buffer *message, struct buffer *out,
              struct error *err)
{
    if (key->signer) {
        return signer_sign(key, message, out, err);
    }
    EVP_MD_CTX *context = must_have(EVP_MD_CTX_new());
    size_t size = (size_t)EVP_PKEY_get_size(key->material);
    uint8_t *signature = buffer_extend(out, size);
    bool ok = EVP_DigestSignInit_ex(context, NULL, schemes[key->type].hash, NULL, NULL,
                                    key->material, NULL) == 1 &&
              EVP_DigestSign(context, signature, &size, (const uint8_t *)message->bytes,
                             message->size) == 1;
    EVP_MD_CTX_free(context);
    buffer_truncate(out, ok ? size : 0);
    return ok || error_set(err, ERROR_SYSTEM, "OpenSSL cannot sign with this key");
}

bool key_has_signed(const struct key *key, const struct buffer *message,
                    const struct buffer *signature)
{
    EVP_MD_CTX *context = must_have(EVP_MD_CTX_new());
    bool ok = EVP_DigestVerifyInit_ex(context, NULL, schemes[key->type].hash, NULL, NULL,
                                      key->material, NULL) == 1 &&
              EVP_DigestVerify(context, (const uint8_t *)buffer_text(signature), signature->size,
                               (const uint8_t *)message->bytes, message->size) == 1;
    EVP_MD_CTX_free(context);
    return ok;
}
