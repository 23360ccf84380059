#include "verifiers/formats/pdf/crypt.h"

#include <openssl/evp.h>
#include <string.h>

enum {
    AES_BLOCK = 16,
    MD5_SIZE = 16,
    HASH_SIZE = 32,
    SALT_SIZE = 8,
    KEY_STRETCHING_ROUNDS = 50,
    USER_CHECK_ROUNDS = 20,
    HARDENING_ROUNDS = 64,
    HARDENING_COPIES = 64,
};

/* What an empty password is padded to. */
static const uint8_t padding[HASH_SIZE] = {
    0x28, 0xbf, 0x4e, 0x5e, 0x4e, 0x75, 0x8a, 0x41, 0x64, 0x00, 0x4e, 0x56, 0xff, 0xfa, 0x01, 0x08,
    0x2e, 0x2e, 0x00, 0xb6, 0xd0, 0x68, 0x3e, 0x80, 0x2f, 0x0c, 0xa9, 0xfe, 0x64, 0x53, 0x69, 0x7a,
};

/* OpenSSL keeps RC4 in a module, which a confined process cannot load. */
static void rc4(const uint8_t *key, size_t key_size, uint8_t *data, size_t size)
{
    uint8_t state[256];
    for (size_t i = 0; i < sizeof(state); i++) {
        state[i] = (uint8_t)i;
    }
    for (size_t i = 0, j = 0; i < sizeof(state); i++) {
        uint8_t moved = state[i];
        j = (j + moved + key[i % key_size]) % sizeof(state);
        state[i] = state[j];
        state[j] = moved;
    }
    for (size_t at = 0, j = 0; at < size; at++) {
        size_t i = (at + 1) % sizeof(state);
        uint8_t moved = state[i];
        j = (j + moved) % sizeof(state);
        state[i] = state[j];
        state[j] = moved;
        data[at] ^= state[(uint8_t)(state[i] + moved)];
    }
}

/* Whole blocks, in place. A failure leaves garbage, which then fails a check or does not parse. */
static void aes_cbc(const EVP_CIPHER *cipher, bool encrypts, const uint8_t *key, const uint8_t *iv,
                    uint8_t *data, size_t size)
{
    EVP_CIPHER_CTX *context = must_have(EVP_CIPHER_CTX_new());
    int written = 0;
    if (EVP_CipherInit_ex(context, cipher, NULL, key, iv, encrypts)) {
        EVP_CIPHER_CTX_set_padding(context, false);
        EVP_CipherUpdate(context, data, &written, data, (int)(size - size % AES_BLOCK));
    }
    EVP_CIPHER_CTX_free(context);
}

static void add_little_endian(struct buffer *out, int64_t value, int size)
{
    for (int i = 0; i < size; i++) {
        buffer_add_char(out, (char)((uint64_t)value >> (8 * i)));
    }
}

/* Algorithm 2. */
static void derive_md5_key(const struct pdf_value *encrypt, const struct pdf_value *id,
                           int64_t revision, struct pdf_crypt *crypt)
{
    const struct pdf_value *owner = pdf_get(encrypt, "O");
    const struct pdf_value *metadata = pdf_get(encrypt, "EncryptMetadata");
    AUTO_BUFFER seed = {0};
    buffer_add(&seed, padding, sizeof(padding));
    buffer_add(&seed, owner->text, MIN(owner->size, HASH_SIZE));
    add_little_endian(&seed, pdf_number_or(pdf_get(encrypt, "P"), 0), 4);
    buffer_add(&seed, id->text, id->size);
    if (revision >= 4 && metadata->type == PDF_KEYWORD && strcmp(metadata->text, "false") == 0) {
        add_little_endian(&seed, -1, 4);
    }
    EVP_Digest(seed.bytes, seed.size, crypt->key, NULL, EVP_md5(), NULL);
    for (int round = 0; revision >= 3 && round < KEY_STRETCHING_ROUNDS; round++) {
        EVP_Digest(crypt->key, crypt->key_size, crypt->key, NULL, EVP_md5(), NULL);
    }
}

/* Algorithms 4 to 6. */
static bool md5_key_fits(const struct pdf_value *user, const struct pdf_value *id, int64_t revision,
                         const struct pdf_crypt *crypt)
{
    AUTO_BUFFER check = {0};
    buffer_add(&check, padding, sizeof(padding));
    if (revision >= 3) {
        buffer_add(&check, id->text, id->size);
        EVP_Digest(check.bytes, check.size, (uint8_t *)check.bytes, NULL, EVP_md5(), NULL);
    }
    for (int round = 0; round < (revision >= 3 ? USER_CHECK_ROUNDS : 1); round++) {
        uint8_t key[MD5_SIZE];
        for (size_t i = 0; i < sizeof(key); i++) {
            key[i] = (uint8_t)(crypt->key[i] ^ round);
        }
        rc4(key, crypt->key_size, (uint8_t *)check.bytes, MD5_SIZE);
    }
    return user->size >= MD5_SIZE && memcmp(check.bytes, user->text, MD5_SIZE) == 0;
}

