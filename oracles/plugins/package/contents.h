/* The files in an archive: each one's name, size and digest, and the text of its manifests. */
#pragma once

#include "support/memory.h"

#include <archive.h>
#include <openssl/evp.h>
#include <stdbool.h>

struct member {
    char *name; /* without any leading "./" */
    bool is_link;
    uint64_t size;
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned digest_size;
    struct buffer manifest; /* its bytes are NULL unless this is one, and of a sane size */
    bool is_listed;         /* for the caller */
};

/* In strcmp order, without folders. */
struct contents {
    struct member *members;
    size_t count;
    size_t capacity;
    bool is_zip;
    bool has_twins; /* one name with two contents */
    char problem[256];
};

struct member_hex {
    char text[2 * EVP_MAX_MD_SIZE + 1];
};

/* Reads a zip or a tar from its start. `digest` may be NULL. On failure `problem` says why. */
bool contents_read(int fd, const EVP_MD *digest, struct contents *out);
/* The same for a tar that is the current member of `outer`. */
bool contents_read_nested(struct archive *outer, const EVP_MD *digest, struct contents *out);
void contents_free(struct contents *contents);

struct member *contents_find(const struct contents *contents, const char *name);
/* Whether a name has this start and this end. */
bool contents_has_like(const struct contents *contents, const char *start, const char *end);
/* The folder that holds everything, with its slash, for the caller to free; or NULL. */
char *contents_root(const struct contents *contents);

struct member_hex member_hex(const struct member *member);

struct archive *new_tar_reader(void);
void archive_release(struct archive **archive);
