#include "source.h"

#include "support/call.h"

#include <string.h>
#include <unistd.h>

enum {
    LARGEST_PIECE = 256 * 1024 * 1024
};

bool source_open(struct source *source, const holdgate_call *call, const holdgate_file *file)
{
    char head[4];
    int fd = call->open_file(call, file);
    ssize_t size = fd < 0 ? -1 : pread(fd, head, sizeof(head), 0);
    text_file_open(&source->file, fd, encoding_of_document(head, (size_t)MAX(size, 0)), "\xff");
    return size >= 0 && !source->file.has_failed;
}

static bool has_more(struct source *source)
{
    if (source->taken == source->file.chunk.size) {
        source->taken = 0;
        source->has_ended = !text_file_next(&source->file);
    }
    return !source->has_ended;
}

static void read_piece(struct source *source, bool is_line)
{
    buffer_truncate(&source->piece, 0);
    source->problem = NULL;
    for (const char *line_end = NULL; !line_end && has_more(source);) {
        const char *start = source->file.chunk.bytes + source->taken;
        size_t size = source->file.chunk.size - source->taken;
        line_end = is_line ? memchr(start, '\n', size) : NULL;
        size = line_end ? (size_t)(line_end - start) : size;
        source->taken += size + (line_end != NULL);
        if (source->problem || source->piece.size + size > LARGEST_PIECE) {
            source->problem = "it is over 256 MiB, the limit for one JSON document";
        } else {
            buffer_add(&source->piece, start, size);
        }
    }
    if (source->file.has_failed) {
        source->problem = "it cannot be read to its end";
    }
}

void source_read_all(struct source *source)
{
    read_piece(source, false);
}

bool source_read_line(struct source *source)
{
    if (source->has_ended) {
        return false;
    }
    read_piece(source, true);
    return true;
}

void source_close(struct source *source)
{
    close_descriptor(&source->file.fd);
    text_file_close(&source->file);
    buffer_free(&source->piece);
}
