#include "cli/mcp/outcome.h"

#include "base/text/text.h"
#include "cli/mcp/schema.h"
#include "quarantine/review/summary.h"
#include "quarantine/review/warnings.h"

#include <string.h>

enum {
    MOST_FINDINGS = 5,
    MOST_FILES = 20,
    LONGEST_SENTENCE = 400,
    LONGEST_LOG_END = 1500,
};

struct brief_finding {
    const char *rule;
    const char *verdict;
    const char *place;
    const char *message;
    const char *remedy;
};

struct brief_file {
    const char *path;
    int64_t size;
};

struct job_words {
    const char *notice;
    const char *reason;
    struct {
        LIST_OF(struct brief_finding);
    } findings;
    struct {
        LIST_OF(struct brief_file);
    } files;
    const char *stdout_end;
    const char *stderr_end;
};

struct outcome_reply {
    const char *run_id;
    enum state state;
    bool releasable;
    int64_t exit_code;
    const char *next;
    int64_t finding_count;
    int64_t file_count;
    struct job_words untrusted;
};

static const struct field finding_fields[] = {
    FIELD(struct brief_finding, rule),   FIELD(struct brief_finding, verdict),
    FIELD(struct brief_finding, place),  FIELD(struct brief_finding, message),
    FIELD(struct brief_finding, remedy),
};
static const struct codec brief_finding_codec = CODEC(struct brief_finding, finding_fields);

static const struct field file_fields[] = {FIELD(struct brief_file, path),
                                           FIELD(struct brief_file, size)};
static const struct codec brief_file_codec = CODEC(struct brief_file, file_fields);

static const struct field words_fields[] = {
    FIELD(struct job_words, notice),
    FIELD(struct job_words, reason),
    LIST_FIELD(struct job_words, findings, brief_finding_codec),
    LIST_FIELD(struct job_words, files, brief_file_codec),
    FIELD(struct job_words, stdout_end),
    FIELD(struct job_words, stderr_end),
};
static const struct codec job_words_codec = CODEC(struct job_words, words_fields);

static const struct field reply_fields[] = {
    FIELD(struct outcome_reply, run_id),
    ENUM_FIELD(struct outcome_reply, state, state_names),
    FIELD(struct outcome_reply, releasable),
    OPTIONAL_FIELD(struct outcome_reply, exit_code),
    FIELD(struct outcome_reply, next),
    FIELD(struct outcome_reply, finding_count),
    FIELD(struct outcome_reply, file_count),
    STRUCT_FIELD(struct outcome_reply, untrusted, job_words_codec),
};
const struct codec outcome_reply_codec = CODEC(struct outcome_reply, reply_fields);

// clang-format off
/* Where the report's advice is for somebody who can change the policy, or decide. */
static const char *const next_steps[STATE_COUNT] = {
    [STATE_AWAITING_APPROVAL] = "a person has to approve it: tell the user, then call get_result with wait_seconds",
    [STATE_TIMED_OUT] = "make the job faster; only the operator can raise its limits",
    [STATE_KILLED] = "fix the job, or make it need less; only the operator can raise its limits",
    [STATE_SUCCEEDED_UNVERIFIED] = "its files are held: fix what the findings say in a new run, or tell the user that it needs a reviewer and call get_result with wait_seconds",
    [STATE_VERIFIED] = "read its files with read_file",
    [STATE_MANUAL] = "read its files with read_file",
};
// clang-format on

static bool is_built_on_withdrawn(const struct invocation *call, const struct run *run)
{
    struct texts warnings =
        run->request.parents.count > 0 ? call->operations->warnings(call, run) : (struct texts){0};
    bool any = false;
    LIST_EACH(warning, &warnings) {
        any |= text_starts_with(*warning, BUILT_ON_WITHDRAWN);
    }
    return any;
}

const char *outcome_next_step(const struct invocation *call, const struct run *run)
{
    if (is_built_on_withdrawn(call, run)) {
        return "make a new run: this one is built on a run that was withdrawn";
    }
    struct recovery usual = recovery_for(call->pool, run);
    enum state state = run_state(run);
    bool is_for_operator = text_equal(usual.owner, "operator") ||
                           (state_is_releasable(state) && text_equal(usual.owner, "reviewer")) ||
                           (state == STATE_APPROVED && !run_awaits_service(run));
    if (is_for_operator) {
        return pool_format(call->pool, "tell the user that the operator has to %s", usual.action);
    }
    if (text_equal(usual.owner, "holdgate")) {
        return "call get_result with wait_seconds";
    }
    return next_steps[state] && run->expiry.time == 0 ? next_steps[state]
           : usual.action                             ? usual.action
                                                      : "nothing: its files have expired";
}

static bool is_inside_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

size_t whole_characters(const char *text, size_t size, size_t most)
{
    size_t end = MIN(size, most);
    while (end < size && end > 0 && most - end < 3 && is_inside_character(text[end])) {
        end--;
    }
    return end;
}

static const char *sentence(struct pool *pool, const char *raw)
{
    if (text_is_blank(raw)) {
        return NULL;
    }
    const char *text = text_escape(pool, raw);
    size_t size = whole_characters(text, strlen(text), LONGEST_SENTENCE);
    return pool_format(pool, "%.*s%s", (int)size, text, text[size] ? "[...]" : "");
}

static const char *log_end(struct pool *pool, const json_t *report, const char *stream)
{
    const json_t *log = json_object_get(json_object_get(report, "logs"), stream);
    const char *text = json_string_value(json_object_get(log, "text"));
    size_t size = text ? strlen(text) : 0;
    size_t start = whole_characters(text, size, size - MIN(size, LONGEST_LOG_END));
    return size > 0 ? pool_format(pool, "%s%s", start > 0 ? "[...]" : "", text + start) : NULL;
}

/* Notes are left out: they ask for no change. */
static void add_findings(struct pool *pool, const struct run *run, struct outcome_reply *reply)
{
    struct summary summary = summarise(pool, run);
    LIST_EACH(finding, &summary.findings) {
        if (verdict_blocks(finding->verdict) && reply->finding_count++ < MOST_FINDINGS) {
            LIST_ADD(pool, &reply->untrusted.findings,
                     (struct brief_finding){
                         sentence(pool, finding->rule), verdict_names[finding->verdict],
                         sentence(pool, finding_place(pool, finding)),
                         sentence(pool, finding->message), sentence(pool, finding->remedy)});
        }
    }
}

json_t *outcome_reply(const struct invocation *call, const struct run *run)
{
    struct pool *pool = call->pool;
    AUTO_JSON *report = call->operations->report(call, run);
    struct outcome_reply reply = {
        run->request.run_id,
        run_state(run),
        state_is_releasable(run_state(run)) && run->expiry.time == 0 && !run_is_stale(run) &&
            !is_built_on_withdrawn(call, run),
        run->has_receipt ? run->receipt.exit_code : NOT_OBSERVED,
        outcome_next_step(call, run),
        .untrusted = {UNTRUSTED_NOTICE, sentence(pool, LIST_LAST(&run->history)->reason),
                      .stdout_end = log_end(pool, report, "stdout"),
                      .stderr_end = log_end(pool, report, "stderr")},
    };
    add_findings(pool, run, &reply);
    LIST_EACH(file, &run->artifacts) {
        if (file->kind == ARTIFACT_FILE && reply.file_count++ < MOST_FILES) {
            LIST_ADD(pool, &reply.untrusted.files,
                     (struct brief_file){sentence(pool, file->path), file->size});
        }
    }
    return schema_encode(&outcome_reply_codec, &reply);
}
