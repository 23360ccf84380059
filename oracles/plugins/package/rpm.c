/* An RPM is a lead, a header of digests, the main header and the payload. */
#include "package.h"

#include "verifiers/formats/rpm_header.h"

#include <unistd.h>

/* The numbers are those of rpmtag.h. */
enum {
    SIGNATURE_SHA1 = 269,
    SIGNATURE_SHA256 = 273,
    SIGNATURE_MD5 = 1004,
    TAG_NAME = 1000,
    TAG_VERSION = 1001,
    TAG_RELEASE = 1002,
    TAG_EPOCH = 1003,
    TAG_PAYLOAD_SHA256 = 5092,
};

static const struct ecosystem rpms = {"rpm", copy_text, copy_text};

static void check_digest(const struct package *package, const char *what, const EVP_MD *digest,
                         off_t from, off_t to, const char *expected)
{
    char block[64 * 1024];
    struct member range = {0};
    EVP_MD_CTX *hash = must_have(EVP_MD_CTX_new());
    EVP_DigestInit_ex(hash, digest, NULL);
    for (ssize_t got = 1; got > 0 && from < to; from += got) {
        got = pread(package->fd, block, MIN(sizeof(block), (size_t)(to - from)), from);
        EVP_DigestUpdate(hash, block, got > 0 ? (size_t)got : 0);
    }
    EVP_DigestFinal_ex(hash, range.digest, &range.digest_size);
    EVP_MD_CTX_free(hash);
    if (strcasecmp(member_hex(&range).text, expected) != 0) {
        package_fail(package, "mismatch", "its %s does not have the digest that it states", what);
    }
}

/* Before rpm 4.14 there was only a SHA-1 of the header, and an MD5 of it with the payload. */
static void check_digests(const struct package *package, struct source rpm,
                          const struct buffer *signature, const struct buffer *header)
{
    const char *sha256 = rpm_header_value(signature, SIGNATURE_SHA256, 1);
    const char *of_header = sha256 ? sha256 : rpm_header_value(signature, SIGNATURE_SHA1, 1);
    const char *of_payload = rpm_header_value(header, TAG_PAYLOAD_SHA256, 1);
    struct member md5 = {.digest_size = 16};
    const char *of_both = rpm_header_value(signature, SIGNATURE_MD5, md5.digest_size);
    int64_t start = 0;
    int64_t end = 0;
    rpm_find_header(rpm, RPM_DESCRIPTION, &start, &end);
    if (of_header && of_payload) {
        check_digest(package, "header", sha256 ? EVP_sha256() : EVP_sha1(), start, end, of_header);
        check_digest(package, "payload", EVP_sha256(), end, rpm.size, of_payload);
    } else if (of_both) {
        memcpy(md5.digest, of_both, md5.digest_size);
        check_digest(package, "content", EVP_md5(), start, rpm.size, member_hex(&md5).text);
    } else {
        package_report(package, HOLDGATE_UNKNOWN, "unlisted", "it has no digest of its content");
    }
}

/* With as many of the parts of EPOCH:VERSION-RELEASE as the expected version has. */
static char *version_of(const struct package *package, const struct buffer *header)
{
    const char *expected = holdgate_text(package->call->config, "version", "-");
    const char *epoch = rpm_header_value(header, TAG_EPOCH, 4);
    const char *version = rpm_header_value(header, TAG_VERSION, 1);
    const char *release = strchr(expected, '-') ? rpm_header_value(header, TAG_RELEASE, 1) : NULL;
    size_t number = epoch ? big_endian((const uint8_t *)epoch, 4) : 0;
    OWNED char *start = strchr(expected, ':') ? format_text("%zu:", number) : copy_text("");
    return version
               ? format_text("%s%s%s%s", start, version, release ? "-" : "", release ? release : "")
               : NULL;
}

void rpm_check(const struct package *package)
{
    AUTO_BUFFER signature = {0};
    AUTO_BUFFER header = {0};
    struct source rpm = {package->fd, 0, (int64_t)package->file->size};
    if (!rpm_read_header(rpm, RPM_SIGNATURE, &signature) ||
        !rpm_read_header(rpm, RPM_DESCRIPTION, &header)) {
        package_report(package, HOLDGATE_UNKNOWN, "unreadable", "its RPM headers are damaged");
        return;
    }
    OWNED char *version = version_of(package, &header);
    package_identify(package, &rpms, "its header", rpm_header_value(&header, TAG_NAME, 1), version);
    check_digests(package, rpm, &signature, &header);
}
