#include "store/ledger/projects.h"

#include "base/text/text.h"
#include "store/ledger/sql.h"

#include <inttypes.h>

static const struct field project_fields[] = {
    FIELD(struct project, name),      FIELD(struct project, jobs),
    FIELD(struct project, queued),    FIELD(struct project, used_bytes),
    FIELD(struct project, max_jobs),  FIELD(struct project, max_queued),
    FIELD(struct project, max_bytes),
};
const struct codec project_codec = CODEC(struct project, project_fields);

// clang-format off
#define PROJECTS \
    "SELECT name, used_bytes, max_jobs, max_queued, max_bytes, " AT_WORK(" AND is_job = 1") " AS jobs," \
    " (SELECT count(*) FROM queue WHERE project = p.name) AS queued FROM projects p"
#define SET_LIMIT(column, value) column " = coalesce(" NUMBER(value) ", " column ")"
// clang-format on

bool projects_list(const struct ledger *ledger, struct pool *pool, struct projects *out,
                   struct error *err)
{
    return sql_structs(ledger, pool, PROJECTS " ORDER BY name", NO_VALUES, &project_codec, out,
                       err);
}

bool projects_get(const struct ledger *ledger, const char *name, struct project *out,
                  struct error *err)
{
    AUTO_POOL pool = {0};
    struct projects found = {0};
    bool ok = sql_structs(ledger, &pool, PROJECTS " WHERE name = $1", VALUES(name), &project_codec,
                          &found, err);
    *out = ok && found.count > 0 ? found.items[0] : (struct project){0};
    out->name = name;
    return ok;
}

static const char *unless_negative(struct pool *pool, int64_t limit)
{
    return limit < 0 ? NULL : pool_text(pool, sql_integer(limit).text);
}

bool projects_set_limits(struct ledger *ledger, const struct project *limits, struct error *err)
{
    // clang-format off
    static const char update[] = "UPDATE projects SET " SET_LIMIT("max_jobs", "$2") ", "
        SET_LIMIT("max_queued", "$3") ", " SET_LIMIT("max_bytes", "$4") " WHERE name = $1";
    // clang-format on
    AUTO_POOL pool = {0};
    struct texts values = VALUES(limits->name, unless_negative(&pool, limits->max_jobs),
                                 unless_negative(&pool, limits->max_queued),
                                 unless_negative(&pool, limits->max_bytes));
    return project_check_name(limits->name, err) &&
           sql_commit(ledger, "INSERT INTO projects (name) VALUES ($1) ON CONFLICT DO NOTHING",
                      values, err) &&
           sql_commit(ledger, update, values, err);
}

bool projects_check_room(const struct ledger *ledger, const char *name, int64_t runs, int64_t bytes,
                         struct error *err)
{
    struct project project;
    if (!projects_get(ledger, name, &project, err)) {
        return false;
    }
    if (project.max_bytes > 0 && bytes > project.max_bytes - project.used_bytes) {
        error_record(err, ERROR_TOO_LARGE,
                     "the project %s may store %s, and has %s: there is no room for %s more", name,
                     size_format(project.max_bytes).text, size_format(project.used_bytes).text,
                     size_format(bytes).text);
        return error_advise(err, "an admin can free some with `holdgate expire`, and the operator "
                                 "sets the limit with `holdgate project set --max-stored`");
    }
    if (runs > 0 && project.max_queued > 0 && project.queued + runs > project.max_queued) {
        error_record(err, ERROR_BUSY,
                     "the project %s has as many unfinished runs as it may: %" PRId64, name,
                     project.max_queued);
        return error_advise(err, "try again when one has ended");
    }
    return true;
}

bool project_check_name(const char *name, struct error *err)
{
    if (!text_is_name(name, "-_")) {
        error_record(err, ERROR_USAGE, "a project cannot be named \"%s\"", name);
        return error_advise(err, "use up to 64 letters, digits, - and _");
    }
    return true;
}
