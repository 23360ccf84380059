#include "contents.h"

#include "fields.h"
#include "support/config.h"

#include <archive_entry.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 64 * 1024,
    LARGEST_MANIFEST = 64 * 1024 * 1024
};

static bool is_manifest(const char *name)
{
    const char *slash = strchr(name, '/');
    return word_is_among(slash ? slash + 1 : name,
                         "RECORD, METADATA, WHEEL, PKG-INFO, "
                         "package.json, control, md5sums, conffiles, "
                         "index.json, paths.json, Cargo.toml, MANIFEST.MF") ||
           (text_starts_with(name, "META-INF/maven/") && text_ends_with(name, "/pom.properties"));
}

static bool give_up(struct archive *archive, struct contents *contents)
{
    const char *problem = archive_error_string(archive);
    snprintf(contents->problem, sizeof(contents->problem), "%s", problem ? problem : "damaged");
    return false;
}

/* A NUL would hide the rest of a manifest. This control character is wrong wherever that is. */
static void replace_nuls(struct buffer *manifest)
{
    for (size_t i = 0; i < manifest->size; i++) {
        if (manifest->bytes[i] == '\0') {
            manifest->bytes[i] = '\x1a';
        }
    }
}

static bool read_data(struct archive *archive, const EVP_MD *digest, struct member *member)
{
    char block[BLOCK_SIZE];
    EVP_MD_CTX *hash = must_have(EVP_MD_CTX_new());
    bool ok = EVP_DigestInit_ex(hash, digest ? digest : EVP_md_null(), NULL);
    bool is_kept = is_manifest(member->name);
    for (la_ssize_t got = 1; ok && got > 0;) {
        got = archive_read_data(archive, block, sizeof(block));
        size_t size = got > 0 ? (size_t)got : 0;
        ok = got >= 0 && EVP_DigestUpdate(hash, block, size);
        member->size += size;
        if (is_kept && member->size <= LARGEST_MANIFEST) {
            /* Unlike buffer_add, this gives an empty manifest its bytes too. */
            memcpy(buffer_extend(&member->manifest, size), block, size);
        } else {
            buffer_free(&member->manifest);
        }
    }
    replace_nuls(&member->manifest);
    ok = ok && EVP_DigestFinal_ex(hash, member->digest, &member->digest_size);
    EVP_MD_CTX_free(hash);
    return ok;
}

/* A hard link has the bytes of an earlier member. */
static bool copy_from_target(const struct contents *contents, const char *target,
                             struct member *link)
{
    for (size_t i = contents->count - 1; i-- > 0;) {
        const struct member *member = &contents->members[i];
        if (strcmp(member->name, without_dot_slash(target)) == 0) {
            char *name = link->name;
            *link = *member;
            link->name = name;
            link->manifest = (struct buffer){0};
            return true;
        }
    }
    return false;
}

static bool add_member(struct archive *archive, struct archive_entry *entry, const EVP_MD *digest,
                       struct contents *contents)
{
    const char *name = archive_entry_pathname(entry);
    if (!name || archive_entry_filetype(entry) == AE_IFDIR) {
        return name;
    }
    contents->members = make_room(contents->members, &contents->capacity, contents->count + 1,
                                  sizeof(*contents->members));
    struct member *member = &contents->members[contents->count++];
    *member = (struct member){copy_text(without_dot_slash(name)),
                              .is_link = archive_entry_filetype(entry) == AE_IFLNK};
    const char *target = archive_entry_hardlink(entry);
    return target ? copy_from_target(contents, target, member) : read_data(archive, digest, member);
}

static int compare_members(const void *left, const void *right)
{
    return strcmp(((const struct member *)left)->name, ((const struct member *)right)->name);
}

static bool have_same_content(const struct member *left, const struct member *right)
{
    return left->size == right->size &&
           memcmp(left->digest, right->digest, left->digest_size) == 0 &&
           (!left->manifest.bytes || !right->manifest.bytes ||
            memcmp(left->manifest.bytes, right->manifest.bytes, left->size) == 0);
}

