#include "verifiers/formats/ole.h"

#include <string.h>

#define MAGIC "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
#define LAST_REGULAR_SECTOR UINT32_C(0xfffffffa)

enum {
    HEADER_SIZE = 512,
    SECTOR_SHIFT_AT = 30,
    FIRST_DIRECTORY_SECTOR_AT = 48,
    FIRST_MINI_FAT_SECTOR_AT = 60,
    FIRST_DIFAT_SECTOR_AT = 68,
    HEADER_DIFAT_AT = 76,
    HEADER_DIFAT_COUNT = 109,
    SECTOR_NUMBER_SIZE = 4,
    MINI_SECTOR_SIZE = 64,
    SMALLEST_REGULAR_STREAM = 4096,

    ENTRY_SIZE = 128,
    ENTRY_TYPE_AT = 66,
    ENTRY_TYPE_STREAM = 2,
    ENTRY_FIRST_SECTOR_AT = 116,
    ENTRY_STREAM_SIZE_AT = 120,
};

/* The sector number at `offset`, or -1 if the file ends before it. */
static int64_t number_at(const struct ole_file *file, int64_t offset)
{
    uint8_t bytes[SECTOR_NUMBER_SIZE];
    bool is_there = source_read_exact(file->bytes, offset, bytes, sizeof(bytes));
    return is_there ? (int64_t)little_endian(bytes, sizeof(bytes)) : -1;
}

static bool is_regular(int64_t sector)
{
    return sector >= 0 && sector <= LAST_REGULAR_SECTOR;
}

static int64_t sector_offset(const struct ole_file *file, int64_t sector)
{
    return (sector + 1) * file->sector_size;
}

/* Lists as many sectors of the allocation table as a file of this size has use for. */
static void list_fat_sectors(struct ole_file *file)
{
    int64_t per_sector = file->sector_size / SECTOR_NUMBER_SIZE;
    int64_t wanted = file->bytes.size / file->sector_size / per_sector + 1;
    int64_t offset = HEADER_DIFAT_AT;
    int64_t left = HEADER_DIFAT_COUNT;
    int64_t next = number_at(file, FIRST_DIFAT_SECTOR_AT);
    for (; wanted > 0 && (left > 0 || is_regular(next)); wanted--, left--) {
        if (left == 0) {
            offset = sector_offset(file, next);
            left = per_sector - 1;
            next = number_at(file, offset + left * SECTOR_NUMBER_SIZE);
        }
        LIST_ADD(file->pool, &file->fat_sectors, number_at(file, offset));
        offset += SECTOR_NUMBER_SIZE;
    }
}

static int64_t next_sector(const struct ole_file *file, int64_t sector)
{
    int64_t per_sector = file->sector_size / SECTOR_NUMBER_SIZE;
    size_t index = (size_t)(sector / per_sector);
    if (index >= file->fat_sectors.count || !is_regular(file->fat_sectors.items[index])) {
        return -1;
    }
    return number_at(file, sector_offset(file, file->fat_sectors.items[index]) +
                               sector % per_sector * SECTOR_NUMBER_SIZE);
}

static int64_t locate(struct ole_file *file, struct ole_chain *chain, int64_t offset);

static int64_t unit_of(const struct ole_file *file, const struct ole_chain *chain)
{
    return chain->is_mini ? MINI_SECTOR_SIZE : file->sector_size;
}

/* The number that follows the sectors known so far. It need not be that of a regular sector. */
static int64_t next_link(struct ole_file *file, const struct ole_chain *chain)
{
    if (chain->count == 0) {
        return chain->first;
    }
    int64_t last = *LIST_LAST(chain);
    return chain->is_mini
               ? number_at(file, locate(file, &file->mini_fat, last * SECTOR_NUMBER_SIZE))
               : next_sector(file, last);
}

