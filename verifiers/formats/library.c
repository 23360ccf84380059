/*
 * Reading through libarchive. Only the one format that the bytes showed is registered: left to
 * itself it runs external programs, stacks filters silently, and takes word lists for archives.
 */
#include "verifiers/formats/listing.h"

#include "verifiers/formats/watchdog.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdio.h>
#include <string.h>

struct reader {
    struct archive *archive;
    struct source source;
    int64_t offset;
    char chunk[64 * 1024];
};

#define AUTO_READER CLEANUP(reader_close) struct reader

static la_ssize_t on_read(UNUSED struct archive *archive, void *context, const void **out)
{
    struct reader *reader = context;
    size_t got = source_read(reader->source, reader->offset, reader->chunk, sizeof(reader->chunk));
    reader->offset += (int64_t)got;
    *out = reader->chunk;
    if (got > 0) {
        watchdog_arm();
    }
    return (la_ssize_t)got;
}

static la_int64_t on_seek(UNUSED struct archive *archive, void *context, la_int64_t offset,
                          int whence)
{
    struct reader *reader = context;
    int64_t from = whence == SEEK_SET   ? 0
                   : whence == SEEK_CUR ? reader->offset
                                        : reader->source.size;
    if (__builtin_add_overflow(from, offset, &offset) || offset < 0) {
        return ARCHIVE_FATAL;
    }
    reader->offset = MIN(offset, reader->source.size);
    return reader->offset;
}

/* False if this libarchive was built without the format. */
static bool support(struct archive *archive, enum container container)
{
    static int (*const formats[CONTAINER_UNSUPPORTED])(struct archive *) = {
        [CONTAINER_ZIP] = archive_read_support_format_zip_streamable,
        [CONTAINER_TAR] = archive_read_support_format_tar,
        [CONTAINER_CPIO] = archive_read_support_format_cpio,
        [CONTAINER_7Z] = archive_read_support_format_7zip,
        [CONTAINER_RAR] = archive_read_support_format_rar,
        [CONTAINER_ISO] = archive_read_support_format_iso9660,
        [CONTAINER_CAB] = archive_read_support_format_cab,
        [CONTAINER_XAR] = archive_read_support_format_xar,
        [CONTAINER_LHA] = archive_read_support_format_lha,
    };
    if (!formats[container]) {
        archive_read_support_filter_compress(archive);
        archive_read_support_format_raw(archive);
        return archive_read_support_format_empty(archive) == ARCHIVE_OK;
    }
    return formats[container](archive) == ARCHIVE_OK &&
           (container != CONTAINER_RAR || archive_read_support_format_rar5(archive) == ARCHIVE_OK);
}

static bool reader_open(struct reader *reader, struct source source, enum container container)
{
    reader->archive = must_have(archive_read_new());
    reader->source = source;
    reader->offset = 0;
    if (!support(reader->archive, container)) {
        archive_set_error(reader->archive, 0, "this libarchive does not support the format");
        return false;
    }
    archive_read_set_read_callback(reader->archive, on_read);
    archive_read_set_seek_callback(reader->archive, on_seek);
    archive_read_set_callback_data(reader->archive, reader);
    watchdog_arm();
    int status = archive_read_open1(reader->archive);
    watchdog_disarm();
    return status == ARCHIVE_OK;
}

static int next_header(const struct reader *reader, struct archive_entry **out)
{
    watchdog_arm();
    int status = archive_read_next_header(reader->archive, out);
    watchdog_disarm();
    return status;
}

static int next_block(const struct reader *reader, const void **block, size_t *size, la_int64_t *at)
{
    watchdog_arm();
    int status = archive_read_data_block(reader->archive, block, size, at);
    watchdog_disarm();
    return status;
}

static void reader_close(struct reader *reader)
{
    archive_read_free(reader->archive);
}

static const char *complaint(const struct reader *reader)
{
    const char *text = archive_error_string(reader->archive);
    return text ? text : "no reason given";
}

/* libarchive gives one errno for all of these, so only its words tell them apart. */
static enum rule_id rule_for_failure(const struct reader *reader)
{
    static const char *const unsupported[] = {"support",      "unknown codec", "unavailable",
                                              "memory",       "volume",        "unexpected codec",
                                              "be converted", "unrecognized"};
    if (strcasestr(complaint(reader), "encrypt")) {
        return RULE_ARCHIVE_ENCRYPTED;
    }
    for (size_t i = 0; i < COUNT_OF(unsupported); i++) {
        if (strcasestr(complaint(reader), unsupported[i])) {
            return RULE_ARCHIVE_UNSUPPORTED;
        }
    }
    return RULE_ARCHIVE_DAMAGED;
}

