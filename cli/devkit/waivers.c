#include "cli/devkit/waivers.h"

#include "base/data/map.h"
#include "base/os/clock.h"
#include "base/text/text.h"
#include "cli/devkit/draft.h"
#include "cli/devkit/globs.h"
#include "quarantine/verify/adjust.h"

#include <string.h>

enum {
    MOST_APART = 8, /* keys or files, for one rule in one artifact; more share one waiver */
    LIFETIME_DAYS = 90
};

struct drafting {
    struct pool *pool;
    const struct run *run;
    struct waiver_draft *draft;
    struct map done;
};

static const char *artifact_digest(const struct run *run, const struct finding *finding)
{
    const struct artifact *artifact = artifacts_find(&run->artifacts, finding->path.items[0]);
    return artifact && digest_is_set(&artifact->sha256) ? artifact->sha256.hex : NULL;
}

/* NULL if it is longer than a policy takes. */
static const char *glob_of(struct pool *pool, const char *place, size_t size, const char *rest)
{
    struct glob glob;
    struct error too_long;
    const char *text = pool_format(pool, "%s%s", quote_glob(pool, place, size), rest);
    return glob_compile(pool, text, &glob, &too_long) ? text : NULL;
}

/* Not a part of it: a part's name changes with every edit of the file. */
static const char *file_of(struct pool *pool, const struct finding *finding)
{
    struct texts file = {finding->path.items, 1};
    while (file.count < finding->path.count && !step_is_part(finding, file.count)) {
        file.count++;
    }
    return texts_join(pool, &file, "!/");
}

/* A breach of `outputs` is fixed there, since it is the same policy that asks for them. */
bool waivers_can_draft(const struct run *run, const struct finding *finding)
{
    AUTO_POOL pool = {0};
    const struct rule *rule = rule_find(finding->rule);
    if (!verdict_blocks(finding->verdict) || !rule || (rule->traits & TRAIT_NO_WAIVER) ||
        rule_family(rule) == FAMILY_CONTRACT || finding->path.count == 0) {
        return false;
    }
    const char *name = finding->path.items[0];
    return artifact_digest(run, finding) || glob_of(&pool, name, strlen(name), "");
}

/* These are seldom harmless, so a reason that was given for all the findings is not theirs. */
static bool is_grave(const char *name)
{
    const struct rule *rule = rule_find(name);
    return rule == &rules[RULE_SECRET_TOKEN] || rule == &rules[RULE_ACTIVE_PICKLE] ||
           (rule_family(rule) == FAMILY_MALWARE && rule->verdict == VERDICT_FAIL);
}

static struct drafted_waiver *add_waiver(struct drafting *self, const char *rule)
{
    struct waiver_draft *draft = self->draft;
    const char *reason = draft->rule || !is_grave(rule) ? draft->reason : NULL;
    LIST_ADD(self->pool, draft, (struct drafted_waiver){rule, .reason = reason});
    return LIST_LAST(draft);
}

static bool is_new(struct drafting *self, const char *key)
{
    bool was_done = map_get(&self->done, key) != NULL;
    map_put(self->pool, &self->done, key, key);
    return !was_done;
}

/* A pickle may import "module.*", which in a policy would stand for more than itself. */
static bool has_nameable_subject(const struct finding *finding)
{
    return finding->subject && waiver_subject_key(finding->rule) &&
           !strchr(finding->subject, '*') && text_is_utf8(finding->subject);
}

static void draft_by_subject(struct drafting *self, const struct finding *finding)
{
    struct pool *pool = self->pool;
    if (!is_new(self, pool_format(pool, "%s %s", finding->rule, finding->subject))) {
        return;
    }
    struct drafted_waiver *waiver = NULL;
    LIST_EACH(earlier, self->draft) {
        if (earlier->subjects.count > 0 && text_equal(earlier->rule, finding->rule)) {
            waiver = earlier;
        }
    }
    waiver = waiver ? waiver : add_waiver(self, finding->rule);
    LIST_ADD(pool, &waiver->subjects, finding->subject);
    LIST_ADD(pool, &waiver->comments,
             pool_format(pool, "%s: %s", finding_place(pool, finding), finding->message));
}

