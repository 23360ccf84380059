#include "image_parts.h"

#include <archive_entry.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 64 * 1024,
    LARGEST_DOCUMENT = 16 * 1024 * 1024,
    MOST_LINKS = 8
};

/* A part's stored bytes are hashed on their way into the decompressor. */
struct feed {
    struct archive *archive; /* at the part; or NULL, to read `fd` */
    int fd;
    struct image_part *part;
    EVP_MD_CTX *hash;
    bool has_failed;
    char block[BLOCK_SIZE];
};

static EVP_MD_CTX *hash_begin(void)
{
    EVP_MD_CTX *hash = must_have(EVP_MD_CTX_new());
    EVP_DigestInit_ex(hash, EVP_sha256(), NULL);
    return hash;
}

static struct member_hex hash_end(EVP_MD_CTX *hash)
{
    struct member result = {0};
    EVP_DigestFinal_ex(hash, result.digest, &result.digest_size);
    EVP_MD_CTX_free(hash);
    return member_hex(&result);
}

static la_ssize_t feed_block(UNUSED struct archive *inner, void *context, const void **out_block)
{
    struct feed *feed = context;
    struct image_part *part = feed->part;
    la_ssize_t got = feed->archive ? archive_read_data(feed->archive, feed->block, BLOCK_SIZE)
                                   : read(feed->fd, feed->block, BLOCK_SIZE);
    size_t size = got > 0 ? (size_t)got : 0;
    bool is_text = part->size > 0 ? part->text.size > 0 : strchr("{[ \t\r\n", feed->block[0]) != 0;
    feed->has_failed |= got < 0;
    part->size += size;
    EVP_DigestUpdate(feed->hash, feed->block, size);
    if (is_text && part->size <= LARGEST_DOCUMENT) {
        buffer_add(&part->text, feed->block, size);
    } else {
        buffer_free(&part->text);
    }
    *out_block = feed->block;
    return got;
}

static bool read_part(struct archive *archive, int fd, struct image_part *part)
{
    struct feed feed = {archive, fd, part, hash_begin()};
    CLEANUP(archive_release) struct archive *inner = must_have(archive_read_new());
    archive_read_support_filter_gzip(inner);
    archive_read_support_filter_bzip2(inner);
    archive_read_support_filter_xz(inner);
    archive_read_support_filter_zstd(inner);
    archive_read_support_format_raw(inner);
    int status = archive_read_open(inner, &feed, NULL, feed_block, NULL);
    if (status == ARCHIVE_OK) {
        status = archive_read_next_header(inner, &(struct archive_entry *){NULL});
    }
    EVP_MD_CTX *unpacked = hash_begin();
    const void *block = NULL;
    for (size_t size = 0; status == ARCHIVE_OK; size = 0) {
        status = archive_read_data_block(inner, &block, &size, &(la_int64_t){0});
        EVP_DigestUpdate(unpacked, block, status == ARCHIVE_OK ? size : 0);
    }
    while (feed_block(NULL, &feed, &block) > 0) {
    }
    part->sha256 = hash_end(feed.hash);
    part->unpacked_sha256 = hash_end(unpacked);
    if (status != ARCHIVE_EOF) {
        part->unpacked_sha256 = (struct member_hex){""};
    }
    return !feed.has_failed;
}

static struct image_part *add_part(struct image_parts *parts, const char *name)
{
    parts->items =
        make_room(parts->items, &parts->capacity, parts->count + 1, sizeof(*parts->items));
    parts->items[parts->count] = (struct image_part){pool_text(&parts->pool, name)};
    return &parts->items[parts->count++];
}

static int compare_parts(const void *left, const void *right)
{
    return strcmp(((const struct image_part *)left)->name,
                  ((const struct image_part *)right)->name);
}

/* `docker save` writes a repeated layer as a link to ../FIRST/layer.tar. */
static bool add_entry(struct archive *archive, struct archive_entry *entry, struct image_parts *out)
{
    const char *name = archive_entry_pathname(entry);
    const char *target = archive_entry_hardlink(entry);
    target = target ? target : archive_entry_symlink(entry);
    if (!name || archive_entry_filetype(entry) == AE_IFDIR) {
        return name;
    }
    struct image_part *part = add_part(out, without_dot_slash(name));
    if (target) {
        target += text_starts_with(target, "../") ? strlen("../") : 0;
        part->target = pool_text(&out->pool, without_dot_slash(target));
    }
    return target || read_part(archive, -1, part);
}

bool image_parts_from_tarball(const struct package *package, struct image_parts *out)
{
    CLEANUP(archive_release) struct archive *archive = new_tar_reader();
    struct archive_entry *entry = NULL;
    lseek(package->fd, 0, SEEK_SET);
    int status = archive_read_open_fd(archive, package->fd, BLOCK_SIZE);
    while (status == ARCHIVE_OK || status == ARCHIVE_WARN) {
        status = archive_read_next_header(archive, &entry);
        if ((status == ARCHIVE_OK || status == ARCHIVE_WARN) && !add_entry(archive, entry, out)) {
            break;
        }
    }
    if (status != ARCHIVE_EOF || out->count == 0) {
        return package_report(package, HOLDGATE_UNKNOWN, "unreadable", "it is not a whole tar");
    }
    qsort(out->items, out->count, sizeof(*out->items), compare_parts);
    for (const struct image_part *part = out->items + 1; part < out->items + out->count; part++) {
        if (compare_parts(part - 1, part) == 0 &&
            (part->target || strcmp(part[-1].sha256.text, part->sha256.text) != 0)) {
            return package_report(package, HOLDGATE_UNKNOWN, "unreadable",
                                  "it holds two different files under the name %s", part->name);
        }
    }
    return true;
}

bool image_parts_from_folder(const struct package *package, const char *folder,
                             struct image_parts *out)
{
    const holdgate_files *artifacts = package->call->artifacts;
    for (size_t i = 0; i < artifacts->count; i++) {
        const holdgate_file *file = artifacts->items[i];
        if (!text_starts_with(file->name, folder) ||
            !image_is_layout_name(file->name + strlen(folder))) {
            continue;
        }
        CLEANUP(close_descriptor) int fd = call_open(package->call, file);
        if (fd < 0 || !read_part(NULL, fd, add_part(out, file->name + strlen(folder)))) {
            return package_report(package, HOLDGATE_UNKNOWN, "unreadable", "%s cannot be read",
                                  file->name);
        }
    }
    return true;
}

void image_parts_free(struct image_parts *parts)
{
    for (size_t i = 0; i < parts->count; i++) {
        buffer_free(&parts->items[i].text);
    }
    free(parts->items);
    pool_free(&parts->pool);
}

const struct image_part *image_parts_find(const struct image_parts *parts, const char *name)
{
    for (int links = 0; links < MOST_LINKS; links++) {
        const struct image_part *part =
            bsearch(&(struct image_part){without_dot_slash(name)}, parts->items, parts->count,
                    sizeof(*part), compare_parts);
        if (!part || !part->target) {
            return part;
        }
        name = part->target;
    }
    return NULL;
}