static bool write_zeros_up_to(struct sink *sink, int64_t size)
{
    static const char zeros[64 * 1024];
    bool ok = size <= sink->size || budget_foresee(sink->budget, size - sink->size);
    while (ok && sink->size < size) {
        ok = sink_write(sink, zeros, (size_t)MIN(size - sink->size, (int64_t)sizeof(zeros)));
    }
    return ok;
}

/* Everything is read, since skipping hides errors, and a bad checksum is only a warning. */
static enum decoded drain(const struct reader *reader, struct archive_entry *entry,
                          struct sink *sink)
{
    const void *block = NULL;
    size_t size = 0;
    la_int64_t at = 0;
    int status = ARCHIVE_OK;
    while ((status = next_block(reader, &block, &size, &at)) == ARCHIVE_OK) {
        if (!write_zeros_up_to(sink, at) || !sink_write(sink, block, block ? size : 0)) {
            return DECODED_STOPPED;
        }
    }
    if (status != ARCHIVE_EOF) {
        return rule_for_failure(reader) == RULE_ARCHIVE_DAMAGED ? DECODED_DAMAGED
                                                                : DECODED_UNSUPPORTED;
    }
    if (archive_entry_sparse_count(entry) > 0) {
        return write_zeros_up_to(sink, archive_entry_size(entry)) ? DECODED_WHOLE : DECODED_STOPPED;
    }
    /* Some of its readers stop early without a word, as the one for zisofs does. */
    bool is_file = archive_entry_filetype(entry) == AE_IFREG && !archive_entry_hardlink(entry);
    return is_file && sink->size < archive_entry_size(entry) ? DECODED_CUT_SHORT : DECODED_WHOLE;
}

enum decoded library_decode(struct source bytes, enum container container, struct sink *sink)
{
    AUTO_READER reader;
    struct archive_entry *entry = NULL;
    int status =
        reader_open(&reader, bytes, container) ? next_header(&reader, &entry) : ARCHIVE_FATAL;
    if (status < ARCHIVE_WARN) {
        return DECODED_DAMAGED;
    }
    /* A layer that the filter did not take would come back as it is, without end. */
    int layers = archive_filter_count(reader.archive) - 1;
    if (container_info(container)->is_stream && layers != 1) {
        return layers == 0 ? DECODED_DAMAGED : DECODED_UNSUPPORTED;
    }
    return status == ARCHIVE_EOF ? DECODED_WHOLE : drain(&reader, entry, sink);
}

/* Each accessor gives NULL for a name that it cannot convert. */
static const char *either(struct pool *pool, const char *native, const char *utf8)
{
    return pool_text(pool, native ? native : utf8);
}

static struct member describe(struct pool *pool, struct archive_entry *entry)
{
    struct member member = {
        .name = either(pool, archive_entry_pathname(entry), archive_entry_pathname_utf8(entry)),
        .target = either(pool, archive_entry_hardlink(entry), archive_entry_hardlink_utf8(entry)),
    };
    unsigned type = archive_entry_filetype(entry);
    if (type == AE_IFLNK) {
        member.kind = MEMBER_SYMLINK;
        member.target =
            either(pool, archive_entry_symlink(entry), archive_entry_symlink_utf8(entry));
    } else if (type == AE_IFDIR) {
        member.kind = MEMBER_FOLDER;
        member.target = NULL;
    } else if (type != AE_IFREG && type != 0) {
        member.kind = MEMBER_SPECIAL;
    } else {
        member.kind = member.target ? MEMBER_HARDLINK : MEMBER_FILE;
        member_set_mode(&member, archive_entry_perm(entry));
    }
    return member;
}

static void report_failure(struct listing *listing, const struct reader *reader, const char *name)
{
    collector_format(&listing->findings, rule_for_failure(reader), name, "it could not be read: %s",
                     complaint(reader));
}

/* It stops short, or fails in a RAR decoder, on some sound archives too. That proves no damage. */
static void report_unread(struct listing *listing, const struct reader *reader, const char *name,
                          enum decoded status)
{
    int format = archive_format(reader->archive);
    bool is_rar = format == ARCHIVE_FORMAT_RAR || format == ARCHIVE_FORMAT_RAR_V5;
    bool is_cut = strcasestr(complaint(reader), "truncated") || strstr(complaint(reader), "I/O");
    if (status == DECODED_CUT_SHORT) {
        collector_add(&listing->findings, RULE_ARCHIVE_UNSUPPORTED, name,
                      "only a part of it could be read, so the rest was not checked");
    } else if (is_rar && status == DECODED_DAMAGED && !is_cut) {
        collector_format(&listing->findings, RULE_ARCHIVE_UNSUPPORTED, name,
                         "it is damaged, or beyond the RAR decoder: %s", complaint(reader));
    } else {
        report_failure(listing, reader, name);
    }
}