static void draft_by_file(struct drafting *self, const struct finding *finding)
{
    struct pool *pool = self->pool;
    const char *file = file_of(pool, finding);
    bool is_member = !text_equal(file, finding->path.items[0]) && digest_is_set(&finding->sha256);
    const char *sha256 = is_member ? finding->sha256.hex : artifact_digest(self->run, finding);
    if (!is_new(self, pool_format(pool, "%s %s %s", finding->rule, sha256 ? sha256 : "", file))) {
        return;
    }
    struct drafted_waiver *waiver = add_waiver(self, finding->rule);
    waiver->path = glob_of(pool, file, strlen(file), "");
    waiver->sha256 = pool_text(pool, sha256);
    if (!sha256) {
        int64_t expires_at = clock_now_ms() + LIFETIME_DAYS * DAY_MS;
        waiver->expires = pool_format(pool, "%.10s", time_format(expires_at).text);
    }
    LIST_ADD(pool, &waiver->comments, finding->message);
}

/* How much of `first` is a folder that all the files share, with its slash. */
static size_t common_folder(const char *first, const struct texts *files)
{
    size_t length = strlen(first);
    LIST_EACH(file, files) {
        while (length > 0 && (first[length - 1] != '/' || strncmp(first, *file, length) != 0)) {
            length--;
        }
    }
    return length;
}

/* The digest keeps it to the findings that are there now. The comment says where they lie. */
static void draft_by_artifact(struct drafting *self, const struct findings *findings)
{
    struct pool *pool = self->pool;
    struct texts files = {0};
    struct texts branches = {0};
    LIST_EACH(finding, findings) {
        LIST_ADD(pool, &files, file_of(pool, finding));
    }
    const char *first = file_of(pool, findings->items);
    size_t length = common_folder(first, &files);
    LIST_EACH(file, &files) {
        const char *rest = *file + length;
        texts_add_once(pool, &branches, pool_bytes(pool, rest, strcspn(rest, "/")));
    }
    texts_sort(&branches);
    struct drafted_waiver *waiver = add_waiver(self, findings->items[0].rule);
    waiver->sha256 = pool_text(pool, artifact_digest(self->run, findings->items));
    bool is_archive = length > strlen(findings->items[0].path.items[0]);
    waiver->path = is_archive ? glob_of(pool, first, length, "**") : NULL;
    LIST_ADD(pool, &waiver->comments,
             pool_format(pool, "%zu findings, in %s. The first: %s", findings->count,
                         texts_join_some(pool, &branches, MOST_APART), findings->items[0].message));
}

static bool is_many(struct pool *pool, const struct findings *group)
{
    struct texts apart = {0};
    for (size_t i = 0; i < group->count && apart.count <= MOST_APART; i++) {
        const struct finding *finding = &group->items[i];
        texts_add_once(pool, &apart, finding->subject ? finding->subject : file_of(pool, finding));
    }
    return apart.count > MOST_APART;
}

/* The findings of one rule in one artifact. Imports go by name: the next model has them too. */
static void draft_group(struct drafting *self, const struct findings *group)
{
    if (is_many(self->pool, group) && artifact_digest(self->run, group->items) &&
        !finding_is(group->items, RULE_ACTIVE_PICKLE_IMPORT)) {
        draft_by_artifact(self, group);
        return;
    }
    LIST_EACH(finding, group) {
        (has_nameable_subject(finding) ? draft_by_subject : draft_by_file)(self, finding);
    }
}

