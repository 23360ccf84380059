/* SquashFS, as in snaps and AppImages, through libsquashfs. */
#include "base/data/map.h"
#include "base/text/path.h"
#include "verifiers/formats/listing.h"

#include <limits.h>
#include <lzo/lzo1x.h>
#include <sqfs/compressor.h>
#include <sqfs/data_reader.h>
#include <sqfs/dir.h>
#include <sqfs/dir_reader.h>
#include <sqfs/error.h>
#include <sqfs/inode.h>
#include <sqfs/io.h>
#include <sqfs/super.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct folder {
    const char *path;
    const sqfs_inode_generic_t *inode;
};

struct image {
    sqfs_file_t file; /* first, since the library hands this back */
    struct listing *listing;
    sqfs_super_t super;
    sqfs_compressor_t *compressor;
    sqfs_dir_reader_t *folders;
    sqfs_data_reader_t *data;
    struct map first_names; /* by a whole inode, for its hard links */
    struct {
        LIST_OF(struct folder);
    } unlisted;
};

static int read_at(sqfs_file_t *file, sqfs_u64 offset, void *out, size_t size)
{
    struct source source = ((struct image *)file)->listing->source;
    return source_read_exact(source, (int64_t)offset, out, size) ? 0 : SQFS_ERROR_OUT_OF_BOUNDS;
}

static sqfs_u64 get_size(const sqfs_file_t *file)
{
    return (sqfs_u64)((const struct image *)file)->listing->source.size;
}

/* The library leaves LZO out for its licence, and many desktop snaps use it. */
static sqfs_s32 decode_lzo(UNUSED sqfs_compressor_t *compressor, const sqfs_u8 *in, sqfs_u32 size,
                           sqfs_u8 *out, sqfs_u32 room)
{
    lzo_uint made = room;
    return lzo1x_decompress_safe(in, size, out, &made, NULL) == LZO_E_OK ? (sqfs_s32)made
                                                                         : SQFS_ERROR_COMPRESSOR;
}

static void keep_static(UNUSED sqfs_object_t *object)
{
}

static int open_compressor(struct image *image)
{
    static sqfs_compressor_t lzo = {.base.destroy = keep_static, .do_block = decode_lzo};
    if (image->super.compression_id == SQFS_COMP_LZO) {
        image->compressor = &lzo;
        return 0;
    }
    sqfs_compressor_config_t config;
    int status = sqfs_compressor_config_init(&config, image->super.compression_id,
                                             image->super.block_size, SQFS_COMP_FLAG_UNCOMPRESS);
    return status != 0 ? status : sqfs_compressor_create(&config, &image->compressor);
}

static int image_open(struct image *image)
{
    int status = sqfs_super_read(&image->super, &image->file);
    status = status != 0 ? status : open_compressor(image);
    if (status != 0) {
        return status;
    }
    image->folders =
        must_have(sqfs_dir_reader_create(&image->super, image->compressor, &image->file, 0));
    image->data = must_have(
        sqfs_data_reader_create(&image->file, image->super.block_size, image->compressor, 0));
    return sqfs_data_reader_load_fragment_table(image->data, &image->super);
}

static void image_close(struct image *image)
{
    sqfs_destroy(image->data);
    sqfs_destroy(image->folders);
    sqfs_destroy(image->compressor);
}

static size_t inode_size(const sqfs_inode_generic_t *inode)
{
    return sizeof(*inode) + inode->payload_bytes_used;
}

/* Moves an inode that the library allocated into the listing's pool. */
static const sqfs_inode_generic_t *adopt(struct image *image, sqfs_inode_generic_t *inode)
{
    void *copy =
        memcpy(pool_array(image->listing->pool, inode_size(inode), 1), inode, inode_size(inode));
    sqfs_free(inode);
    return copy;
}

