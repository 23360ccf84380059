#include "cli/bulk.h"

#include "base/text/text.h"
#include "cli/print.h"
#include "cli/selection.h"
#include "quarantine/release/publish.h"
#include "report/json.h"

static bool has_filter(const struct arguments *arguments)
{
    const struct run_filter *filter = &arguments->filter;
    return filter->state || arguments->rule || filter->was_released || filter->contains ||
           filter->built_on || filter->is_deferred;
}

bool is_bulk(const struct invocation *call, const struct texts *names)
{
    return names->count != 1 || has_filter(&call->arguments) || call->arguments.is_dry_run;
}

struct line {
    const char *run_id;
    enum state before;
    enum state state;
    const char *reason;
    struct texts destinations;
    struct texts warnings;
    const char *error;
};

static const struct field line_fields[] = {
    FIELD(struct line, run_id),
    ENUM_FIELD(struct line, before, state_names),
    ENUM_FIELD(struct line, state, state_names),
    FIELD(struct line, reason),
    FIELD(struct line, destinations),
    FIELD(struct line, warnings),
    FIELD(struct line, error),
};
static const struct codec line_codec = CODEC(struct line, line_fields);

static void print_line(const struct line *line)
{
    print_safe(STYLE_PLAIN, "%s  %s%s", line->run_id,
               line->before == line->state ? "" : state_names[line->before],
               line->before == line->state ? "" : " -> ");
    print_safe(STYLE_STRONG, "%s", state_names[line->state]);
    const char *detail = line->error ? line->error : line->reason;
    print_safe(line->error ? STYLE_BAD : STYLE_PLAIN, "%s%s", detail ? ": " : "",
               detail ? detail : "");
    putchar('\n');
    LIST_EACH(warning, &line->warnings) {
        print_safe(STYLE_DOUBTFUL, "    %s", *warning);
        putchar('\n');
    }
    for (size_t i = 0; !state_is_releasable(line->state) && i < line->destinations.count; i++) {
        print_safe(STYLE_BAD, "    was released to %s", line->destinations.items[i]);
        putchar('\n');
    }
}

/* Rejected outranks unverified, which outranks the rest. */
static enum exit_code worse_of(enum exit_code left, enum exit_code right)
{
    return left == EXIT_DONE || (right != EXIT_DONE && right < left) ? right : left;
}

struct tally {
    json_t *lines;
    size_t failures;
    enum exit_code worst;
};

static struct texts copy_texts(struct pool *pool, struct texts texts)
{
    struct texts copy = {0};
    LIST_EACH(text, &texts) {
        LIST_ADD(pool, &copy, pool_text(pool, *text));
    }
    return copy;
}

/* A decision on many runs must not pass over somebody's deferral unseen. */
static void warn_of_deferral(struct pool *pool, const struct run *run, struct texts *out)
{
    const struct outcome *last = run->outcomes.count > 0 ? LIST_LAST(&run->outcomes) : NULL;
    if (last && last->action == ACTION_DEFER && last->round > 0 &&
        run_state(run) == STATE_SUCCEEDED_UNVERIFIED) {
        LIST_ADD(pool, out, pool_format(pool, "%s had deferred it: %s", last->actor, last->reason));
    }
}

static bool apply_to(const struct invocation *call, const struct chosen_run *chosen,
                     const struct bulk_task *task, struct tally *tally, struct error *err)
{
    AUTO_POOL pool = {0};
    struct invocation one = *call;
    struct run run;
    one.pool = one.gate.pool = &pool;
    if (!one.operations->load(&one, chosen->attempt_id, &run, err)) {
        return false;
    }
    /* The next operation may free the run. */
    struct line line = {pool_text(&pool, run.request.run_id),
                        run_state(&run),
                        run_state(&run),
                        pool_text(&pool, LIST_LAST(&run.history)->reason),
                        copy_texts(&pool, run_destinations(&pool, &run)),
                        copy_texts(&pool, one.operations->warnings(&one, &run))};
    warn_of_deferral(&pool, &run, &line.warnings);
    one.gate.caller.shown_version = chosen->version;
    const char *sole_rule = task->needs_sole_rule ? call->arguments.rule : NULL;
    if ((!sole_rule || run_check_sole_blocker(&pool, &run, sole_rule, err)) &&
        (call->arguments.is_dry_run || task->act(&one, chosen->attempt_id, &run, err))) {
        line.state = run_state(&run);
        line.reason = LIST_LAST(&run.history)->reason;
        if (!call->arguments.is_dry_run && !publish_check_automatic(&run, err)) {
            line.error = err->message;
            tally->failures++;
        }
    } else if (err->code == ERROR_CANCELLED || err->code == ERROR_POLICY) {
        return false;
    } else {
        line.error = err->message;
        tally->failures++;
    }
    tally->worst = worse_of(tally->worst, exit_code_for_state(line.state));
    json_array_append_new(tally->lines, codec_encode(&line_codec, &line));
    if (wants_text(call)) {
        print_line(&line);
        fflush(stdout);
    }
    return true;
}

bool bulk_apply(struct invocation *call, const struct texts *names, const struct bulk_task *task,
                enum exit_code *out_worst, struct error *err)
{
    const struct arguments *arguments = &call->arguments;
    struct chosen_runs chosen;
    if (names->count == 0 && !has_filter(arguments)) {
        return error_set(err, ERROR_USAGE, "name some runs, or pick them with --state or --rule");
    }
    if (!select_runs(call, names, &chosen, err)) {
        return false;
    }
    AUTO_JSON *lines = json_array();
    struct tally tally = {lines};
    LIST_EACH(run, &chosen) {
        if (!apply_to(call, run, task, &tally, err)) {
            return false;
        }
    }
    if (arguments->wants_json) {
        print_json(json_pack("{s:i, s:O, s:n, s:b}", "format", REPORT_FORMAT, "runs", lines, "next",
                             "dry_run", arguments->is_dry_run));
    } else if (!arguments->is_quiet) {
        printf("%zu run%s%s\n", chosen.count, text_plural(chosen.count),
               arguments->is_dry_run ? " would be taken; nothing was done" : "");
    }
    /* A run that could not be dealt with must not pass for one that was. */
    call->exit_code = tally.failures > 0 ? EXIT_UNFINISHED : EXIT_DONE;
    *out_worst = arguments->is_dry_run ? EXIT_DONE : worse_of(tally.worst, call->exit_code);
    return true;
}
