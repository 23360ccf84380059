#include "base/text/encode.h"
#include "tests/unit/harness.h"
#include "tests/unit/verifiers/samples.h"
#include "verifiers/secret/secret.h"

#include <openssl/encoder.h>
#include <openssl/evp.h>
#include <openssl/rsa.h>
#include <string.h>

static enum verdict verdict_of(const void *bytes, size_t size)
{
    AUTO_SAMPLE made;
    test_sample_make(&made, "file", bytes, size);
    secret_check(&made.sample);
    if (made.sample.findings.count == 0) {
        return VERDICT_PASS;
    }
    ck_assert_str_eq(test_sample_rules(&made), "secret.private_key");
    return LIST_LAST(&made.sample.findings)->verdict;
}

struct form {
    const char *algorithm;
    const char *type;
    const char *structure;
    enum verdict verdict; /* a NOTE is written under a passphrase, and a PASS is a public key */
};

static EVP_PKEY *generate(const char *algorithm)
{
    return strcmp(algorithm, "RSA") == 0 ? EVP_RSA_gen(1024)
                                         : EVP_PKEY_Q_keygen(NULL, NULL, algorithm, "P-256");
}

static void add_key(struct buffer *out, struct form form)
{
    EVP_PKEY *key = generate(form.algorithm);
    OSSL_ENCODER_CTX *encoder = OSSL_ENCODER_CTX_new_for_pkey(
        key, form.verdict == VERDICT_PASS ? EVP_PKEY_PUBLIC_KEY : EVP_PKEY_KEYPAIR, form.type,
        form.structure, NULL);
    if (form.verdict == VERDICT_NOTE) {
        OSSL_ENCODER_CTX_set_cipher(encoder, "AES-128-CBC", NULL);
        OSSL_ENCODER_CTX_set_passphrase(encoder, (const uint8_t *)"open", 4);
    }
    uint8_t *bytes = NULL;
    size_t size = 0;
    ck_assert(OSSL_ENCODER_to_data(encoder, &bytes, &size));
    buffer_add(out, bytes, size);
    OPENSSL_free(bytes);
    OSSL_ENCODER_CTX_free(encoder);
    EVP_PKEY_free(key);
}

static const struct form forms[] = {
    {"ED25519", "PEM", "PrivateKeyInfo", VERDICT_FAIL},
    {"ED25519", "DER", "PrivateKeyInfo", VERDICT_FAIL},
    {"RSA", "PEM", "type-specific", VERDICT_FAIL},
    {"RSA", "DER", "type-specific", VERDICT_FAIL},
    {"EC", "PEM", "type-specific", VERDICT_FAIL},
    {"EC", "PEM", "PrivateKeyInfo", VERDICT_NOTE},
    {"EC", "DER", "PrivateKeyInfo", VERDICT_NOTE},
    {"EC", "PEM", "type-specific", VERDICT_NOTE},
    {"EC", "PEM", "SubjectPublicKeyInfo", VERDICT_PASS},
    {"RSA", "DER", "SubjectPublicKeyInfo", VERDICT_PASS},
    {"RSA", "DER", "type-specific", VERDICT_PASS},
};

TEST_ROWS(a_key_counts_only_when_it_is_whole, COUNT_OF(forms))
{
    AUTO_BUFFER key = {0};
    add_key(&key, forms[_i]);
    ck_assert_int_eq(verdict_of(key.bytes, key.size), forms[_i].verdict);
    ck_assert_int_eq(verdict_of(key.bytes, key.size * 2 / 5), VERDICT_PASS);
}

static const char *const line_breaks[] = {
    "\r\n", "\n    ", "\\n",           "\\\\n", "\\r\\n", "\\u000a", " ",
    "\n+",  "\n// ",  "\\n\" +\n  \"", "&#10;", "<br>",   "",        "\\n\");\n  pem.append(\"",
};

TEST_ROWS(a_key_is_found_whatever_parts_its_lines, COUNT_OF(line_breaks))
{
    AUTO_BUFFER key = {0};
    add_key(&key, (struct form){"RSA", "PEM", "PrivateKeyInfo", VERDICT_FAIL});
    AUTO_BUFFER text = {0};
    buffer_format(&text, "key:%s", line_breaks[_i]);
    for (const char *at = key.bytes; *at; at++) {
        buffer_add_text(&text, *at == '\n' ? line_breaks[_i] : (char[]){*at, '\0'});
    }
    ck_assert_int_eq(verdict_of(text.bytes, text.size), VERDICT_FAIL);
}

TEST(a_key_is_found_inside_base64)
{
    AUTO_POOL pool = {0};
    AUTO_BUFFER key = {0};
    add_key(&key, forms[0]);
    const char *text = pool_format(&pool, "tls.key: %s", base64_encode(&pool, key.bytes, key.size));
    ck_assert_int_eq(verdict_of(text, strlen(text)), VERDICT_FAIL);
}

