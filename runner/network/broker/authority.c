#include "runner/network/broker/authority.h"

#include "base/data/list.h"
#include "base/os/fd.h"
#include "base/text/text.h"
#include "runner/network/address.h"

#include <openssl/x509v3.h>

enum {
    DAY_S = 24 * 60 * 60,
    LIFE_S = 365 * DAY_S /* the key dies with the job, however long that runs */
};

static bool set_identity(X509 *certificate, const char *kind)
{
    AUTO_POOL pool = {0};
    char id[16 + 1];
    random_hex(id, sizeof(id) - 1);
    const char *name = pool_format(&pool, "Holdgate %s %s", kind, id);
    return X509_set_version(certificate, X509_VERSION_3) &&
           ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate),
                                   strtoull(id, NULL, 16) | 1) &&
           X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                                      (const uint8_t *)name, -1, -1, 0) &&
           X509_gmtime_adj(X509_getm_notBefore(certificate), -DAY_S) &&
           X509_gmtime_adj(X509_getm_notAfter(certificate), LIFE_S);
}

/* Until the authority has a certificate, this makes that one. `extensions` ends with a NULL key. */
static X509 *certify(const struct authority *authority, EVP_PKEY *key,
                     const struct pair *extensions)
{
    X509 *certificate = must_have(X509_new());
    X509 *issuer = authority->certificate ? authority->certificate : certificate;
    X509V3_CTX context = {0};
    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    bool ok = set_identity(certificate, issuer == certificate ? "job authority" : "broker") &&
              X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) &&
              X509_set_pubkey(certificate, key);
    for (const struct pair *wanted = extensions; ok && wanted->key; wanted++) {
        X509_EXTENSION *extension = X509V3_EXT_nconf(NULL, &context, wanted->key, wanted->value);
        ok = extension && X509_add_ext(certificate, extension, -1);
        X509_EXTENSION_free(extension);
    }
    if (!ok || X509_sign(certificate, authority->key, EVP_sha256()) <= 0) {
        X509_free(certificate);
        return NULL;
    }
    return certificate;
}

bool authority_make(struct authority *out, struct pool *pool, const char **out_pem,
                    struct error *err)
{
    static const struct pair extensions[] = {
        {"basicConstraints", "critical,CA:TRUE,pathlen:0"},
        {"keyUsage", "critical,keyCertSign"},
        {"subjectKeyIdentifier", "hash"},
        {0},
    };
    *out = (struct authority){EVP_EC_gen("P-256"), NULL, EVP_EC_gen("P-256"),
                              SSL_CTX_new(TLS_server_method())};
    BIO *pem = must_have(BIO_new(BIO_s_mem()));
    bool ok = out->key && out->server_key && out->context &&
              (out->certificate = certify(out, out->key, extensions)) &&
              PEM_write_bio_X509(pem, out->certificate);
    if (ok) {
        char *bytes = NULL;
        size_t size = (size_t)BIO_get_mem_data(pem, &bytes);
        *out_pem = pool_bytes(pool, bytes, size);
        SSL_CTX_set_min_proto_version(out->context, TLS1_2_VERSION);
        SSL_CTX_set_session_cache_mode(out->context, SSL_SESS_CACHE_OFF);
        SSL_CTX_set_options(out->context, SSL_OP_NO_TICKET);
        SSL_CTX_set_num_tickets(out->context, 0);
    }
    BIO_free(pem);
    return ok || error_set(err, ERROR_SYSTEM, "the broker cannot make a certificate authority");
}

SSL *authority_pose_as(const struct authority *authority, const char *host)
{
    AUTO_POOL pool = {0};
    struct address address;
    int length = (int)strlen(host) - text_ends_with(host, ".");
    /* Through a proxy, npm checks a host that is an address against the name localhost. */
    const struct pair extensions[] = {
        {"subjectAltName",
         address_parse(host, &address)
             ? pool_format(&pool, "IP:%s,DNS:localhost", address_format(&address).text)
             : pool_format(&pool, "DNS:%.*s", length, host)},
        {"keyUsage", "critical,digitalSignature"},
        {"extendedKeyUsage", "serverAuth"},
        {"authorityKeyIdentifier", "keyid"},
        {0},
    };
    X509 *certificate = certify(authority, authority->server_key, extensions);
    SSL *tls = certificate ? SSL_new(authority->context) : NULL;
    if (tls && !SSL_use_cert_and_key(tls, certificate, authority->server_key, NULL, 1)) {
        SSL_free(tls);
        tls = NULL;
    }
    X509_free(certificate);
    return tls;
}
