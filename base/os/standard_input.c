#include "base/os/standard_input.h"

#include "base/os/fd.h"
#include "base/os/interrupt.h"
#include "base/os/progress.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool names_standard_input(const char *path)
{
    return strcmp(path, "-") == 0;
}

/* A read would sleep through an interrupt, or fail at once if the pipe's maker chose O_NONBLOCK. */
static bool await_input(struct error *err)
{
    struct pollfd wanted[] = {{STDIN_FILENO, POLLIN}, {interrupt_fd(), POLLIN}};
    while (interrupt_check(err)) {
        if (wanted[0].revents) {
            return true;
        }
        if (poll(wanted, COUNT_OF(wanted), PROGRESS_INTERVAL_MS) < 0 && errno != EINTR) {
            return error_errno(err, "cannot wait for standard input");
        }
        progress_add(0);
    }
    return false;
}

bool standard_input_claim(const char *word, struct error *err)
{
    static bool is_claimed;
    struct stat status;
    /* A shell's glob may have picked that name, and the file would then go unchecked. */
    if (lstat(word, &status) == 0) {
        error_record(err, ERROR_INPUT, "%s is both a file here and a name for standard input",
                     word);
        return error_advise(err, "write ./%s for the file", word);
    }
    if (is_claimed) {
        return error_set(err, ERROR_INPUT, "standard input can be read only once");
    }
    if (isatty(STDIN_FILENO)) {
        return error_set(err, ERROR_INPUT, "%s stands for standard input, which is a terminal",
                         word);
    }
    is_claimed = true;
    return await_input(err);
}

bool standard_input_read(void *bytes, size_t size, size_t *out_size, struct error *err)
{
    if (!await_input(err)) {
        return false;
    }
    ssize_t got = fd_read(STDIN_FILENO, bytes, size);
    if (got < 0) {
        error_record_errno(err, "cannot read standard input");
        return error_blame(err, ERROR_INPUT);
    }
    *out_size = (size_t)got;
    progress_add(got);
    return true;
}