void waivers_draft(struct pool *pool, const struct run *run, const struct findings *findings,
                   struct waiver_draft *draft)
{
    struct drafting self = {pool, run, draft};
    struct map groups = {0};
    struct texts keys = {0};
    LIST_EACH(finding, findings) {
        if (!verdict_blocks(finding->verdict) ||
            (draft->rule && !text_equal(draft->rule, finding->rule))) {
            continue;
        }
        if (!waivers_can_draft(run, finding)) {
            if (is_new(&self, finding->rule)) {
                LIST_ADD(pool, &draft->undrafted, *finding);
            }
            continue;
        }
        const char *key = pool_format(pool, "%s %s", finding->rule, finding->path.items[0]);
        if (!map_get(&groups, key)) {
            map_put(pool, &groups, key, POOL_NEW(pool, struct findings));
            LIST_ADD(pool, &keys, key);
        }
        LIST_ADD(pool, (struct findings *)map_get(&groups, key), *finding);
    }
    LIST_EACH(key, &keys) {
        draft_group(&self, map_get(&groups, *key));
    }
}

static void write_comment(const char *indent, const char *text, struct buffer *out)
{
    buffer_format(out, "%s# ", indent);
    draft_write_escaped(text, "", out);
    buffer_add_char(out, '\n');
}

static void write_line(const char *margin, const char *start, const char *text, struct buffer *out)
{
    if (text) {
        buffer_format(out, "%s    %s \"", margin, start);
        draft_write_escaped(text, "\"\\", out);
        buffer_add_text(out, "\"\n");
    }
}

/* Only the lines that are commented out begin with #, so removing that from each enables them. */
static void write_waiver(const struct drafted_waiver *waiver, struct buffer *out)
{
    const char *margin = waiver->reason ? "" : "#";
    if (!waiver->reason && is_grave(waiver->rule)) {
        buffer_add_text(
            out, "  # Seldom harmless. Find out where it came from before you enable this.\n");
    }
    if (waiver->subjects.count == 0) {
        write_comment("  ", waiver->comments.items[0], out);
    }
    buffer_format(out, "%s  - rule: %s\n", margin, waiver->rule);
    if (waiver->subjects.count > 0) {
        buffer_format(out, "%s    %s:\n", margin, waiver_subject_key(waiver->rule));
    }
    for (size_t i = 0; i < waiver->subjects.count; i++) {
        write_comment("      ", waiver->comments.items[i], out);
        write_line(margin, "  -", waiver->subjects.items[i], out);
    }
    write_line(margin, "path:", waiver->path, out);
    write_line(margin, "sha256:", waiver->sha256, out);
    write_line(margin, "expires:", waiver->expires, out);
    write_line(margin, "reason:", waiver->reason ? waiver->reason : "", out);
}

void waivers_write(const struct waiver_draft *draft, struct buffer *out)
{
    AUTO_POOL pool = {0};
    buffer_add_text(out, draft->count + draft->undrafted.count > 0 ? "\nwaivers:\n" : "");
    if (draft->count > 0 && !draft->reason) {
        buffer_add_text(out, "  # For each that is harmless, remove the # before its lines and "
                             "give the reason.\n");
    }
    LIST_EACH(waiver, draft) {
        write_waiver(waiver, out);
    }
    LIST_EACH(finding, &draft->undrafted) {
        const char *remedy = finding->remedy ? finding->remedy : finding->message;
        write_comment("  ", pool_format(&pool, "No waiver for %s: %s", finding->rule, remedy), out);
    }
}

json_t *waivers_encode(const struct waiver_draft *draft, bool with_reason)
{
    json_t *array = json_array();
    LIST_EACH(waiver, draft) {
        if ((waiver->reason != NULL) != with_reason) {
            continue;
        }
        json_t *object =
            json_pack("{s:s, s:s*, s:s*, s:s*, s:o}", "rule", waiver->rule, "path", waiver->path,
                      "sha256", waiver->sha256, "expires", waiver->expires, "reason",
                      json_from_text(with_reason ? waiver->reason : ""));
        if (waiver->subjects.count > 0) {
            json_object_set_new(object, waiver_subject_key(waiver->rule),
                                json_from_texts(&waiver->subjects));
        }
        json_array_append_new(array, object);
    }
    return array;
}