/* Where a chain's byte lies in the file, or -1 if the chain does not reach it. */
static int64_t locate(struct ole_file *file, struct ole_chain *chain, int64_t offset)
{
    int64_t unit = unit_of(file, chain);
    size_t index = (size_t)(offset / unit);
    while (chain->count <= index) {
        int64_t next = next_link(file, chain);
        if (!is_regular(next) || file->bytes_left < unit) {
            return -1;
        }
        file->bytes_left -= unit;
        LIST_ADD(file->pool, chain, next);
    }
    int64_t sector = chain->items[index];
    return chain->is_mini ? locate(file, &file->mini_stream, sector * unit + offset % unit)
                          : sector_offset(file, sector) + offset % unit;
}

bool ole_is_compound_file(const struct sample *sample)
{
    return sample->head_size >= HEADER_SIZE && memcmp(sample->head, MAGIC, strlen(MAGIC)) == 0;
}

struct ole_file ole_open(struct pool *pool, struct source bytes)
{
    struct ole_file file = {.pool = pool, .bytes = bytes, .sector_size = HEADER_SIZE};
    int64_t shift = number_at(&file, SECTOR_SHIFT_AT) & UINT16_MAX;
    if (shift != 9 && shift != 12) {
        file.is_damaged = true;
        return file;
    }
    file.sector_size = INT64_C(1) << shift;
    file.bytes_left = 2 * bytes.size; /* a small stream's bytes are in the mini stream's too */
    list_fat_sectors(&file);
    file.directory.first = number_at(&file, FIRST_DIRECTORY_SECTOR_AT);
    file.mini_fat.first = number_at(&file, FIRST_MINI_FAT_SECTOR_AT);
    file.mini_stream.first =
        number_at(&file, locate(&file, &file.directory, ENTRY_FIRST_SECTOR_AT));
    return file;
}

static struct ole_stream stream_of(struct ole_file *file, const uint8_t *entry)
{
    /* With small sectors, old writers left rubbish in the upper half of the size. */
    size_t width = file->sector_size == HEADER_SIZE ? 4 : 7;
    struct ole_stream stream = {
        .file = file,
        .size = (int64_t)little_endian(entry + ENTRY_STREAM_SIZE_AT, width),
        .chain.first = (int64_t)little_endian(entry + ENTRY_FIRST_SECTOR_AT, SECTOR_NUMBER_SIZE),
    };
    stream.chain.is_mini = stream.size < SMALLEST_REGULAR_STREAM;
    for (size_t i = 0; i < sizeof(stream.name) - 1; i++) {
        stream.name[i] = (char)(entry[2 * i + 1] == 0 ? entry[2 * i] : '?');
    }
    return stream;
}

bool ole_next_stream(struct ole_file *file, struct ole_stream *out)
{
    for (int64_t at = 0; (at = locate(file, &file->directory, file->next_entry_at)) >= 0;) {
        uint8_t entry[ENTRY_SIZE] = {0};
        size_t got = source_read(file->bytes, at, entry, sizeof(entry));
        file->is_damaged |= got == 0 && at % file->sector_size == 0; /* the last may be short */
        file->next_entry_at += ENTRY_SIZE;
        if (entry[ENTRY_TYPE_AT] == ENTRY_TYPE_STREAM) {
            *out = stream_of(file, entry);
            return true;
        }
    }
    file->is_damaged |= next_link(file, &file->directory) <= LAST_REGULAR_SECTOR;
    return false;
}

bool ole_read(struct ole_stream *stream, int64_t offset, void *out, size_t size)
{
    struct ole_file *file = stream->file;
    int64_t unit = unit_of(file, &stream->chain);
    int64_t end = offset + (int64_t)size;
    for (int64_t at = offset, step = 0; end <= stream->size && at < end; at += step) {
        step = MIN(end - at, unit - at % unit);
        if (!source_read_exact(file->bytes, locate(file, &stream->chain, at),
                               (uint8_t *)out + (at - offset), (size_t)step)) {
            file->is_damaged = true;
            return false;
        }
    }
    return end <= stream->size;
}
