#include "verifiers/active/office/ole.h"

#include "base/text/text.h"

#include <string.h>

#define MAGIC "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
#define LAST_REGULAR_SECTOR UINT32_C(0xfffffffa)

enum {
    HEADER_SIZE = 512,
    SECTOR_SHIFT_AT = 30,
    FIRST_DIRECTORY_SECTOR_AT = 48,
    FIRST_DIFAT_SECTOR_AT = 68,
    HEADER_DIFAT_AT = 76,
    HEADER_DIFAT_COUNT = 109,
    SECTOR_NUMBER_SIZE = 4,

    ENTRY_SIZE = 128,
    ENTRY_NAME_LENGTH = 32,
    ENTRY_TYPE_AT = 66,
    ENTRY_TYPE_STREAM = 2,
};

struct compound_file {
    struct source bytes;
    int64_t sector_size;
    struct {
        LIST_OF(int64_t);
    } fat_sectors;
};

/* The sector number at `offset`, or -1 if the file ends before it. */
static int64_t number_at(const struct compound_file *file, int64_t offset)
{
    uint8_t bytes[SECTOR_NUMBER_SIZE];
    bool is_there = source_read_exact(file->bytes, offset, bytes, sizeof(bytes));
    return is_there ? (int64_t)little_endian(bytes, sizeof(bytes)) : -1;
}

static bool is_regular(int64_t sector)
{
    return sector >= 0 && sector <= LAST_REGULAR_SECTOR;
}

static int64_t sector_offset(const struct compound_file *file, int64_t sector)
{
    return (sector + 1) * file->sector_size;
}

/* Lists as many sectors of the allocation table as a file of this size has use for. */
static void list_fat_sectors(struct pool *pool, struct compound_file *file)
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
        LIST_ADD(pool, &file->fat_sectors, number_at(file, offset));
        offset += SECTOR_NUMBER_SIZE;
    }
}

static int64_t next_sector(const struct compound_file *file, int64_t sector)
{
    int64_t per_sector = file->sector_size / SECTOR_NUMBER_SIZE;
    size_t index = (size_t)(sector / per_sector);
    if (index >= file->fat_sectors.count || !is_regular(file->fat_sectors.items[index])) {
        return -1;
    }
    return number_at(file, sector_offset(file, file->fat_sectors.items[index]) +
                               sector % per_sector * SECTOR_NUMBER_SIZE);
}

static void note_entry(const uint8_t *entry, struct ole_contents *contents)
{
    char name[ENTRY_NAME_LENGTH + 1] = {0};
    for (size_t i = 0; i < ENTRY_NAME_LENGTH; i++) {
        name[i] = (char)(entry[2 * i + 1] == 0 ? entry[2 * i] : '?');
    }
    if (entry[ENTRY_TYPE_AT] == ENTRY_TYPE_STREAM) {
        contents->has_macros |= text_is_one_of(name, "_VBA_PROJECT");
        contents->has_encrypted_package |= text_is_one_of(name, "EncryptedPackage");
    }
}

bool ole_is_compound_file(const struct sample *sample)
{
    return sample->head_size >= HEADER_SIZE && memcmp(sample->head, MAGIC, strlen(MAGIC)) == 0;
}

struct ole_contents ole_read_directory(const struct sample *sample)
{
    uint64_t shift = little_endian(sample->head + SECTOR_SHIFT_AT, 2);
    if (shift != 9 && shift != 12) {
        return (struct ole_contents){.is_damaged = true};
    }
    AUTO_POOL pool = {0};
    struct compound_file file = {sample->bytes, INT64_C(1) << shift};
    list_fat_sectors(&pool, &file);

    struct ole_contents contents = {0};
    int64_t sector = number_at(&file, FIRST_DIRECTORY_SECTOR_AT);
    /* A chain with more links than the file has sectors is a loop. */
    for (int64_t left = file.bytes.size / file.sector_size; left > 0 && is_regular(sector);
         left--) {
        for (int64_t at = 0; at < file.sector_size; at += ENTRY_SIZE) {
            uint8_t entry[ENTRY_SIZE] = {0};
            size_t got =
                source_read(file.bytes, sector_offset(&file, sector) + at, entry, ENTRY_SIZE);
            contents.is_damaged |= at == 0 && got == 0;
            note_entry(entry, &contents);
        }
        sector = next_sector(&file, sector);
    }
    contents.is_damaged |= sector <= LAST_REGULAR_SECTOR;
    return contents;
}