TEST(locked_keys_cannot_crowd_out_an_open_one)
{
    AUTO_BUFFER keys = {0};
    for (int i = 0; i < 25; i++) {
        add_key(&keys, (struct form){"EC", "PEM", "type-specific", VERDICT_NOTE});
    }
    add_key(&keys, forms[0]);
    ck_assert_int_eq(verdict_of(keys.bytes, keys.size), VERDICT_FAIL);
}

#define BYTES(literal) literal, sizeof(literal) - 1
#define FILL "thirty-two bytes that are no key"
#define ARMOR(label) "-----BEGIN " label "-----\n", "\n-----END " label "-----\n"
#define OPENSSH(cipher) \
    "openssh-key-v1\0\0\0\0\4" cipher "\0\0\0\0\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0\x28"
#define PGP(header, usage) header "\x47\4time\x1b" FILL usage FILL
#define PUTTY(cipher)                                                                     \
    "PuTTY-User-Key-File-3: ssh-ed25519\nEncryption: " cipher "\nPublic-Lines: 1\nAAAA\n" \
    "Private-Lines: 1\n",                                                                 \
        "\nPrivate-MAC: 00\n"

static const struct {
    const char *before;
    const char *after;
    const char *bytes;
    size_t size;
    enum verdict verdict;
} armored[] = {
    {ARMOR("OPENSSH PRIVATE KEY"), BYTES(OPENSSH("none") "samesame" FILL), VERDICT_FAIL},
    {ARMOR("OPENSSH PRIVATE KEY"), BYTES(OPENSSH("3des") "scramble" FILL), VERDICT_NOTE},
    {ARMOR("OPENSSH PRIVATE KEY"), BYTES(OPENSSH("none") "scramble" FILL), VERDICT_PASS},
    {ARMOR("OPENSSH PRIVATE KEY"), BYTES(OPENSSH("none") "samesame"), VERDICT_PASS},
    {ARMOR("PGP PRIVATE KEY BLOCK"), BYTES(PGP("\x94", "\0")), VERDICT_FAIL},
    {ARMOR("PGP PRIVATE KEY BLOCK"), BYTES(PGP("\xc5", "\xfe")), VERDICT_NOTE},
    {ARMOR("PGP PRIVATE KEY BLOCK"), BYTES(PGP("\xc5", "\xfe") PGP("\xc7", "\0")), VERDICT_FAIL},
    {ARMOR("PGP PRIVATE KEY BLOCK"), BYTES(PGP("\xc6", "\0")), VERDICT_PASS},
    {PUTTY("none"), BYTES("\0\0\0\x20" FILL), VERDICT_FAIL},
    {PUTTY("aes256-cbc"), BYTES(FILL), VERDICT_NOTE},
    {PUTTY("none"), BYTES(FILL), VERDICT_PASS},
    {ARMOR("PRIVATE KEY"), BYTES(FILL FILL), VERDICT_PASS},
    {ARMOR("RSA PRIVATE KEY"), BYTES(""), VERDICT_PASS},
};

TEST_ROWS(other_formats_are_known_by_their_structure, COUNT_OF(armored))
{
    AUTO_POOL pool = {0};
    const char *body = base64_encode(&pool, armored[_i].bytes, armored[_i].size);
    const char *text = pool_format(&pool, "%s%s%s", armored[_i].before, body, armored[_i].after);
    ck_assert_int_eq(verdict_of(text, strlen(text)), armored[_i].verdict);
}

static const char *subject_of(struct pool *pool, const char *text)
{
    AUTO_SAMPLE made;
    test_sample_make(&made, "file", text, strlen(text));
    secret_check(&made.sample);
    ck_assert_uint_eq(made.sample.findings.count, 1);
    return pool_text(pool, made.sample.findings.items[0].subject);
}

static const char *keyring(struct pool *pool, const char *packets, size_t size)
{
    return pool_format(pool, "-----BEGIN PGP PRIVATE KEY BLOCK-----\n%s\n-----",
                       base64_encode(pool, packets, size));
}

TEST(a_key_cannot_hide_under_the_fingerprint_of_its_neighbour)
{
    AUTO_POOL pool = {0};
    const char *one = subject_of(&pool, keyring(&pool, BYTES(PGP("\xc5", "\0"))));
    const char *two = subject_of(&pool, keyring(&pool, BYTES(PGP("\xc5", "\0") PGP("\xc7", "\0"))));
    ck_assert_mem_eq(one, two, SECRET_DIGITS_SHOWN);
    ck_assert_str_ne(one, two);

    const char *jwk = pool_format(&pool, "- d: %s\n  kty: EC\n", digest_of("a", 1).hex);
    const char *both = pool_format(&pool, "- d: %s\n%s", digest_of("b", 1).hex, jwk);
    ck_assert_str_ne(subject_of(&pool, jwk), subject_of(&pool, both));
}
