/* Taking in files that a client of the service has listed. */
#include "quarantine/intake/admission.h"

#include "base/text/path.h"

#include <limits.h>
#include <string.h>

/* What could not have been in a folder must not be accepted now, and fail at its release. */
static bool fits_a_file_system(const struct artifact *artifact)
{
    const char *path = artifact->path;
    bool fits = path && path_is_plain(path);
    for (size_t length = 0; fits && *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        fits = length <= NAME_MAX;
    }
    const char *target = artifact->target;
    return fits &&
           (artifact->kind != ARTIFACT_LINK || (target && *target && strlen(target) < PATH_MAX));
}

static void take_listed(struct intake *intake, const struct artifact *listed)
{
    struct artifact artifact = {listed->path, listed->kind,
                                .modified_at = MAX(0, listed->modified_at)};
    if (listed->kind == ARTIFACT_FILE) {
        artifact.sha256 = listed->sha256;
        artifact.size = listed->size;
        artifact.executable = listed->executable;
    } else if (listed->kind == ARTIFACT_LINK) {
        artifact.target = listed->target;
    }
    bool is_file = artifact.kind != ARTIFACT_FOLDER;
    if (intake->ignore && intake_ignores(intake->ignore, &artifact)) {
        intake->notes.ignored += is_file;
    } else if (intake_admits(intake, artifact.path, !is_file) &&
               intake_has_room_for(intake, artifact.path, artifact.size)) {
        intake->bytes += artifact.size;
        LIST_ADD(intake->pool, &intake->artifacts, artifact);
    }
}

bool intake_listed(struct intake *intake, const struct artifacts *listed, struct error *err)
{
    for (size_t i = 0; i < listed->count && !intake->has_given_up; i++) {
        const struct artifact *artifact = &listed->items[i];
        if (!fits_a_file_system(artifact)) {
            error_record(err, ERROR_INPUT, "\"%.300s\" cannot be the name of a file",
                         artifact->path ? artifact->path : "");
            return error_advise(
                err,
                "give a relative path with no empty, . or .. part, and give each link a target");
        }
        take_listed(intake, artifact);
    }
    return true;
}

bool intake_noted(struct intake *intake, const struct findings *noted, struct error *err)
{
    LIST_EACH(finding, noted) {
        const struct rule *rule = rule_find(finding->rule);
        struct artifact place = {finding->path.count > 0 ? finding->path.items[0] : NULL};
        if (rule != &rules[RULE_ENTRY_SPECIAL] && rule != &rules[RULE_ENTRY_SETUID] &&
            rule != &rules[RULE_CONTRACT_TOO_MANY]) {
            return error_set(
                err, ERROR_INPUT,
                "a client can report only entry.special, entry.setuid and contract.too_many");
        }
        if (place.path && intake->ignore && intake_ignores(intake->ignore, &place)) {
            intake->notes.ignored += rule == &rules[RULE_ENTRY_SPECIAL];
        } else {
            intake_note(intake, (enum rule_id)(rule - rules), place.path, finding->message);
        }
    }
    return true;
}
