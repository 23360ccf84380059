#include "verifiers/formats/tar/header.h"

#include "base/text/text.h"

#include <ctype.h>
#include <string.h>

_Static_assert(sizeof(struct tar_header) == TAR_BLOCK_SIZE, "a header is one block");

enum {
    USTAR_PREFIX_SIZE = 155
};

static int64_t base_256(const uint8_t *field, size_t size)
{
    int64_t value = field[0] & 0x7f;
    for (size_t i = 1; i < size; i++) {
        if (field[0] & 0x40 || value >> 52) {
            return -1;
        }
        value = value << 8 | field[i];
    }
    return value;
}

int64_t tar_number(const char *field, size_t size)
{
    if (field[0] & 0x80) {
        return base_256((const uint8_t *)field, size);
    }
    size_t at = 0;
    int64_t value = 0;
    while (at < size && field[at] == ' ') {
        at++;
    }
    for (; at < size && field[at] >= '0' && field[at] <= '7'; at++) {
        value = value * 8 + (field[at] - '0');
    }
    return at == size || field[at] == ' ' || field[at] == '\0' ? value : -1;
}

/* Some old tars summed signed bytes. */
bool tar_header_is_valid(const struct tar_header *header)
{
    int64_t stated = tar_number(header->checksum, sizeof(header->checksum));
    if (stated <= 0 || tar_number(header->size, sizeof(header->size)) < 0) {
        return false;
    }
    struct tar_header blanked = *header;
    memset(blanked.checksum, ' ', sizeof(blanked.checksum));
    int64_t unsigned_sum = 0;
    int64_t signed_sum = 0;
    for (size_t i = 0; i < sizeof(blanked); i++) {
        unsigned_sum += ((const uint8_t *)&blanked)[i];
        signed_sum += ((const int8_t *)&blanked)[i];
    }
    /* Without the magic, a page of digits could pass by chance. A real header has NULs in it. */
    return (stated == unsigned_sum || stated == signed_sum) && memchr(header, 0, sizeof(*header));
}

bool tar_has_header_at(struct source source, int64_t offset)
{
    struct tar_header header;
    return source_read_exact(source, offset, &header, sizeof(header)) &&
           tar_header_is_valid(&header);
}

const char *tar_header_prefixed_name(struct pool *pool, const struct tar_header *header)
{
    return pool_format(pool, "%.*s%s%.*s", USTAR_PREFIX_SIZE, header->prefix,
                       header->prefix[0] ? "/" : "", (int)sizeof(header->name), header->name);
}

const char *tar_header_name(struct pool *pool, const struct tar_header *header)
{
    return memcmp(header->magic, "ustar", 6) == 0
               ? tar_header_prefixed_name(pool, header)
               : pool_bytes(pool, header->name, sizeof(header->name));
}

static const char **slot_for(struct pax *pax, const char *key, size_t length)
{
    const struct {
        const char *key;
        const char **slot;
    } slots[] = {
        {"path", &pax->path},
        {"linkpath", &pax->target},
        {"size", &pax->size},
        {"GNU.sparse.name", &pax->sparse_name},
        {"GNU.sparse.size", &pax->sparse_size},
        {"GNU.sparse.realsize", &pax->sparse_size},
    };
    for (size_t i = 0; i < COUNT_OF(slots); i++) {
        if (strlen(slots[i].key) == length && memcmp(slots[i].key, key, length) == 0) {
            return slots[i].slot;
        }
    }
    return NULL;
}

/* Each record is "LENGTH key=value\n", where LENGTH counts all of it. */
bool pax_parse(struct pool *pool, const char *records, size_t size, struct pax *pax)
{
    while (size > 0 && records[0] != '\0') {
        size_t length = 0;
        size_t digits = 0;
        for (; digits < size && digits < 10 && isdigit((unsigned char)records[digits]); digits++) {
            length = length * 10 + (size_t)(records[digits] - '0');
        }
        if (length > size || length < digits + 3 || records[digits] != ' ' ||
            records[length - 1] != '\n') {
            return false;
        }
        const char *key = records + digits + 1;
        const char *end = records + length - 1;
        const char *equals = memchr(key, '=', (size_t)(end - key));
        if (!equals) {
            return false;
        }
        const char **slot = slot_for(pax, key, (size_t)(equals - key));
        if (slot) {
            const char *value = pool_bytes(pool, equals + 1, (size_t)(end - equals - 1));
            pax->contradicts_itself |=
                (*slot && !text_equal(*slot, value)) || equals + 1 + strlen(value) != end;
            *slot = value;
        }
        records += length;
        size -= length;
    }
    return true;
}
