#include "verifiers/archive/open.h"

#include "base/text/path.h"
#include "base/text/text.h"
#include "verifiers/formats/catalog.h"
#include "verifiers/formats/payload.h"
#include "verifiers/formats/zip/directory.h"
#include "verifiers/type/picture.h"

#include <string.h>

static void list(struct listing *listing, const struct known_format *format)
{
    static void (*const own_readers[CONTAINER_UNSUPPORTED])(struct listing *) = {
        [CONTAINER_ZIP] = zip_list,
        [CONTAINER_TAR] = tar_list,
        [CONTAINER_AR] = ar_list,
        [CONTAINER_RPM] = rpm_list,
        [CONTAINER_SQUASHFS] = squashfs_list,
        [CONTAINER_GIT_PACK] = git_pack_list,
        [CONTAINER_GIT_OBJECT] = git_object_list,
    };
    enum container container = format->container;
    if (container == CONTAINER_UNSUPPORTED) {
        collector_format(&listing->findings,
                         format->reach == REACH_ENCRYPTED ? RULE_ARCHIVE_ENCRYPTED
                                                          : RULE_ARCHIVE_UNSUPPORTED,
                         NULL, "this is %s, which cannot be opened, so its content was not checked",
                         format->name);
    } else if (own_readers[container]) {
        own_readers[container](listing);
    } else if (container_info(container)->is_stream) {
        stream_list(listing, container);
    } else {
        library_list(listing, container);
    }
}

/* A short signature, and then nothing that parses, is a coincidence unless the name agrees. */
static bool was_a_coincidence(const struct listing *listing, const struct known_format *format,
                              const char *name)
{
    if (!format->confirming_extensions || listing->has_overlong_name ||
        text_is_one_of(path_extension(name), format->confirming_extensions)) {
        return false;
    }
    LIST_EACH(member, &listing->members) {
        /* An LHA member was listed only if its header had the right checksum. */
        if (member->data.size > 4 * KIB || listing->members.count > 1 ||
            format->container == CONTAINER_LHA) {
            return false;
        }
    }
    return findings_verdict(&listing->findings.kept) != VERDICT_PASS;
}

/* It may yet be a real one that was cut short, so what did come out of it is still checked. */
static void take_back(struct listing *listing)
{
    struct members *members = &listing->members;
    listing->findings = (struct collector){.pool = listing->pool};
    if (members->count > 0 && members->items[0].data.size > 0) {
        members->items[0] = (struct member){.name = "(bytes that it decodes to)",
                                            .kind = MEMBER_GAP,
                                            .packing = PACKING_SPOOLED,
                                            .data = members->items[0].data};
    } else {
        members->count = 0;
    }
}

static const struct member *member_around(const struct listing *listing, const struct zip_span *zip)
{
    LIST_EACH(member, &listing->members) {
        int64_t start = member->data.start - listing->source.start;
        if (member->packing != PACKING_NONE && member->data.fd == listing->source.fd &&
            start <= zip->start && zip->end <= start + member->data.size) {
            return member;
        }
    }
    return NULL;
}

/* Zip tools read from the end, so another archive can be a zip as well. */
static void check_for_second_reading(struct listing *listing, enum container container)
{
    struct zip_span zip;
    if (container == CONTAINER_ZIP || !zip_find(listing->source, &zip)) {
        return;
    }
    /* In a member it is only nesting, and a tail is judged by its type. */
    const struct member *around = member_around(listing, &zip);
    if (around && around->kind != MEMBER_GAP) {
        return;
    }
    /* Elsewhere, a member that did not compress shows through as it is. That is only nesting. */
    bool members_lie_in_place = container == CONTAINER_TAR || container == CONTAINER_AR;
    if (around || members_lie_in_place ||
        (listing->end >= 0 ? zip.end > listing->end : zip.end == listing->source.size)) {
        collector_format(&listing->findings, RULE_TYPE_POLYGLOT, NULL, "this %s file is also a zip",
                         container_info(container)->name);
    }
}

static bool is_pdf_with_zip_outside_a_stream(struct source source, const struct zip_span *zip)
{
    char after[16] = "";
    source_read(source, zip->end, after, sizeof(after) - 1);
    return source_starts_with(source, "%PDF-") && !strstr(after, "endstream");
}

static void add_payload(struct listing *listing, struct source source)
{
    int64_t start = payload_find(source);
    if (start >= 0) {
        listing_add_leftover(listing, MEMBER_GAP, start, source.size);
    }
}

static enum container open_other_file(struct listing *listing, struct source source)
{
    struct zip_span zip;
    int64_t end_of_picture = picture_end(source);
    if (!zip_find(source, &zip)) {
        add_payload(listing, source);
        listing_end_at(listing, end_of_picture >= 0 ? end_of_picture : source.size);
        return CONTAINER_NONE;
    }
    /* A compound file's last stream can be a zip, whose offsets then count from that stream. */
    bool is_in_ole = zip.base > 0 && source_starts_with(source, "\xd0\xcf\x11\xe0");
    if (end_of_picture >= 0 || is_pdf_with_zip_outside_a_stream(source, &zip) ||
        (!is_in_ole && source_skip_zeros(source, zip.end) == source.size)) {
        zip_list(listing);
        return CONTAINER_ZIP;
    }
    /* A program's resources, a document's theme or attachment. */
    listing_add_leftover(listing, MEMBER_GAP, zip.base, zip.end);
    add_payload(listing, source);
    return CONTAINER_NONE;
}

enum container container_open(struct listing *listing, const char *name)
{
    if (listing->is_mixture) {
        return CONTAINER_NONE;
    }
    /* Most files are small and hold nothing, which takes several looks to find out. */
    uint8_t copy[64 * KIB];
    struct source source = listing->source;
    if (source.size <= (int64_t)sizeof(copy)) {
        source = source_in_memory(copy, source_read(source, 0, copy, sizeof(copy)));
    }
    const struct known_format *format = catalog_find_container(source, path_extension(name));
    if (!format) {
        return open_other_file(listing, source);
    }
    list(listing, format);
    if (was_a_coincidence(listing, format, name)) {
        take_back(listing);
        return open_other_file(listing, source);
    }
    check_for_second_reading(listing, format->container);
    return format->container;
}

const char *container_layer_name(struct pool *pool, enum container container, const char *name)
{
    if (container == CONTAINER_RPM) {
        return "";
    }
    const char *extension = path_extension(name);
    int stem = (int)(strlen(name) - strlen(extension));
    if (text_is_one_of(extension, "gz z bz2 xz zst zstd lz4 lzma lz zlib zz br brotli")) {
        return pool_format(pool, "%.*s", stem - 1, name);
    }
    if (text_is_one_of(extension, "svgz")) {
        return pool_format(pool, "%.*ssvg", stem, name);
    }
    return text_is_one_of(extension, "tgz taz tbz tbz2 txz tzst tlz")
               ? pool_format(pool, "%.*star", stem, name)
               : name;
}

struct source container_unpack(struct listing *listing, const struct member *member)
{
    if (member->packing == PACKING_ZIP) {
        return zip_unpack(listing, member);
    }
    if (member->packing == PACKING_SPARSE_TAR) {
        struct sink sink = listing->blank_sink;
        listing_report_decoded(listing, member->name,
                               library_decode(member->data, CONTAINER_TAR, &sink));
        return sink_result(&sink);
    }
    return member->data;
}
