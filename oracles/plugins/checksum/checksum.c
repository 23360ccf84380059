/* The checksum oracle: a file has the SHA-256 that the policy, or a list of sums, says it has. */
#include "sums.h"

#include "support/config.h"
#include "support/lookalike.h"
#include "support/memory.h"

#include <stdlib.h>
#include <strings.h>

static const char default_list[] = "SHA256SUMS";

static const holdgate_option options[] = {
    {"sha256", 0, "a digest, a list of accepted digests, or a map from names to digests"},
    {"sums", HOLDGATE_OPTION_FILE, "a list of sums that lies beside the policy"},
    {"sums_input", 0, "a list of sums among the inputs"},
    {"sums_output", 0,
     "a list of sums among the artifacts; it shows only that they belong together"},
    {0},
};

static const char *bare_digest(const holdgate_value *value)
{
    const char *text = value->text ? value->text : "";
    return text + (strncmp(text, "sha256:", 7) == 0 ? 7 : 0);
}

static bool has_digest(const holdgate_file *file, const char *sha256)
{
    return strncasecmp(file->sha256, sha256, SHA256_HEX_LENGTH) == 0;
}

static holdgate_verdict mismatch(const holdgate_call *call, const holdgate_file *file,
                                 const char *wanted)
{
    return holdgate_report(call, HOLDGATE_FAIL, "mismatch", file, 0, "its SHA-256 is %s, not %.64s",
                           file->sha256, wanted);
}

/* Lists of sums usually leave links out. What a link leads to is judged in its own right. */
static void unlisted(const holdgate_call *call, const holdgate_file *file, const char *where)
{
    if (file->link_target) {
        return;
    }
    holdgate_report(call, HOLDGATE_UNKNOWN, "unlisted", file, 0, "%s gives no digest for it%s",
                    where, lookalike_hint(file->name, ""));
}

static void check_against_policy(const holdgate_call *call, const holdgate_file *file,
                                 const holdgate_value *digests)
{
    digests = digests->kind == HOLDGATE_MAP ? holdgate_get(digests, file->name) : digests;
    for (size_t i = 0; i < holdgate_count(digests); i++) {
        if (has_digest(file, bare_digest(holdgate_item(digests, i)))) {
            return;
        }
    }
    if (holdgate_count(digests) > 0) {
        mismatch(call, file, bare_digest(holdgate_item(digests, 0)));
    } else {
        unlisted(call, file, "the policy");
    }
}

static int compare_name(const void *name, const void *file)
{
    return strcmp(name, (*(const holdgate_file *const *)file)->name);
}

static const holdgate_file *const *locate(const holdgate_files *files, const char *name)
{
    return bsearch(name, files->items, files->count, sizeof(*files->items), compare_name);
}

static const holdgate_file *find(const holdgate_files *files, const char *name)
{
    const holdgate_file *const *found = locate(files, name);
    return found ? *found : NULL;
}

static bool is_artifact(const holdgate_call *call, const holdgate_file *file)
{
    return find(call->artifacts, file->name) == file;
}

/*
 * Names in a list that is an artifact start from the list's own folder. A digest alone is for the
 * file that the list is named after, as app.zip.sha256 is.
 */
static void find_artifacts(const holdgate_call *call, struct sums *sums)
{
    const char *list = sums->file->name;
    const char *slash = is_artifact(call, sums->file) ? strrchr(list, '/') : NULL;
    const char *dot = strrchr(list, '.');
    size_t folder_size = slash ? (size_t)(slash + 1 - list) : 0;
    size_t stem_size = dot ? (size_t)(dot - list) : 0;
    AUTO_BUFFER name = {0};
    for (struct sum *sum = sums->items; sum < sums->items + sums->count; sum++) {
        buffer_truncate(&name, 0);
        buffer_add(&name, list, sum->name ? folder_size : stem_size);
        if (sum->name) {
            buffer_add_text(&name, sum->name);
        }
        sum->artifact = find(call->artifacts, buffer_text(&name));
    }
}

/* One pass over the list, however many subjects there are. */
static void check_against_list(const holdgate_call *call, const struct sums *sums)
{
    const holdgate_files *subjects = call->subjects;
    OWNED bool *is_listed = must_have(calloc(subjects->count, sizeof(bool)));
    bool is_for_any = sums->count == 1 && !sums->items[0].name;
    for (const struct sum *sum = sums->items; sum < sums->items + sums->count; sum++) {
        const holdgate_file *file = sum->name ? sum->artifact : NULL;
        const holdgate_file *const *found = file ? locate(subjects, file->name) : NULL;
        if (found) {
            is_listed[found - subjects->items] = true;
        }
        if (found && file != sums->file && !has_digest(file, sum->sha256)) {
            mismatch(call, file, sum->sha256);
        }
    }
    for (size_t i = 0; i < subjects->count; i++) {
        const holdgate_file *file = subjects->items[i];
        if (file != sums->file && is_for_any && !has_digest(file, sums->items[0].sha256)) {
            mismatch(call, file, sums->items[0].sha256);
        } else if (file != sums->file && !is_for_any && !is_listed[i]) {
            unlisted(call, file, sums->file->name);
        }
    }
}

/* The list is right if everything on it is there and matches. Whoever made those files made
 * the list too, so it vouches for none of them. */
