#include "verifiers/secret/shapes/key_format.h"

#include <openssl/err.h>
#include <openssl/x509.h>
#include <string.h>

enum {
    SHORTEST_KEY = 16
};

bool key_found(const char *kind, bool has_passphrase, const void *bytes, size_t size,
               struct secret *out)
{
    *out = (struct secret){RULE_SECRET_PRIVATE_KEY, kind,  has_passphrase ? SECRET_LOCKED : NULL,
                           digest_of(bytes, size),  bytes, (const char *)bytes + size};
    return true;
}

void key_cover_all(struct hasher *keys, struct secret *out)
{
    struct digest all = hasher_finish(keys);
    memcpy(out->digest.hex + SECRET_DIGITS_SHOWN, all.hex + SECRET_DIGITS_SHOWN,
           DIGEST_HEX_LENGTH - SECRET_DIGITS_SHOWN);
}

static bool is_pkcs8(const uint8_t *der, long size)
{
    PKCS8_PRIV_KEY_INFO *info = d2i_PKCS8_PRIV_KEY_INFO(NULL, &der, size);
    int key_size = 0;
    const uint8_t *key = NULL;
    bool is_key = info && PKCS8_pkey_get0(NULL, &key, &key_size, NULL, info);
    PKCS8_PRIV_KEY_INFO_free(info);
    return is_key && key_size >= SHORTEST_KEY;
}

/* A signed digest has the same structure; the algorithm tells them apart. */
static bool is_encrypted_pkcs8(const uint8_t *der, long size)
{
    X509_SIG *sealed = d2i_X509_SIG(NULL, &der, size);
    if (!sealed) {
        return false;
    }
    const X509_ALGOR *algorithm = NULL;
    X509_SIG_get0(sealed, &algorithm, NULL);
    int id = OBJ_obj2nid(algorithm->algorithm);
    X509_SIG_free(sealed);
    return EVP_PBE_find(EVP_PBE_TYPE_OUTER, id, NULL, NULL, NULL) == 1;
}

/* Each is a sequence: a version, then fields of one type, of which the first is long. */
static const struct traditional_form {
    const char *kind;
    long version;
    int field_type;
    int field_count;
} traditional_forms[] = {
    {"an RSA private key", 0, V_ASN1_INTEGER, 8},
    {"an RSA private key", 1, V_ASN1_INTEGER, 8},
    {"a DSA private key", 0, V_ASN1_INTEGER, 5},
    {"an EC private key", 1, V_ASN1_OCTET_STRING, 1},
};

static bool has_form(const ASN1_SEQUENCE_ANY *fields, const struct traditional_form *form)
{
    if (sk_ASN1_TYPE_num(fields) <= form->field_count) {
        return false;
    }
    for (int i = 0; i <= form->field_count; i++) {
        if (sk_ASN1_TYPE_value(fields, i)->type != (i == 0 ? V_ASN1_INTEGER : form->field_type)) {
            return false;
        }
    }
    /* An EC key goes on with its curve or public key, under tags of their own. */
    const ASN1_TYPE *next = sk_ASN1_TYPE_value(fields, form->field_count + 1);
    return (form->field_count > 1 || (next && next->type == V_ASN1_OTHER)) &&
           ASN1_INTEGER_get(sk_ASN1_TYPE_value(fields, 0)->value.integer) == form->version &&
           ASN1_STRING_length(sk_ASN1_TYPE_value(fields, 1)->value.asn1_string) >= SHORTEST_KEY;
}

bool key_parse_der(const uint8_t *bytes, size_t size, struct secret *out)
{
    if (size < SHORTEST_KEY || bytes[0] != (V_ASN1_SEQUENCE | V_ASN1_CONSTRUCTED)) {
        return false;
    }
    const uint8_t *end = bytes;
    ASN1_SEQUENCE_ANY *fields = d2i_ASN1_SEQUENCE_ANY(NULL, &end, (long)size);
    bool has_passphrase = fields && is_encrypted_pkcs8(bytes, end - bytes);
    const char *kind = NULL;
    if (has_passphrase || (fields && is_pkcs8(bytes, end - bytes))) {
        kind = "a PKCS#8 private key";
    }
    for (size_t i = 0; !kind && i < COUNT_OF(traditional_forms); i++) {
        kind = has_form(fields, &traditional_forms[i]) ? traditional_forms[i].kind : NULL;
    }
    sk_ASN1_TYPE_pop_free(fields, ASN1_TYPE_free);
    ERR_clear_error();
    return kind && key_found(kind, has_passphrase, bytes, (size_t)(end - bytes), out);
}

/* Reading past the end gives nothing, and sets `is_short` for good. */
struct cursor {
    const uint8_t *bytes;
    size_t size;
    bool is_short;
};

