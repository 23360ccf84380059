/* The views that our own code parses. Whatever comes out must be inert on a terminal. */
#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/text/text.h"
#include "tests/fuzz/archive.h"
#include "verifiers/view/views.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

/* The libraries behind these have fuzzers of their own. */
#define LEFT_OUT "pages picture tables"

static void check_pieces(int fd)
{
    AUTO_POOL pool = {0};
    struct error err;
    struct read_piece piece;
    while (channel_receive(&(struct channel){fd, 0, 4 * MIB}, &pool, &read_piece_codec, &piece,
                           NULL, &err)) {
        AUTO_BUFFER inert = {0};
        text_escape_into(&inert, piece.text, strlen(piece.text), ESCAPE_KEEP_LINES);
        if (!text_equal(buffer_text(&inert), piece.text)) {
            abort();
        }
    }
}

static void view_as(const char *name, struct source content)
{
    static const struct archive_limits limits = {24, 1000, MIB, 200, MIB};
    static const struct read_request request = {.limit = 2048, .form = FORM_DOCUMENT};
    AUTO_POOL pool = {0};
    AUTO_CLOSE int spool_fd = memfd_create("spool", MFD_CLOEXEC);
    struct descent descent = {.pool = &pool,
                              .spool = &(struct spool){.fd = spool_fd},
                              .budget = {.limits = &limits, .file_size = content.size},
                              .content = content,
                              .name = name};
    int fds[2];
    if (!views_choose(&descent, request.form) || text_is_one_of(descent.preview.view, LEFT_OUT) ||
        socketpair(AF_UNIX, SOCK_STREAM, 0, fds) != 0) {
        return;
    }
    AUTO_CLOSE int sender = fds[0];
    AUTO_CLOSE int receiver = fds[1];
    /* Nobody reads meanwhile, so what overfills the socket has to time out. */
    views_render(&(struct channel){sender, clock_monotonic_ms() + 100}, &descent, &request,
                 &(struct error){0});
    fd_close(&sender);
    check_pieces(receiver);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[] = {"a.csv", "a.md", "a.ipynb", "a.xlsx", "a.docx"};
    struct source content = source_in_memory(data, size);
    if (is_read_by_library(content)) {
        return -1;
    }
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        view_as(names[i], content);
    }
    return 0;
}
