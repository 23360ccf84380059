#include "verifiers/secret/shapes/key_store.h"

#include <openssl/err.h>
#include <openssl/pkcs12.h>
#include <string.h>

enum {
    LARGEST_STORE = 16 * MIB,
    MOST_ROUNDS = 1000000, /* of key derivation, for a whole file: about a second */
    LEAST_ROUNDS = 1000,   /* what an attempt is charged, however few it asks for */
};

/* Ordered by how much they matter. */
enum key_presence {
    HOLDS_NO_KEY,
    HOLDS_LOCKED_KEY,
    HOLDS_OPEN_KEY,
};

/* A sequence that begins with the version, 3, and the type of content that PKCS#7 calls data. */
static bool begins_like_store(const struct sample *sample)
{
    static const char data[] = "\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x01";
    return sample->head_size >= 32 && sample->head[0] == 0x30 &&
           memmem(sample->head, 10, "\2\1\3\x30", 4) &&
           memmem(sample->head, 32, data, strlen(data));
}

/* -1 for a scheme whose cost is not a number of rounds, such as scrypt. */
static long rounds_of(const X509_ALGOR *scheme)
{
    long rounds = -1;
    if (OBJ_obj2nid(scheme->algorithm) == NID_pbes2) {
        PBE2PARAM *parts = ASN1_TYPE_unpack_sequence(ASN1_ITEM_rptr(PBE2PARAM), scheme->parameter);
        bool has_rounds = parts && OBJ_obj2nid(parts->keyfunc->algorithm) == NID_id_pbkdf2;
        PBKDF2PARAM *derivation =
            has_rounds
                ? ASN1_TYPE_unpack_sequence(ASN1_ITEM_rptr(PBKDF2PARAM), parts->keyfunc->parameter)
                : NULL;
        rounds = derivation ? ASN1_INTEGER_get(derivation->iter) : -1;
        PBKDF2PARAM_free(derivation);
        PBE2PARAM_free(parts);
    } else {
        PBEPARAM *derivation =
            ASN1_TYPE_unpack_sequence(ASN1_ITEM_rptr(PBEPARAM), scheme->parameter);
        rounds = derivation ? ASN1_INTEGER_get(derivation->iter) : -1;
        PBEPARAM_free(derivation);
    }
    return rounds;
}

static bool opens_without_passphrase(const X509_SIG *sealed, long *rounds_left)
{
    /* The older schemes derive different keys from an empty passphrase and from none at all. */
    static const char *const passphrases[] = {"", NULL};
    const X509_ALGOR *scheme = NULL;
    X509_SIG_get0(sealed, &scheme, NULL);
    long rounds = rounds_of(scheme);
    if (rounds < 0 || MAX(rounds, LEAST_ROUNDS) > *rounds_left) {
        return false;
    }
    *rounds_left -= MAX(rounds, LEAST_ROUNDS);
    size_t count = OBJ_obj2nid(scheme->algorithm) == NID_pbes2 ? 1 : COUNT_OF(passphrases);
    bool opens = false;
    for (size_t i = 0; i < count && !opens; i++) {
        PKCS8_PRIV_KEY_INFO *key = PKCS8_decrypt(sealed, passphrases[i], 0);
        opens = key != NULL;
        PKCS8_PRIV_KEY_INFO_free(key);
    }
    return opens;
}

/* Bags nest no deeper than OpenSSL's parser allows. */
static enum key_presence search_bags(const STACK_OF(PKCS12_SAFEBAG) * bags, long *rounds_left)
{
    enum key_presence most = HOLDS_NO_KEY;
    for (int i = 0; i < sk_PKCS12_SAFEBAG_num(bags) && most != HOLDS_OPEN_KEY; i++) {
        const PKCS12_SAFEBAG *bag = sk_PKCS12_SAFEBAG_value(bags, i);
        const X509_SIG *sealed = PKCS12_SAFEBAG_get0_pkcs8(bag);
        enum key_presence holding = search_bags(PKCS12_SAFEBAG_get0_safes(bag), rounds_left);
        if (sealed) {
            holding =
                opens_without_passphrase(sealed, rounds_left) ? HOLDS_OPEN_KEY : HOLDS_LOCKED_KEY;
        } else if (PKCS12_SAFEBAG_get0_p8inf(bag)) {
            holding = HOLDS_OPEN_KEY;
        }
        most = MAX(most, holding);
    }
    return most;
}

/* Tools encrypt the part with the certificates as a whole, and keep the keys' bags in the open. */
static enum key_presence search_store(const PKCS12 *store)
{
    enum key_presence most = HOLDS_NO_KEY;
    long rounds_left = MOST_ROUNDS;
    STACK_OF(PKCS7) *parts = PKCS12_unpack_authsafes(store);
    for (int i = 0; i < sk_PKCS7_num(parts); i++) {
        PKCS7 *part = sk_PKCS7_value(parts, i);
        STACK_OF(PKCS12_SAFEBAG) *bags = part->d.ptr ? PKCS12_unpack_p7data(part) : NULL;
        enum key_presence holding = search_bags(bags, &rounds_left);
        most = MAX(most, holding);
        sk_PKCS12_SAFEBAG_pop_free(bags, PKCS12_SAFEBAG_free);
    }
    sk_PKCS7_pop_free(parts, PKCS7_free);
    return most;
}

bool key_store_parse(const struct sample *sample, struct secret *out, int64_t *out_size)
{
    if (!begins_like_store(sample)) {
        return false;
    }
    AUTO_BUFFER file = {0};
    source_append(sample->bytes, 0, LARGEST_STORE, &file);
    const uint8_t *end = (const uint8_t *)file.bytes;
    PKCS12 *store = d2i_PKCS12(NULL, &end, (long)file.size);
    enum key_presence holding = store ? search_store(store) : HOLDS_NO_KEY;
    PKCS12_free(store);
    ERR_clear_error();
    if (holding == HOLDS_NO_KEY) {
        return false;
    }
    *out_size = (const char *)end - file.bytes;
    *out = (struct secret){RULE_SECRET_PRIVATE_KEY, "a PKCS#12 private key",
                           holding == HOLDS_LOCKED_KEY ? SECRET_LOCKED : NULL,
                           digest_of(file.bytes, (size_t)*out_size)};
    return true;
}
