#include "report/attest/attestation_check.h"

#include "base/os/fd.h"
#include "base/os/standard_input.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "quarantine/intake/intake.h"
#include "report/attest/envelope.h"
#include "report/json.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

const char *const fault_kind_names[] = {"signature", "statement", "verdict", "file", NULL};

static const struct field fault_fields[] = {
    ENUM_FIELD(struct fault, kind, fault_kind_names),
    FIELD(struct fault, path),
    FIELD(struct fault, message),
};
static const struct codec fault_codec = CODEC(struct fault, fault_fields);

static void add_fault(struct pool *pool, struct attestation_check *check, enum fault_kind kind,
                      const char *path, const char *message)
{
    LIST_ADD(pool, &check->faults, (struct fault){kind, path, pool_text(pool, message)});
}

static bool read_claim(struct pool *pool, const struct key *key, const char *path,
                       struct attestation_check *check, struct error *err)
{
    AUTO_ENVELOPE_READER reader = {0};
    struct error why;
    bool is_piped = names_standard_input(path);
    if (is_piped && !standard_input_claim(path, err)) {
        return false;
    }
    AUTO_CLOSE int fd = is_piped ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    char part[FD_CHUNK_SIZE];
    ssize_t got = fd < 0 ? -1 : fd_read(fd, part, sizeof(part));
    while (got > 0 && envelope_add(&reader, part, (size_t)got, &why)) {
        got = fd_read(fd, part, sizeof(part));
    }
    if (got < 0) {
        error_record_errno(err, "cannot read the attestation %s", path);
        return error_blame(err, ERROR_INPUT);
    }
    if (got > 0 || !envelope_open(key, &reader, &why)) {
        add_fault(pool, check, FAULT_SIGNATURE, NULL, why.message);
    } else if (!statement_read(pool, &reader.payload, &check->claim, &why)) {
        add_fault(pool, check, FAULT_STATEMENT, NULL, why.message);
    } else {
        check->has_claim = true;
    }
    return true;
}

/* How `found` falls short of `subject`, or NULL. */
static const char *difference(const struct artifact *found, const struct artifact *subject)
{
    if (!subject) {
        return "this is not among the attested files";
    }
    if (found->kind != subject->kind) {
        return "this is not the kind of file that was attested";
    }
    if (found->kind == ARTIFACT_FILE && !digest_equal(&found->sha256, &subject->sha256)) {
        return "its content is not what was attested";
    }
    return text_equal(found->target, subject->target) ? NULL : "this link points elsewhere";
}

static const char *difference_in_tree(const struct artifact *found,
                                      const struct artifacts *subjects)
{
    const struct artifact *subject = artifacts_find(subjects, found->path);
    const char *message = difference(found, subject);
    if (message || found->executable == subject->executable) {
        return message;
    }
    return found->executable ? "this has become executable" : "this is no longer executable";
}

/* A file on its own has left its folder behind, and a download its mode. */
static const char *difference_alone(const struct artifact *found, const struct artifacts *subjects)
{
    const char *message = difference(found, NULL);
    for (size_t i = 0; i < subjects->count && message; i++) {
        if (text_equal(path_base(subjects->items[i].path), found->path)) {
            message = difference(found, &subjects->items[i]);
        }
    }
    return message;
}

/* Where two folders were submitted together, one's empty folder may hold the other's files. */
static bool is_present(const struct artifacts *found, const struct artifact *subject)
{
    bool is_found = artifacts_find(found, subject->path) != NULL;
    for (size_t i = 0; subject->kind == ARTIFACT_FOLDER && !is_found && i < found->count; i++) {
        is_found = path_is_within(found->items[i].path, subject->path);
    }
    return is_found;
}

static bool names_a_folder(const struct texts *paths)
{
    LIST_EACH(path, paths) {
        struct stat status;
        if (lstat(*path, &status) == 0 && S_ISDIR(status.st_mode)) {
            return true;
        }
    }
    return false;
}

static void compare(struct pool *pool, const struct intake *found, bool is_tree,
                    struct attestation_check *check)
{
    const struct artifacts *subjects = &check->claim.subjects;
    LIST_EACH(finding, &found->notes.findings) {
        add_fault(pool, check, FAULT_FILE, finding_location(pool, finding), finding->message);
    }
    LIST_EACH(artifact, &found->artifacts) {
        const char *message =
            is_tree ? difference_in_tree(artifact, subjects) : difference_alone(artifact, subjects);
        if (message) {
            add_fault(pool, check, FAULT_FILE, artifact->path, message);
        } else {
            check->matched++;
        }
    }
    LIST_EACH(subject, subjects) {
        if (is_tree && !is_present(&found->artifacts, subject)) {
            add_fault(pool, check, FAULT_FILE, subject->path, "this is missing");
        }
    }
}

bool attestation_check(struct pool *pool, const struct key *key, const char *attestation_path,
                       const struct texts *paths, struct attestation_check *out, struct error *err)
{
    struct intake found = {.pool = pool};
    *out = (struct attestation_check){0};
    if (!read_claim(pool, key, attestation_path, out, err)) {
        return false;
    }
    if (!out->has_claim) {
        return true;
    }
    if (!state_is_releasable(out->claim.state)) {
        add_fault(pool, out, FAULT_VERDICT, NULL,
                  pool_format(pool, "the run was attested as %s, which may not be released",
                              state_names[out->claim.state]));
    }
    if (!intake_submitted(&found, paths, err)) {
        return false;
    }
    compare(pool, &found, names_a_folder(paths), out);
    return true;
}

static json_t *encode_claim(const struct statement_claim *claim)
{
    return json_pack("{s:s, s:s, s:s, s:o, s:I}", "predicate", predicate_names[claim->predicate],
                     "attempt_id", claim->attempt_id, "state", state_names[claim->state],
                     "not_covered", json_from_texts(&claim->not_covered), "subjects",
                     (json_int_t)claim->subjects.count);
}

json_t *attestation_check_report(const struct attestation_check *check)
{
    json_t *faults = json_array();
    LIST_EACH(fault, &check->faults) {
        json_array_append_new(faults, codec_encode(&fault_codec, fault));
    }
    enum verdict verdict = check->faults.count == 0 ? VERDICT_PASS : VERDICT_FAIL;
    return must_have(json_pack("{s:i, s:s, s:o, s:o, s:I}", "format", REPORT_FORMAT, "verdict",
                               verdict_names[verdict], "faults", faults, "attested",
                               check->has_claim ? encode_claim(&check->claim) : json_null(),
                               "matched", (json_int_t)check->matched));
}
