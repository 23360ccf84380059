/* The commands that show and set what each project may use. */
#include "cli/command.h"

#include "base/text/text.h"
#include "base/text/units.h"
#include "cli/print.h"
#include "store/ledger/projects.h"

#include <inttypes.h>
#include <string.h>

static const char *use_of(struct pool *pool, int64_t used, int64_t most, bool is_size)
{
    const char *text =
        is_size ? pool_text(pool, size_format(used).text) : pool_format(pool, "%" PRId64, used);
    return most == 0 ? text : pool_format(pool, "%s of %s", text, use_of(pool, most, 0, is_size));
}

static void show(const struct invocation *call, const struct projects *projects)
{
    struct pool *pool = call->pool;
    AUTO_JSON *array = json_array();
    int width = (int)strlen("PROJECT");
    LIST_EACH(project, projects) {
        json_array_append_new(array, codec_encode(&project_codec, project));
        width = MAX(width, (int)strlen(project->name));
    }
    if (call->arguments.wants_json) {
        print_json_under("projects", json_incref(array));
    }
    if (!wants_text(call)) {
        return;
    }
    print_safe(STYLE_FAINT, "%-*s  %-12s  %-14s  %s", width, "PROJECT", "JOBS AT WORK",
               "UNFINISHED", "STORED");
    putchar('\n');
    LIST_EACH(project, projects) {
        print_safe(STYLE_PLAIN, "%-*s  %-12s  %-14s  %s", width, project->name,
                   use_of(pool, project->jobs, project->max_jobs, false),
                   use_of(pool, project->queued, project->max_queued, false),
                   use_of(pool, project->used_bytes, project->max_bytes, true));
        putchar('\n');
    }
}

bool command_project_list(struct invocation *call, struct error *err)
{
    struct projects projects = {0};
    if (!projects_list(call->gate.store->ledger, call->pool, &projects, err)) {
        return false;
    }
    show(call, &projects);
    return true;
}

bool command_project_set(struct invocation *call, struct error *err)
{
    const struct arguments *arguments = &call->arguments;
    struct ledger *ledger = call->gate.store->ledger;
    struct project project = {arguments->operands.items[0], .max_jobs = arguments->max_jobs,
                              arguments->max_queued, arguments->max_bytes};
    if (project.max_jobs < 0 && project.max_queued < 0 && project.max_bytes < 0) {
        return error_set(err, ERROR_USAGE, "give --max-jobs, --max-queued or --max-stored");
    }
    if (!projects_set_limits(ledger, &project, err) ||
        !projects_get(ledger, project.name, &project, err)) {
        return false;
    }
    show(call, &(struct projects){&project, 1});
    return true;
}