static bool take_member(struct listing *listing, const struct reader *reader,
                        struct archive_entry *entry)
{
    struct member member = describe(listing->pool, entry);
    if (!member.name || (member.kind == MEMBER_SYMLINK && !member.target)) {
        collector_add(&listing->findings, RULE_ARCHIVE_UNSUPPORTED, member.name,
                      "a member's name or target is in an encoding that cannot be read");
        member.name = member.name ? member.name : "(unreadable name)";
        member.kind = MEMBER_FILE;
    }
    struct sink sink = listing->blank_sink;
    if (archive_entry_is_data_encrypted(entry)) {
        collector_add(&listing->findings, RULE_ARCHIVE_ENCRYPTED, member.name, NULL);
        listing_add(listing, member);
        return false;
    }
    enum decoded status = DECODED_WHOLE;
    if (member.kind != MEMBER_FOLDER) {
        status = budget_foresee(sink.budget, archive_entry_size(entry))
                     ? drain(reader, entry, &sink)
                     : DECODED_STOPPED;
    }
    if (status != DECODED_WHOLE && status != DECODED_STOPPED) {
        report_unread(listing, reader, member.name, status);
    }
    member.data = sink_result(&sink);
    member.packing =
        member.kind == MEMBER_FILE || member.data.size > 0 ? PACKING_SPOOLED : PACKING_NONE;
    return listing_add(listing, member) && status == DECODED_WHOLE;
}

/* libarchive stops in front of the block that ends a RAR 4 archive. */
static int64_t end_of_reading(const struct reader *reader)
{
    enum {
        RAR_END_BLOCK = 0x7b
    };
    int64_t at = archive_filter_bytes(reader->archive, 0);
    uint8_t block[7];
    bool is_at_end_block = archive_format(reader->archive) == ARCHIVE_FORMAT_RAR &&
                           source_read_exact(reader->source, at, block, sizeof(block)) &&
                           block[2] == RAR_END_BLOCK;
    return at + (is_at_end_block ? (int64_t)little_endian(block + 5, 2) : 0);
}

/* Three formats state where they end. Others end where reading stopped, which xar does not show. */
static void account_for_tail(struct listing *listing, const struct reader *reader,
                             enum container container)
{
    enum {
        ISO_VOLUME_SIZE_AT = 32768 + 80,
        ISO_BLOCK_SIZE = 2048
    };
    uint8_t field[32] = {0};
    source_read(listing->source, container == CONTAINER_ISO ? ISO_VOLUME_SIZE_AT : 0, field,
                sizeof(field));
    if (container == CONTAINER_7Z) {
        listing_end_at(listing,
                       (int64_t)(32 + little_endian(field + 12, 7) + little_endian(field + 20, 7)));
    } else if (container == CONTAINER_CAB) {
        listing_end_at(listing, (int64_t)little_endian(field + 8, 4));
    } else if (container == CONTAINER_ISO) {
        listing_end_at(listing, (int64_t)little_endian(field, 4) * ISO_BLOCK_SIZE);
    } else if (container != CONTAINER_XAR) {
        /* An initramfs is several cpio archives in a row, which is no polyglot. */
        listing->end = container == CONTAINER_CPIO ? listing->source.size : -1;
        listing_add_leftover(listing, MEMBER_GAP, end_of_reading(reader), listing->source.size);
    }
}

void library_list(struct listing *listing, enum container container)
{
    AUTO_READER reader;
    struct archive_entry *entry = NULL;
    int status = reader_open(&reader, listing->source, container) ? ARCHIVE_OK : ARCHIVE_FATAL;
    while (status >= ARCHIVE_WARN && (status = next_header(&reader, &entry)) != ARCHIVE_EOF) {
        /* A warning is about a name's encoding, or about bytes that it skipped to find a header. */
        if (status == ARCHIVE_WARN && strcasestr(complaint(&reader), "skipped")) {
            report_failure(listing, &reader, NULL);
        }
        if (status >= ARCHIVE_WARN && !take_member(listing, &reader, entry)) {
            return;
        }
    }
    if (status == ARCHIVE_EOF) {
        account_for_tail(listing, &reader, container);
    } else {
        report_failure(listing, &reader, NULL);
    }
}
