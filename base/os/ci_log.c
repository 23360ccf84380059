#include "base/os/ci_log.h"

#include "base/os/fd.h"
#include "base/text/text.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* What the line so far could lead to. */
struct line {
    enum {
        LINE_BLANK,
        LINE_COLON,
        LINE_TEXT
    } start;
    int hashes;                         /* the row of them before the word */
    char word[sizeof("section_start")]; /* its end */
    size_t word_size;
};

static struct stream {
    struct line *line; /* NULL unless it is guarded */
    struct line own;
} streams[STDERR_FILENO + 1];

void ci_log_guard(int fd, bool is_guarded)
{
    struct stat out;
    struct stat error;
    bool are_one = fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &error) == 0 &&
                   out.st_dev == error.st_dev && out.st_ino == error.st_ino;
    streams[fd].line = is_guarded ? &streams[are_one ? STDERR_FILENO : fd].own : NULL;
}

static bool completes_mark(const struct line *line, unsigned char next)
{
    return (next == '[' && line->hashes >= 2) ||
           (next == ':' &&
            (line->start == LINE_COLON || text_ends_with(line->word, "section_start") ||
             text_ends_with(line->word, "section_end")));
}

static void extend_word(struct line *line, char next)
{
    if (line->word_size == sizeof(line->word) - 1) {
        memmove(line->word, line->word + 1, --line->word_size);
    }
    line->word[line->word_size++] = next;
    line->word[line->word_size] = '\0';
}

/* GitHub trims Unicode's spaces too, so nothing outside ASCII counts as the start of the text. */
static void advance(struct line *line, unsigned char next)
{
    if (next == '\n' || next == '\r') {
        line->start = LINE_BLANK;
    } else if (next > ' ' && next < 0x7f) {
        line->start = next == ':' && line->start == LINE_BLANK ? LINE_COLON : LINE_TEXT;
    }
    if (isalpha(next) || next == '_') {
        extend_word(line, (char)next);
        return;
    }
    line->hashes = next != '#' ? 0 : line->word_size > 0 ? 1 : MIN(line->hashes + 1, 2);
    line->word_size = 0;
    line->word[0] = '\0';
}

bool ci_log_write(int fd, const void *bytes, size_t size, enum spelling spelling)
{
    struct line *line = fd >= 0 && fd <= STDERR_FILENO ? streams[fd].line : NULL;
    if (!line) {
        return fd_write_all(fd, bytes, size);
    }
    AUTO_BUFFER safe = {0};
    for (const unsigned char *at = bytes; size > 0; at++, size--) {
        if (completes_mark(line, *at)) {
            buffer_format(&safe,
                          spelling == SPELL_AS_TEXT   ? "\\x%02x"
                          : spelling == SPELL_AS_JSON ? "\\u%04x"
                                                      : "&#%d;",
                          *at);
        } else {
            buffer_add_char(&safe, (char)*at);
        }
        advance(line, *at);
    }
    return fd_write_all(fd, safe.bytes, safe.size);
}