/* Algorithm 2.B, of the empty password. */
static void hash_salt(const char *salt, int64_t revision, uint8_t hash[EVP_MAX_MD_SIZE])
{
    const EVP_MD *const digests[] = {EVP_sha256(), EVP_sha384(), EVP_sha512()};
    unsigned size = HASH_SIZE;
    EVP_Digest(salt, SALT_SIZE, hash, NULL, EVP_sha256(), NULL);
    for (int round = 0, last = 0; revision >= 6 && (round < HARDENING_ROUNDS || last > round - 32);
         round++) {
        uint8_t block[HARDENING_COPIES * EVP_MAX_MD_SIZE] = {0};
        size_t block_size = HARDENING_COPIES * (size_t)size;
        for (size_t at = 0; at < block_size; at += size) {
            memcpy(block + at, hash, size);
        }
        aes_cbc(EVP_aes_128_cbc(), true, hash, hash + AES_BLOCK, block, block_size);
        size_t sum = 0;
        for (size_t i = 0; i < AES_BLOCK; i++) {
            sum += block[i];
        }
        last = block[block_size - 1];
        EVP_Digest(block, block_size, hash, &size, digests[sum % COUNT_OF(digests)], NULL);
    }
}

/* Algorithm 2.A. */
static bool unwrap_aes256_key(const struct pdf_value *encrypt, int64_t revision,
                              struct pdf_crypt *crypt)
{
    static const uint8_t zero_iv[AES_BLOCK];
    const struct pdf_value *user = pdf_get(encrypt, "U");
    const struct pdf_value *wrapped = pdf_get(encrypt, "UE");
    if (user->size < HASH_SIZE + 2 * SALT_SIZE || wrapped->size < sizeof(crypt->key)) {
        return false;
    }
    uint8_t hash[EVP_MAX_MD_SIZE] = {0};
    hash_salt(user->text + HASH_SIZE + SALT_SIZE, revision, hash);
    crypt->key_size = sizeof(crypt->key);
    memcpy(crypt->key, wrapped->text, crypt->key_size);
    aes_cbc(EVP_aes_256_cbc(), false, hash, zero_iv, crypt->key, crypt->key_size);
    hash_salt(user->text + HASH_SIZE, revision, hash);
    return memcmp(hash, user->text, HASH_SIZE) == 0;
}

static enum pdf_cipher choose_cipher(const struct pdf_value *encrypt, const char *key)
{
    if (pdf_number_or(pdf_get(encrypt, "V"), 0) < 4) {
        return PDF_CIPHER_RC4;
    }
    const struct pdf_value *name = pdf_get(encrypt, key);
    const struct pdf_value *method = pdf_get(pdf_get(pdf_get(encrypt, "CF"), name->text), "CFM");
    return pdf_is_name(method, "V2")      ? PDF_CIPHER_RC4
           : pdf_is_name(method, "AESV2") ? PDF_CIPHER_AES128
           : pdf_is_name(method, "AESV3") ? PDF_CIPHER_AES256
                                          : PDF_CIPHER_NONE;
}

bool pdf_crypt_open(const struct pdf_value *encrypt, const struct pdf_value *id,
                    struct pdf_crypt *out)
{
    int64_t revision = pdf_number_or(pdf_get(encrypt, "R"), 0);
    int64_t bits = revision == 4 ? 128 : pdf_number_or(pdf_get(encrypt, "Length"), 40);
    struct pdf_crypt crypt = {
        .streams = choose_cipher(encrypt, "StmF"),
        .strings = choose_cipher(encrypt, "StrF"),
        .key_size = (size_t)MAX(40, MIN(bits, 128)) / 8,
    };
    if (!pdf_is_name(pdf_get(encrypt, "Filter"), "Standard")) {
        return false;
    }
    if (revision < 5) {
        derive_md5_key(encrypt, id, revision, &crypt);
    }
    bool fits = revision < 5 ? md5_key_fits(pdf_get(encrypt, "U"), id, revision, &crypt)
                             : unwrap_aes256_key(encrypt, revision, &crypt);
    if (fits) {
        *out = crypt;
    }
    return fits;
}

static void decrypt_aes(const EVP_CIPHER *cipher, const uint8_t *key, struct buffer *data)
{
    if (data->size < 2 * AES_BLOCK) {
        buffer_truncate(data, 0);
        return;
    }
    uint8_t *bytes = (uint8_t *)data->bytes;
    size_t size = data->size - data->size % AES_BLOCK;
    aes_cbc(cipher, false, key, bytes, bytes + AES_BLOCK, size - AES_BLOCK);
    buffer_truncate(data, size - (bytes[size - 1] <= AES_BLOCK ? bytes[size - 1] : 0));
    buffer_drop_front(data, AES_BLOCK);
}

/* Algorithms 1 and 1.A. */
void pdf_crypt_decrypt(const struct pdf_crypt *crypt, enum pdf_cipher cipher,
                       struct pdf_object_id id, struct buffer *data)
{
    if (cipher == PDF_CIPHER_NONE) {
        return;
    }
    if (cipher == PDF_CIPHER_AES256) {
        decrypt_aes(EVP_aes_256_cbc(), crypt->key, data);
        return;
    }
    AUTO_BUFFER seed = {0};
    buffer_add(&seed, crypt->key, crypt->key_size);
    add_little_endian(&seed, id.number, 3);
    add_little_endian(&seed, id.generation, 2);
    size_t key_size = MIN(seed.size, MD5_SIZE);
    buffer_add_text(&seed, cipher == PDF_CIPHER_AES128 ? "sAlT" : "");
    uint8_t key[MD5_SIZE] = {0};
    EVP_Digest(seed.bytes, seed.size, key, NULL, EVP_md5(), NULL);
    if (cipher == PDF_CIPHER_AES128) {
        decrypt_aes(EVP_aes_128_cbc(), key, data);
    } else {
        rc4(key, key_size, (uint8_t *)data->bytes, data->size);
    }
}
