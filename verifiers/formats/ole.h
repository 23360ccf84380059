/* The streams of an OLE2 compound file: a legacy document, or a VBA project. See [MS-CFB]. */
#pragma once

#include "verifiers/content/sample.h"

/* The sectors of something, as far as they have been followed. */
struct ole_chain {
    int64_t first;
    bool is_mini; /* its sectors are the small ones, which lie in the mini stream */
    LIST_OF(int64_t);
};

struct ole_file {
    struct pool *pool;
    struct source bytes;
    int64_t sector_size;
    struct {
        LIST_OF(int64_t);
    } fat_sectors;
    struct ole_chain directory;
    struct ole_chain mini_fat;
    struct ole_chain mini_stream;
    int64_t next_entry_at;
    int64_t bytes_left; /* that chains may still cover: only those that loop or overlap run out */
    bool is_damaged;    /* something that was asked for could not be read */
};

struct ole_stream {
    struct ole_file *file;
    char name[33]; /* with a question mark for what is not Latin-1 */
    int64_t size;
    struct ole_chain chain;
};

bool ole_is_compound_file(const struct sample *sample);
struct ole_file ole_open(struct pool *pool, struct source bytes);
/* Every stream in turn, whichever storage holds it. */
bool ole_next_stream(struct ole_file *file, struct ole_stream *out);
/* False if the stream ends before these bytes do, or the file is damaged. */
bool ole_read(struct ole_stream *stream, int64_t offset, void *out, size_t size);