static void sort_and_merge(struct contents *contents)
{
    struct member *members = contents->members;
    size_t kept = 0;
    qsort(members, contents->count, sizeof(*members), compare_members);
    for (size_t i = 0; i < contents->count; i++) {
        if (kept > 0 && compare_members(&members[kept - 1], &members[i]) == 0) {
            contents->has_twins |= !have_same_content(&members[kept - 1], &members[i]);
            free(members[i].name);
            buffer_free(&members[i].manifest);
        } else {
            members[kept++] = members[i];
        }
    }
    contents->count = kept;
}

static bool read_members(struct archive *archive, const EVP_MD *digest, struct contents *out)
{
    out->members = make_room(NULL, &out->capacity, 0, sizeof(*out->members));
    struct archive_entry *entry = NULL;
    for (int status = 0; (status = archive_read_next_header(archive, &entry)) != ARCHIVE_EOF;) {
        if (status < ARCHIVE_WARN || !add_member(archive, entry, digest, out)) {
            return give_up(archive, out);
        }
    }
    out->is_zip = (archive_format(archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_ZIP;
    sort_and_merge(out);
    return true;
}

/* Each is named, since libarchive's "all" can start other programs and takes prose for mtree. */
struct archive *new_tar_reader(void)
{
    struct archive *archive = must_have(archive_read_new());
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_lzma(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_format_tar(archive);
    return archive;
}

bool contents_read(int fd, const EVP_MD *digest, struct contents *out)
{
    CLEANUP(archive_release) struct archive *archive = new_tar_reader();
    archive_read_support_format_zip_seekable(archive);
    lseek(fd, 0, SEEK_SET);
    return archive_read_open_fd(archive, fd, BLOCK_SIZE) == ARCHIVE_OK
               ? read_members(archive, digest, out)
               : give_up(archive, out);
}

static la_ssize_t read_outer(UNUSED struct archive *inner, void *outer, const void **block)
{
    size_t size = 0;
    int status = archive_read_data_block(outer, block, &size, &(la_int64_t){0});
    return status == ARCHIVE_OK ? (la_ssize_t)size : status == ARCHIVE_EOF ? 0 : -1;
}

bool contents_read_nested(struct archive *outer, const EVP_MD *digest, struct contents *out)
{
    CLEANUP(archive_release) struct archive *archive = new_tar_reader();
    return archive_read_open(archive, outer, NULL, read_outer, NULL) == ARCHIVE_OK
               ? read_members(archive, digest, out)
               : give_up(archive, out);
}

void contents_free(struct contents *contents)
{
    for (size_t i = 0; i < contents->count; i++) {
        free(contents->members[i].name);
        buffer_free(&contents->members[i].manifest);
    }
    free(contents->members);
    *contents = (struct contents){0};
}

static int compare_name(const void *name, const void *member)
{
    return strcmp(name, ((const struct member *)member)->name);
}

struct member *contents_find(const struct contents *contents, const char *name)
{
    return bsearch(name, contents->members, contents->count, sizeof(struct member), compare_name);
}

bool contents_has_like(const struct contents *contents, const char *start, const char *end)
{
    for (size_t i = 0; i < contents->count; i++) {
        const char *name = contents->members[i].name;
        if (text_starts_with(name, start) && text_ends_with(name + strlen(start), end)) {
            return true;
        }
    }
    return false;
}

char *contents_root(const struct contents *contents)
{
    if (contents->count == 0) {
        return NULL;
    }
    const char *first = contents->members[0].name;
    size_t length = strcspn(first, "/") + 1;
    bool is_shared = first[length - 1] == '/' &&
                     strncmp(first, contents->members[contents->count - 1].name, length) == 0;
    return is_shared ? must_have(strndup(first, length)) : NULL;
}

struct member_hex member_hex(const struct member *member)
{
    struct member_hex hex = {""};
    for (size_t i = 0; i < member->digest_size; i++) {
        snprintf(hex.text + 2 * i, 3, "%02x", member->digest[i]);
    }
    return hex;
}

void archive_release(struct archive **archive)
{
    archive_read_free(*archive);
}