static struct cursor take(struct cursor *cursor, size_t size)
{
    cursor->is_short |= size > cursor->size;
    struct cursor part = {cursor->bytes, cursor->is_short ? 0 : size, cursor->is_short};
    cursor->bytes += part.size;
    cursor->size -= part.size;
    return part;
}

static size_t take_number(struct cursor *cursor, size_t size)
{
    struct cursor number = take(cursor, size);
    return big_endian(number.bytes, number.size);
}

static struct cursor take_ssh_string(struct cursor *cursor)
{
    return take(cursor, take_number(cursor, 4));
}

bool key_parse_openssh(const uint8_t *bytes, size_t size, struct secret *out)
{
    static const char magic[] = "openssh-key-v1";
    if (size < sizeof(magic) || memcmp(bytes, magic, sizeof(magic)) != 0) {
        return false;
    }
    struct cursor file = {bytes + sizeof(magic), size - sizeof(magic)};
    struct cursor cipher = take_ssh_string(&file);
    take_ssh_string(&file); /* the key derivation */
    take_ssh_string(&file); /* its options */
    for (size_t left = take_number(&file, 4); left > 0 && !file.is_short; left--) {
        take_ssh_string(&file); /* a public key */
    }
    struct cursor keys = take_ssh_string(&file);

    /* The private part starts with one random number twice. */
    bool has_passphrase = cipher.size != 4 || memcmp(cipher.bytes, "none", 4) != 0;
    return keys.size >= SHORTEST_KEY &&
           (has_passphrase || memcmp(keys.bytes, keys.bytes + 4, 4) == 0) &&
           key_found("an OpenSSH private key", has_passphrase, bytes, size - file.size, out);
}

/* RFC 9580, section 4.2. */
static struct cursor take_pgp_packet(struct cursor *cursor, size_t *out_tag)
{
    size_t header = take_number(cursor, 1);
    cursor->is_short |= header < 0x80;
    if (header < 0xc0) {
        *out_tag = header >> 2 & 15;
        return take(cursor, take_number(cursor, (size_t)1 << (header & 3)));
    }
    *out_tag = header & 63;
    size_t size = take_number(cursor, 1);
    if (size == 255) {
        size = take_number(cursor, 4);
    } else if (size >= 192) {
        size = ((size - 192) << 8) + take_number(cursor, 1) + 192;
    }
    return take(cursor, size);
}

/* Steps over the public half of a key packet. RFC 9580, section 5.5. */
static bool skip_pgp_public_key(struct cursor *packet)
{
    /* By algorithm: each letter is a number (n) or a field with a length byte (f). */
    static const struct {
        const char *fields;
        size_t fixed_size;
    } layouts[] = {
        [1] = {"nn"},    [2] = {"nn"},    [3] = {"nn"},    [16] = {"nnn"},
        [17] = {"nnnn"}, [18] = {"fnf"},  [19] = {"fn"},   [22] = {"fn"},
        [25] = {"", 32}, [26] = {"", 56}, [27] = {"", 32}, [28] = {"", 57},
    };
    size_t version = take_number(packet, 1);
    take(packet, version < 4 ? 6 : 4); /* times */
    size_t algorithm = take_number(packet, 1);
    if (version == 5 || version == 6) {
        return !take(packet, take_number(packet, 4)).is_short;
    }
    if (version < 2 || version > 4 || algorithm >= COUNT_OF(layouts) ||
        !layouts[algorithm].fields) {
        return false;
    }
    for (const char *field = layouts[algorithm].fields; *field; field++) {
        take(packet, *field == 'n' ? (take_number(packet, 2) + 7) / 8 : take_number(packet, 1));
    }
    return !take(packet, layouts[algorithm].fixed_size).is_short;
}

bool key_parse_pgp(const uint8_t *bytes, size_t size, struct secret *out)
{
    enum {
        SECRET_KEY = 5,
        SECRET_SUBKEY = 7
    };
    bool has_key = false;
    struct hasher keys = {0};
    for (struct cursor file = {bytes, size}; !file.is_short;) {
        size_t tag = 0;
        struct cursor packet = take_pgp_packet(&file, &tag);
        struct cursor rest = packet;
        if ((tag == SECRET_KEY || tag == SECRET_SUBKEY) && skip_pgp_public_key(&rest) &&
            rest.size >= SHORTEST_KEY) {
            hasher_add(&keys, packet.bytes, packet.size);
            if (!has_key || out->excuse) { /* one open subkey outweighs the locked ones */
                has_key = key_found("a PGP private key", rest.bytes[0] != 0, packet.bytes,
                                    packet.size, out);
            }
            out->end = (const char *)packet.bytes + packet.size; /* subkeys are masked too */
        }
    }
    key_cover_all(&keys, out);
    return has_key;
}
