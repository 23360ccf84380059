#include "quarantine/intake/admission.h"

#include "base/os/clock.h"
#include "base/text/text.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_DEPTH = 256,
    MAX_PATH_LENGTH = 3072,
    MOST_NOTES = 1000
};

void intake_note(struct intake *intake, enum rule_id rule, const char *path, const char *message)
{
    /* The last one names no place, so no waiver for the others can cover what goes unlisted. */
    size_t count = intake->notes.findings.count;
    if (count <= MOST_NOTES) {
        findings_add(intake->pool, &intake->notes.findings,
                     count < MOST_NOTES ? rule : RULE_CONTRACT_TOO_MANY,
                     count < MOST_NOTES ? pool_text(intake->pool, path) : NULL,
                     count < MOST_NOTES
                         ? message
                         : "over 1,000 files are faulty, and the rest are not listed");
    }
}

bool path_is_beyond_limits(const char *path)
{
    int depth = 1;
    for (const char *at = path; *at; at++) {
        depth += *at == '/';
    }
    return depth > MAX_DEPTH || strlen(path) > MAX_PATH_LENGTH;
}

bool intake_admits(struct intake *intake, const char *path, bool is_folder)
{
    if (path_is_beyond_limits(path)) {
        intake_note(intake, RULE_CONTRACT_TOO_MANY, path,
                    "its path has over 256 parts or over 3,072 bytes, so it was not taken in");
        return false;
    }
    intake->seen += !is_folder;
    if (intake->max_files > 0 &&
        MAX(intake->seen, (int64_t)intake->artifacts.count) > intake->max_files) {
        intake_note(intake, RULE_CONTRACT_TOO_MANY, path,
                    pool_format(intake->pool,
                                "there are more than %" PRId64
                                " files; from this one on, none was taken in",
                                intake->max_files));
        intake->has_given_up = true;
    }
    return !intake->has_given_up;
}

bool intake_has_room_for(struct intake *intake, const char *path, int64_t size)
{
    if (intake->max_bytes == 0 || size <= intake->max_bytes - intake->bytes) {
        return true;
    }
    intake_note(intake, RULE_CONTRACT_TOO_LARGE, path,
                pool_format(intake->pool, "its %s bring the total over %s, so it was not taken in",
                            size_format(size).text, size_format(intake->max_bytes).text));
    return false;
}

void intake_recount(struct intake *intake, const struct artifact *file, int64_t stated_size)
{
    intake->bytes += file->size - stated_size;
    if (file->size > stated_size && intake->max_bytes > 0 && intake->bytes > intake->max_bytes) {
        intake_note(intake, RULE_CONTRACT_TOO_LARGE, file->path,
                    pool_format(intake->pool,
                                "it is larger than it stated, and its %s bring the total over %s",
                                size_format(file->size).text, size_format(intake->max_bytes).text));
    }
}

bool ignore_names_entry(const struct globs *ignore, const char *path, bool is_folder)
{
    AUTO_POOL pool = {0};
    return globs_match(ignore, path) ||
           (is_folder && globs_match(ignore, pool_format(&pool, "%s/", path)));
}

bool intake_ignores(const struct globs *ignore, const struct artifact *artifact)
{
    AUTO_POOL pool = {0};
    const char *path = artifact->path;
    bool found = ignore_names_entry(ignore, path, artifact->kind == ARTIFACT_FOLDER);
    for (const char *slash = strchr(path, '/'); slash && !found; slash = strchr(slash + 1, '/')) {
        found = ignore_names_entry(ignore, pool_bytes(&pool, path, (size_t)(slash - path)), true);
    }
    return found;
}

/* Another artifact that has this one's name, or the name of one of its folders. */
static const struct artifact *find_clash(const struct artifacts *artifacts,
                                         const struct artifact *artifact)
{
    AUTO_POOL pool = {0};
    if (artifact > artifacts->items && text_equal(artifact[-1].path, artifact->path)) {
        return artifact;
    }
    char *folder = pool_text(&pool, artifact->path);
    for (char *slash = NULL; (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        const struct artifact *other = artifacts_find(artifacts, folder);
        if (other && other->kind != ARTIFACT_FOLDER) {
            return other;
        }
    }
    return NULL;
}

bool intake_finish(struct intake *intake, struct error *err)
{
    intake->notes.taken_at = clock_now_ms();
    artifacts_sort(&intake->artifacts);
    LIST_EACH(artifact, &intake->artifacts) {
        const struct artifact *clash = find_clash(&intake->artifacts, artifact);
        if (clash) {
            return error_set(err, ERROR_INPUT, "two of the paths would both be named %s",
                             clash->path);
        }
    }
    return true;
}