static void check_list_itself(const holdgate_call *call, const struct sums *sums)
{
    bool lists_others = false;
    for (const struct sum *sum = sums->items; sum < sums->items + sums->count; sum++) {
        const holdgate_file *file = sum->artifact;
        lists_others |= file != sums->file;
        if (!file) {
            const char *name = sum->name ? sum->name : "a file without a name";
            holdgate_report(call, sum->name ? HOLDGATE_FAIL : HOLDGATE_UNKNOWN, "missing",
                            sums->file, sum->line, "%s is listed, and is not among the artifacts%s",
                            name, lookalike_hint(name, ""));
        } else if (file != sums->file && !has_digest(file, sum->sha256) &&
                   !find(call->subjects, file->name)) {
            mismatch(call, file, sum->sha256);
        }
    }
    if (!lists_others) {
        unlisted(call, sums->file, "a list of only itself");
    }
}

static bool is_list_right(const struct sums *sums)
{
    for (const struct sum *sum = sums->items; sum < sums->items + sums->count; sum++) {
        const holdgate_file *file = sum->artifact;
        if (!file || (file != sums->file && !has_digest(file, sum->sha256))) {
            return false;
        }
    }
    return true;
}

/* Any call may vouch for the list, but only the one for its first file says what is wrong. */
static void cover_list(const holdgate_call *call, const struct sums *sums)
{
    const holdgate_file *first = sums->items[0].artifact;
    bool is_first_missing = !first && sums->items[0].name;
    if (is_first_missing || (first && find(call->subjects, first->name))) {
        check_list_itself(call, sums);
    }
    if (is_list_right(sums)) {
        call->also_covers(call, sums->file);
    }
}

static const holdgate_file *choose_list(const holdgate_call *call, const char **out_name)
{
    const struct {
        const char *option;
        const holdgate_files *files;
    } places[] = {
        {"sums", call->files}, {"sums_input", call->inputs}, {"sums_output", call->artifacts}};
    const holdgate_file *by_default = NULL;
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        *out_name = holdgate_text(call->config, places[i].option, NULL);
        if (*out_name) {
            return find(places[i].files, *out_name);
        }
        by_default = by_default ? by_default : find(places[i].files, default_list);
    }
    *out_name = default_list;
    return by_default;
}

static holdgate_verdict check_with_list(const holdgate_call *call)
{
    const char *name = NULL;
    const holdgate_file *list = choose_list(call, &name);
    if (!list) {
        return holdgate_unknown(call, NULL, 0, "there is no %s to check against", name);
    }
    call->add_evidence(call, "list", list->name);
    call->add_evidence(call, "list_sha256", list->sha256);
    call->add_evidence(call, "list_is_an_artifact", is_artifact(call, list) ? "true" : "false");
    if (is_artifact(call, list)) {
        call->add_evidence(call, "not_covered",
                           "checksum: the list of sums came with the files, so it shows only that "
                           "they belong together");
    }

    CLEANUP(sums_free) struct sums sums = {0};
    if (!sums_read(call, list, is_artifact(call, list) ? HOLDGATE_FAIL : HOLDGATE_UNKNOWN, &sums)) {
        return HOLDGATE_UNKNOWN;
    }
    find_artifacts(call, &sums);
    check_against_list(call, &sums);
    if (find(call->subjects, list->name) == list) {
        check_list_itself(call, &sums);
    } else if (is_artifact(call, list)) {
        cover_list(call, &sums);
    }
    return HOLDGATE_PASS;
}

/* Each fault is a finding, and a finding outranks the PASS returned here. */
static holdgate_verdict check(const holdgate_call *call)
{
    const holdgate_value *digests = holdgate_get(call->config, "sha256");
    if (!digests) {
        return check_with_list(call);
    }
    call->add_evidence(call, "expected", digests->text ? digests->text : digests->json);
    for (size_t i = 0; i < call->subjects->count; i++) {
        check_against_policy(call, call->subjects->items[i], digests);
    }
    return HOLDGATE_PASS;
}

static holdgate_verdict validate_digests(const holdgate_call *call, const holdgate_value *value)
{
    for (size_t i = 0; i < value->count; i++) {
        if (validate_digests(call, value->items[i]) != HOLDGATE_PASS) {
            return HOLDGATE_FAIL;
        }
    }
    const char *digest = bare_digest(value);
    if (value->count == 0 && (!starts_with_sha256(digest) || digest[SHA256_HEX_LENGTH])) {
        return holdgate_fail(call, NULL, 0, "%s is not a SHA-256 digest of 64 hex digits",
                             value->json);
    }
    return HOLDGATE_PASS;
}

static holdgate_verdict validate(const holdgate_call *call)
{
    if (call->config->count > 1) {
        return holdgate_fail(call, NULL, 0,
                             "give only one of sha256, sums, sums_input and sums_output");
    }
    const char *name = NULL;
    if (!config_text(call, call->config, "sums", &name) ||
        !config_text(call, call->config, "sums_input", &name) ||
        !config_text(call, call->config, "sums_output", &name)) {
        return HOLDGATE_FAIL;
    }
    const holdgate_value *digests = holdgate_get(call->config, "sha256");
    const holdgate_file *list = holdgate_find(call->files, name);
    CLEANUP(sums_free) struct sums sums = {0};
    if (list && !sums_read(call, list, HOLDGATE_FAIL, &sums)) {
        return HOLDGATE_FAIL;
    }
    return digests ? validate_digests(call, digests) : HOLDGATE_PASS;
}

HOLDGATE_ORACLE = {
    HOLDGATE_ORACLE_HEAD,
    "checksum",
    HOLDGATE_VERSION,
    "The file has the expected SHA-256",
    check,
    options,
    validate,
};
