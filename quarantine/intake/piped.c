/* Taking in standard input, as one file. */
#include "quarantine/intake/admission.h"

#include "base/os/clock.h"
#include "base/os/standard_input.h"
#include "base/text/path.h"
#include "base/text/text.h"

#include <string.h>
#include <unistd.h>

const char *intake_piped_name(struct pool *pool, const char *word)
{
    if (names_standard_input(word)) {
        return "stdin";
    }
    /* A path that leads somewhere is the way to write a file with such a name. */
    const char *name =
        text_ends_with(word, "=-") ? pool_bytes(pool, word, strlen(word) - strlen("=-")) : NULL;
    return name && path_is_plain(name) ? name : NULL;
}

bool intake_piped(struct intake *intake, const char *name, const char *word, struct error *err)
{
    struct artifact file = {name, ARTIFACT_FILE, .modified_at = clock_now_ms()};
    if (!standard_input_claim(word, err)) {
        return false;
    }
    if (!intake_copy(intake, STDIN_FILENO, name, &file, err)) {
        return error_wrap(err, "standard input");
    }
    /* That is what a command before us in a pipe leaves when it fails, and it would pass. */
    return file.size > 0 ? intake_listed(intake, &(struct artifacts){&file, 1}, err)
                         : error_set(err, ERROR_INPUT, "standard input is empty");
}
