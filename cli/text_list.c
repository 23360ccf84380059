/* The list of runs, for a terminal. */
#include "base/text/text.h"
#include "cli/print.h"
#include "cli/text_report.h"
#include "report/json.h"

#include <inttypes.h>
#include <string.h>

enum {
    WIDEST_POLICY = 40
};

static void print_detail(const char *label, const char *text)
{
    fputs("    ", stdout);
    print_row(label, text);
}

/* The reason names the first cause. */
static void print_other_causes(struct pool *pool, const struct run_summary *run)
{
    struct texts others = {0};
    LIST_EACH(cause, &run->causes) {
        const char *name = cause->rule ? cause->rule : "no oracle";
        if (run->reason && !text_starts_with(run->reason, name)) {
            LIST_ADD(pool, &others, name);
        }
    }
    if (others.count > 0 && text_equal(run->state, state_names[STATE_SUCCEEDED_UNVERIFIED])) {
        print_detail("also", texts_join(pool, &others, ", "));
    }
}

static void print_details(struct pool *pool, const struct run_summary *run)
{
    print_other_causes(pool, run);
    if (run->deferral.actor) {
        print_detail("deferred",
                     pool_format(pool, "%s (by %s)", run->deferral.reason, run->deferral.actor));
    }
    LIST_EACH(warning, &run->warnings) {
        print_detail("warning", *warning);
    }
    if (run->matched.count == 0) {
        return;
    }
    LIST_EACH(place, &run->matched) {
        print_detail("matched", *place);
    }
    if (run->accepted_by) {
        print_detail("accepted by", run->accepted_by);
    }
    print_detail("released",
                 run->released.count > 0 ? texts_join(pool, &run->released, ", ") : "never");
}

static void print_runs(struct pool *pool, const struct run_page *page)
{
    int width = (int)strlen("POLICY");
    LIST_EACH(run, page) {
        width = MAX(width, run->policy ? (int)strnlen(run->policy, WIDEST_POLICY) : 0);
    }
    print_safe(STYLE_FAINT, "%-16s  %-20s  %-16s  %-*s  %s", "RUN", "STATE", "CREATED (UTC)", width,
               "POLICY", "CAUSE");
    putchar('\n');
    LIST_EACH(run, page) {
        int state = MAX(0, names_find(state_names, run->state));
        print_safe(STYLE_PLAIN, "%-16s  ", run->run_id);
        print_safe(style_of_state((enum state)state), "%-20s", state_names[state]);
        print_safe(STYLE_PLAIN, "  %.10s %.5s  %-*s%s%s", run->created_at,
                   run->created_at + strcspn(run->created_at, "T") + 1, run->reason ? width : 0,
                   run->policy, run->reason ? "  " : "", run->reason ? run->reason : "");
        putchar('\n');
        print_details(pool, run);
    }
}

void show_list(const struct invocation *call, const struct run_page *page)
{
    if (call->arguments.wants_json) {
        print_json(report_list(page));
        return;
    }
    if (page->count == 0) {
        puts("No runs.");
    } else {
        print_runs(call->pool, page);
    }
    if (page->next) {
        print_row("more with", pool_format(call->pool, "--before %s", page->next));
    }
    if (page->unindexed > 0) {
        printf("The members of %" PRId64 " run%s were not searched, for want of an index. "
               "`holdgate reverify` makes it.\n",
               page->unindexed, text_plural((size_t)page->unindexed));
    }
}
