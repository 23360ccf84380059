/* Taking in standard input, as one file. */
#include "quarantine/intake/admission.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/os/progress.h"
#include "base/os/standard_input.h"
#include "base/text/path.h"
#include "base/text/text.h"

#include <string.h>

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

/* A stream states no size and may have no end, so it is read only until it exceeds `room`. */
static bool copy_stream(const struct blobs *blobs, int64_t room, struct artifact *file,
                        struct error *err)
{
    CLEANUP(staging_abandon) struct staging staging = {0};
    struct hasher hasher = {0};
    char chunk[FD_CHUNK_SIZE];
    if (blobs && !staging_begin(&staging, blobs, err)) {
        return false;
    }
    for (size_t got = 1; got > 0 && file->size <= room; file->size += (int64_t)got) {
        if (!standard_input_read(chunk, sizeof(chunk), &got, err) ||
            (blobs && !staging_add(&staging, chunk, got, err))) {
            return false;
        }
        hasher_add(&hasher, chunk, blobs ? 0 : got);
    }
    file->sha256 = hasher_finish(&hasher);
    return !blobs || staging_finish(&staging, &file->sha256, err);
}

bool intake_piped(struct intake *intake, const char *name, const char *word, struct error *err)
{
    struct artifact file = {name, ARTIFACT_FILE, .modified_at = clock_now_ms()};
    int64_t room = intake->max_bytes > 0 ? intake->max_bytes - intake->bytes : INT64_MAX;
    progress_at("reading", name);
    if (!standard_input_claim(word, err) || !copy_stream(intake->blobs, room, &file, err)) {
        return false;
    }
    if (file.size > room) {
        intake_note(intake, RULE_CONTRACT_TOO_LARGE, name,
                    pool_format(intake->pool, "it brings the total over %s, so it was not taken in",
                                size_format(intake->max_bytes).text));
        return true;
    }
    /* That is what a command before us in a pipe leaves when it fails, and it would pass. */
    return file.size > 0 ? intake_listed(intake, &(struct artifacts){&file, 1}, err)
                         : error_set(err, ERROR_INPUT, "standard input is empty");
}
