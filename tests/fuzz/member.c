/* Reading a file and the first members in it. Whatever comes out must be inert on a terminal. */
#include "base/os/fd.h"
#include "base/text/text.h"
#include "tests/fuzz/archive.h"
#include "verifiers/reader/descent.h"
#include "verifiers/reader/render.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>

enum {
    LIMIT = 2048, /* so that every piece fits in the socket, which nobody reads meanwhile */
    MOST_READS = 6,
    NAME_COLUMN = 23, /* in a list of members */
};

static bool is_inert(const char *text)
{
    uint32_t character = 0;
    for (size_t size = strlen(text), length = 0; size > 0; text += length, size -= length) {
        length = utf8_decode(text, size, &character);
        bool is_layout = *text == '\n' || *text == '\t' || text_starts_with(text, "\r\n");
        if (length == 0 || code_point_is_bidi_control(character) ||
            (code_point_is_control(character) && !is_layout)) {
            return false;
        }
    }
    return true;
}

static void show(struct descent *descent, struct source content, struct buffer *out)
{
    static const struct read_request request = {.limit = LIMIT};
    int fds[2];
    struct error err;
    struct read_piece piece;
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, fds) != 0) {
        abort();
    }
    AUTO_CLOSE int sender = fds[0];
    AUTO_CLOSE int receiver = fds[1];
    if (!render(&(struct channel){sender}, descent->spool, content, &request, &descent->preview,
                &err)) {
        abort();
    }
    render_picture(&(struct channel){sender}, descent->spool, content, &request,
                   &(struct preview){0}, &err);
    fd_close(&sender);
    while (channel_receive(&(struct channel){receiver, 0, MIB}, descent->pool, &read_piece_codec,
                           &piece, NULL, &err)) {
        buffer_add_text(out, piece.text);
    }
}

static void add_members(struct pool *pool, const char *path, char *list, struct texts *paths)
{
    for (const char *line = NULL; (line = strsep(&list, "\n"));) {
        if (strlen(line) > NAME_COLUMN) {
            LIST_ADD(pool, paths,
                     pool_format(pool, "%s%s%s", path ? path : "", path ? "!/" : "",
                                 line + NAME_COLUMN));
        }
    }
}

static void read_path(struct test_sample *made, const char *path, struct texts *paths)
{
    static const struct archive_limits limits = {24, 1000, MIB, 200, MIB};
    AUTO_CLOSE int spool_fd = memfd_create("spool", MFD_CLOEXEC);
    AUTO_BUFFER text = {0};
    struct source content = made->sample.bytes;
    struct descent descent = {.pool = &made->pool,
                              .spool = &(struct spool){.fd = spool_fd},
                              .budget = {.limits = &limits, .file_size = content.size}};
    struct error err;
    if (!descend(&descent, content, "a", path, &content, &err)) {
        return;
    }
    show(&descent, content, &text);
    if (!is_inert(buffer_text(&text))) {
        abort();
    }
    if (descent.preview.kind == PREVIEW_ARCHIVE) {
        add_members(&made->pool, path, text.bytes, paths);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUFFER bytes = {0};
    buffer_add(&bytes, data, size);
    seal_tar_headers(&bytes);
    AUTO_SAMPLE made;
    test_sample_make(&made, "", bytes.bytes, bytes.size);
    if (is_read_by_library(made.sample.bytes)) {
        return -1;
    }
    struct texts paths = {0};
    LIST_ADD(&made.pool, &paths, NULL);
    for (size_t i = 0; i < MIN(paths.count, MOST_READS); i++) {
        read_path(&made, paths.items[i], &paths);
    }
    return 0;
}