/* By block, since the library's reading at an offset counts the blocks from the first each time. */
static int unpack(struct image *image, const sqfs_inode_generic_t *inode, struct member *member)
{
    struct sink sink = image->listing->blank_sink;
    sqfs_u64 size = 0;
    int status = sqfs_inode_get_file_size(inode, &size);
    member->size = (int64_t)MIN(size, INT64_MAX);
    size_t block_count = sqfs_inode_get_file_block_count(inode);
    bool has_room = budget_foresee(sink.budget, member->size);
    for (size_t i = 0; has_room && status == 0 && i <= block_count; i++) {
        sqfs_u8 *block = NULL;
        size_t made = 0;
        status = i < block_count ? sqfs_data_reader_get_block(image->data, inode, i, &made, &block)
                                 : sqfs_data_reader_get_fragment(image->data, inode, &made, &block);
        has_room = sink_write(&sink, block, status == 0 ? made : 0);
        sqfs_free(block);
    }
    member->packing = PACKING_SPOOLED;
    member->data = sink_result(&sink);
    return status;
}

static int add_member(struct image *image, const char *path, const sqfs_inode_generic_t *inode)
{
    struct pool *pool = image->listing->pool;
    struct member member = {.name = path, .kind = MEMBER_SPECIAL};
    int status = 0;
    if (S_ISDIR(inode->base.mode)) {
        member.kind = MEMBER_FOLDER;
        LIST_ADD(pool, &image->unlisted, (struct folder){path, inode});
    } else if (S_ISLNK(inode->base.mode)) {
        member.kind = MEMBER_SYMLINK;
        member.target = pool_bytes(pool, inode->extra, inode->payload_bytes_used);
    } else if (S_ISREG(inode->base.mode)) {
        member.target = map_get_bytes(&image->first_names, inode, inode_size(inode));
        member.kind = member.target ? MEMBER_HARDLINK : MEMBER_FILE;
        member_set_mode(&member, inode->base.mode);
    }
    if (member.kind == MEMBER_FILE) {
        map_put_bytes(pool, &image->first_names, inode, inode_size(inode), path);
        status = unpack(image, inode, &member);
    }
    return listing_add(image->listing, member) ? status : SQFS_ERROR_OVERFLOW;
}

/* A folder that holds itself runs into the limit on a path's length. */
static int list_folder(struct image *image, struct folder folder)
{
    struct pool *pool = image->listing->pool;
    sqfs_dir_entry_t *entry = NULL;
    int status = sqfs_dir_reader_open_dir(image->folders, folder.inode, 0);
    while (status == 0 && (status = sqfs_dir_reader_read(image->folders, &entry)) == 0) {
        const char *path = pool_format(pool, "%s%s%.*s", folder.path, folder.path[0] ? "/" : "",
                                       entry->size + 1, (const char *)entry->name);
        sqfs_free(entry);
        sqfs_inode_generic_t *inode = NULL;
        status = strlen(path) > PATH_MAX ? SQFS_ERROR_LINK_LOOP
                                         : sqfs_dir_reader_get_inode(image->folders, &inode);
        status = status != 0 ? status : add_member(image, path, adopt(image, inode));
    }
    return MIN(status, 0);
}

static int list_all(struct image *image)
{
    sqfs_inode_generic_t *root = NULL;
    int status = sqfs_dir_reader_get_root_inode(image->folders, &root);
    status = status != 0 ? status : list_folder(image, (struct folder){"", adopt(image, root)});
    for (size_t i = 0; status == 0 && i < image->unlisted.count; i++) {
        status = list_folder(image, image->unlisted.items[i]);
    }
    return status;
}

void squashfs_list(struct listing *listing)
{
    CLEANUP(image_close) struct image image = {{.read_at = read_at, .get_size = get_size}, listing};
    int status = image_open(&image);
    status = status != 0 ? status : list_all(&image);
    if (status == 0) {
        listing_end_at(listing, (int64_t)MIN(image.super.bytes_used, INT64_MAX));
    } else if (!listing->blank_sink.budget->is_spent) {
        bool is_unsupported =
            status == SQFS_ERROR_UNSUPPORTED || status == SFQS_ERROR_SUPER_VERSION;
        listing_report_decoded(listing, NULL,
                               is_unsupported ? DECODED_UNSUPPORTED : DECODED_DAMAGED);
    }
}
