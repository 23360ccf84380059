#include "cli/progress_line.h"

#include "base/os/clock.h"
#include "base/os/environment.h"
#include "base/os/progress.h"
#include "base/text/text.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\r\x1b[K"
#define TERMINAL_QUIET_MS 700 /* quick work shows nothing */
#define LOG_QUIET_MS (30 * SECOND_MS)
enum {
    USUAL_COLUMNS = 80
};

static struct {
    bool is_terminal;
    bool is_drawn;
    int64_t began_ms;
    int64_t due_ms;
} line;

/* Its end says most. No character is more columns wide than it has bytes. */
static const char *shorten(struct pool *pool, const char *name, size_t columns)
{
    if (strlen(name) <= columns) {
        return name;
    }
    const char *end = name + strlen(name) - (columns - MIN(columns, strlen("...")));
    while ((*end & 0xc0) == 0x80) {
        end++;
    }
    return columns > strlen("...") ? pool_format(pool, "...%s", end) : "";
}

static void draw(struct pool *pool, const char *head, const char *name)
{
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    size_t columns = (window.ws_col > 0 ? window.ws_col : USUAL_COLUMNS) - 1U;
    fprintf(stderr, ERASE_LINE "%.*s%s", (int)columns, head,
            shorten(pool, name, columns - MIN(columns, strlen(head))));
    line.is_drawn = true;
}

static void on_progress(const struct progress *progress)
{
    if (!progress->activity) {
        fputs(line.is_drawn ? ERASE_LINE : "", stderr);
        line.is_drawn = false;
        return;
    }
    if (clock_ms_until(line.due_ms) > 0) {
        return;
    }
    AUTO_POOL pool = {0};
    int64_t elapsed_ms = MAX((clock_monotonic_ms() - line.began_ms) / SECOND_MS, 1) * SECOND_MS;
    const char *head =
        pool_format(&pool, "%s  %s  %s%s", duration_format(elapsed_ms).text, progress->activity,
                    progress->bytes > 0 ? size_format(progress->bytes).text : "",
                    progress->bytes > 0 ? "  " : "");
    if (line.is_terminal) {
        draw(&pool, head, text_escape(&pool, progress->name));
    } else {
        fprintf(stderr, "holdgate: %s%s\n", head, text_escape(&pool, progress->name));
        line.due_ms = clock_monotonic_ms() + LOG_QUIET_MS;
    }
}

void progress_line_enable(void)
{
    line.is_terminal = isatty(STDERR_FILENO) && !text_equal(environment_get("TERM"), "dumb");
    line.began_ms = clock_monotonic_ms();
    line.due_ms = line.began_ms + (line.is_terminal ? TERMINAL_QUIET_MS : LOG_QUIET_MS);
    progress_listen(on_progress);
}
