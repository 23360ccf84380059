#include "cli/devkit/pins.h"

#include "base/text/text.h"

#include <fnmatch.h>

/* The value that the calls for all of the entry's files agree on, or NULL. */
static const char *common_fact(struct pool *pool, const struct run *run,
                               const struct draft_output *output, const char *key)
{
    const char *common = NULL;
    const char *ending = pool_format(pool, ": %s", key);
    LIST_EACH(verification, &run->verifications) {
        if (verification->round != run_round(run) || verification->kind != CHECK_ORACLE ||
            verification->paths.count == 0 ||
            !texts_have(&output->paths, verification->paths.items[0])) {
            continue;
        }
        const char *value = NULL;
        LIST_EACH(pair, &verification->evidence) {
            value = text_equal(pair->key, key) || text_ends_with(pair->key, ending) ? pair->value
                                                                                    : value;
        }
        if (!value || (common && !text_equal(common, value))) {
            return NULL;
        }
        common = value;
    }
    return common;
}

/* A name with a number in it, such as a month's, or pandas' own for its index, is data. */
static json_t *lasting_names(const char *text, size_t fewest)
{
    AUTO_JSON *names = text ? json_loads(text, 0, NULL) : NULL;
    bool lasts = json_array_size(names) >= fewest;
    for (size_t i = 0; lasts && i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        lasts = name && fnmatch("@(*[0-9][0-9]*|[-0-9]*|__*)", name, FNM_EXTMATCH) != 0;
    }
    return lasts ? json_incref(names) : NULL;
}

static json_t *pin_package(struct pool *pool, const struct run *run,
                           const struct draft_output *output)
{
    const char *platform = common_fact(pool, run, output, "platform");
    const char *user = common_fact(pool, run, output, "user");
    /* An image that gives up root is no worse for it. */
    return json_pack("{s:s*, s:o*, s:s*}", "name", common_fact(pool, run, output, "name"),
                     "platform", platform ? json_loads(platform, 0, NULL) : NULL, "user",
                     text_equal(user, "root") ? NULL : user);
}

/* A header of one cell is more likely a title. */
static json_t *pin_structure(struct pool *pool, const struct run *run,
                             const struct draft_output *output)
{
    const char *rows = common_fact(pool, run, output, "rows");
    bool has_rows = rows && !text_equal(rows, "0");
    return json_pack("{s:o*, s:o*, s:o*, s:o*}", "sheets",
                     lasting_names(common_fact(pool, run, output, "sheets"), 1), "columns",
                     lasting_names(common_fact(pool, run, output, "columns"), 2), "rows",
                     has_rows ? json_pack("{s:i}", "min", 1) : NULL, "assets",
                     output->has_pages ? json_true() : NULL);
}

bool pin_facts(struct pool *pool, const struct run *run, struct draft_output *output)
{
    AUTO_JSON *with = text_equal(output->oracle, "package")     ? pin_package(pool, run, output)
                      : text_equal(output->oracle, "structure") ? pin_structure(pool, run, output)
                                                                : NULL;
    output->is_pinned = json_object_size(with) > 0;
    if (output->is_pinned) {
        output->with = value_from_json(pool, with);
    }
    return output->is_pinned;
}
