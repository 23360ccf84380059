/* The commands that go back to runs that have ended. */
#include "cli/bulk.h"

#include "base/text/text.h"
#include "cli/print.h"
#include "cli/text_report.h"
#include "report/json.h"
#include "verifiers/client/inspector.h"

bool command_reverify(struct invocation *call, struct error *err)
{
    const struct texts *names = &call->arguments.operands;
    struct run run = {0};
    if (is_bulk(call, names)) {
        AUTO_INSPECTOR shared = {0};
        enum exit_code worst = EXIT_DONE;
        call->gate.inspector = &shared;
        bool ok =
            bulk_apply(call, names, &(struct bulk_task){call->operations->reverify}, &worst, err);
        call->gate.inspector = NULL;
        call->exit_code = worst;
        return ok;
    }
    if (!call->operations->reverify(call, names->items[0], &run, err)) {
        return fail_by_state(call, names->items[0], err);
    }
    show_run(call, &run);
    call->exit_code = exit_code_after_publishing(&run, exit_code_for_state(run_state(&run)));
    return true;
}

static void print_recall(const struct recall *recall)
{
    printf("%zu removed, %zu kept\n", recall->removed.count, recall->kept.count);
    LIST_EACH(path, &recall->kept) {
        print_safe(STYLE_DOUBTFUL, "kept (changed, in a later release, or not removable): %s",
                   *path);
        putchar('\n');
    }
}

/* To withdraw a run again is harmless, and lets --remove finish, but records nothing. */
static bool withdraw(struct invocation *call, const char *name, struct run *out,
                     struct recall *recall, struct error *err)
{
    if (!call->operations->load(call, name, out, err)) {
        return false;
    }
    const struct outcome *earlier = run_outcome(out, ACTION_ROLLBACK);
    if (earlier && !call->arguments.is_quiet) {
        fprintf(
            stderr, "holdgate: %s had withdrawn run %s already, so this reason is not recorded\n",
            text_escape(call->pool, earlier->actor), text_escape(call->pool, out->request.run_id));
    }
    return call->operations->rollback(call, name, out, recall, err);
}

static bool withdraw_one_of_many(struct invocation *call, const char *name, struct run *out,
                                 struct error *err)
{
    return withdraw(call, name, out, &(struct recall){0}, err);
}

static bool withdraw_many(struct invocation *call, struct error *err)
{
    if (call->arguments.removes || text_is_blank(call->arguments.reason)) {
        return error_set(err, ERROR_USAGE,
                         call->arguments.removes ? "--remove takes one run at a time"
                                                 : "a rollback needs a --reason");
    }
    return bulk_apply(call, &call->arguments.operands, &(struct bulk_task){withdraw_one_of_many},
                      &(enum exit_code){0}, err);
}

bool command_rollback(struct invocation *call, struct error *err)
{
    const struct arguments *arguments = &call->arguments;
    struct recall recall = {0};
    struct run run;
    if (is_bulk(call, &arguments->operands)) {
        return withdraw_many(call, err);
    }
    if (!withdraw(call, arguments->operands.items[0], &run, &recall, err)) {
        return false;
    }
    struct run_page built_on = {0};
    struct invocation asking = *call;
    asking.arguments.filter =
        (struct run_filter){.built_on = run.request.run_id, .limit = LARGEST_PAGE};
    /* A service that is too old to know of such runs has none. */
    if (!call->operations->list(&asking, &built_on, err) && err->code != ERROR_USAGE) {
        return error_wrap(err, "run %s is withdrawn", run.request.run_id);
    }
    call->exit_code = recall.kept.count > 0 ? EXIT_UNFINISHED : EXIT_DONE;
    if (arguments->wants_json) {
        json_t *report = call->operations->report(call, &run);
        json_object_set_new(report, "removed", json_from_texts(&recall.removed));
        json_object_set_new(report, "kept", json_from_texts(&recall.kept));
        AUTO_JSON *list = report_list(&built_on);
        json_object_set(report, "built_on_it", json_object_get(list, "runs"));
        print_json(report);
        return true;
    }
    show_run(call, &run);
    if (arguments->removes && !arguments->is_quiet) {
        print_recall(&recall);
    }
    if (built_on.count > 0 && !arguments->is_quiet) {
        printf(
            "\nThese are built on it, and can no longer be released. `holdgate rollback --from %s` "
            "withdraws them:\n",
            run.request.run_id);
        show_list(call, &built_on);
    }
    return true;
}
