/* An RPM is a lead, a header of digests, the main header and the payload. */
#include "package.h"

#include <arpa/inet.h>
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

    LEAD_SIZE = 96,
    ROW_SIZE = 16, /* of a header's start, and of each entry of its index */
    LARGEST_HEADER = 256 * 1024 * 1024
};

static const struct ecosystem rpms = {"rpm", copy_text, copy_text};

struct header {
    off_t start;
    off_t end;
    size_t count;
    struct buffer bytes;
};

static void header_free(struct header *header)
{
    buffer_free(&header->bytes);
}

static size_t number_at(const char *bytes)
{
    uint32_t number = 0;
    memcpy(&number, bytes, sizeof(number));
    return ntohl(number);
}

static bool read_header(int fd, off_t start, struct header *out)
{
    char intro[ROW_SIZE];
    if (pread(fd, intro, ROW_SIZE, start) != ROW_SIZE || number_at(intro) != 0x8eade801) {
        return false;
    }
    uint64_t size = ROW_SIZE + (uint64_t)number_at(intro + 8) * ROW_SIZE + number_at(intro + 12);
    *out = (struct header){start, start + (off_t)size, number_at(intro + 8)};
    return size <= LARGEST_HEADER &&
           pread(fd, buffer_extend(&out->bytes, size), size, start) == (ssize_t)size;
}

/* A tag's value, if there are `size` bytes of it. A text ends with the buffer at the latest. */
static const char *find_tag(const struct header *header, size_t tag, size_t size)
{
    for (size_t i = 1; i <= header->count; i++) {
        const char *entry = header->bytes.bytes + i * ROW_SIZE;
        uint64_t at = (uint64_t)(header->count + 1) * ROW_SIZE + number_at(entry + 8);
        if (number_at(entry) == tag && at + size <= header->bytes.size) {
            return header->bytes.bytes + at;
        }
    }
    return NULL;
}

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
static void check_digests(const struct package *package, const struct header *signature,
                          const struct header *header)
{
    const char *sha256 = find_tag(signature, SIGNATURE_SHA256, 1);
    const char *of_header = sha256 ? sha256 : find_tag(signature, SIGNATURE_SHA1, 1);
    const char *of_payload = find_tag(header, TAG_PAYLOAD_SHA256, 1);
    struct member md5 = {.digest_size = 16};
    const char *of_both = find_tag(signature, SIGNATURE_MD5, md5.digest_size);
    off_t end = (off_t)package->file->size;
    if (of_header && of_payload) {
        check_digest(package, "header", sha256 ? EVP_sha256() : EVP_sha1(), header->start,
                     header->end, of_header);
        check_digest(package, "payload", EVP_sha256(), header->end, end, of_payload);
    } else if (of_both) {
        memcpy(md5.digest, of_both, md5.digest_size);
        check_digest(package, "content", EVP_md5(), header->start, end, member_hex(&md5).text);
    } else {
        package_report(package, HOLDGATE_UNKNOWN, "unlisted", "it has no digest of its content");
    }
}

/* With as many of the parts of EPOCH:VERSION-RELEASE as the expected version has. */
static char *version_of(const struct package *package, const struct header *header)
{
    const char *expected = holdgate_text(package->call->config, "version", "-");
    const char *epoch = find_tag(header, TAG_EPOCH, 4);
    const char *version = find_tag(header, TAG_VERSION, 1);
    const char *release = strchr(expected, '-') ? find_tag(header, TAG_RELEASE, 1) : NULL;
    OWNED char *start =
        strchr(expected, ':') ? format_text("%zu:", epoch ? number_at(epoch) : 0) : copy_text("");
    return version
               ? format_text("%s%s%s%s", start, version, release ? "-" : "", release ? release : "")
               : NULL;
}

void rpm_check(const struct package *package)
{
    CLEANUP(header_free) struct header signature = {0};
    CLEANUP(header_free) struct header header = {0};
    if (!read_header(package->fd, LEAD_SIZE, &signature) ||
        !read_header(package->fd, (signature.end + 7) / 8 * 8, &header)) {
        package_report(package, HOLDGATE_UNKNOWN, "unreadable", "its RPM headers are damaged");
        return;
    }
    OWNED char *version = version_of(package, &header);
    package_identify(package, &rpms, "its header", find_tag(&header, TAG_NAME, 1), version);
    check_digests(package, &signature, &header);
}
