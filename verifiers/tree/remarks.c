#include "verifiers/tree/remarks.h"

enum {
    MOST_LISTED = 1000
};

static bool has_room(struct remarks *remarks, const struct finding *finding)
{
    return remarks->counts[rule_find(finding->rule) - rules][finding->verdict]++ < MOST_LISTED;
}

void remarks_keep(struct remarks *remarks, const struct texts *above, const struct finding *finding)
{
    if (!has_room(remarks, finding)) {
        return;
    }
    struct finding copy = *finding;
    copy.message = pool_text(remarks->pool, finding->message);
    copy.path = (struct texts){0};
    LIST_EACH(name, above) {
        LIST_ADD(remarks->pool, &copy.path, pool_text(remarks->pool, *name));
    }
    LIST_EACH(name, &finding->path) {
        LIST_ADD(remarks->pool, &copy.path, pool_text(remarks->pool, *name));
    }
    LIST_ADD(remarks->pool, &remarks->findings, copy);
}

void remarks_add(struct remarks *remarks, enum rule_id rule, const char *name, const char *message)
{
    AUTO_POOL scratch = {0};
    struct findings one = {0};
    remarks_keep(remarks, &(struct texts){0}, findings_add(&scratch, &one, rule, name, message));
}

void remarks_format(struct remarks *remarks, enum rule_id rule, const char *name,
                    const char *format, ...)
{
    AUTO_POOL scratch = {0};
    va_list args;
    va_start(args, format);
    remarks_add(remarks, rule, name, pool_vformat(&scratch, format, args));
    va_end(args);
}

void remarks_close(struct remarks *remarks, const char *name)
{
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        for (enum verdict verdict = 0; verdict <= VERDICT_NOTE; verdict++) {
            size_t count = remarks->counts[rule][verdict];
            if (count > MOST_LISTED) {
                const char *message =
                    pool_format(remarks->pool, "%zu more findings of this rule are not listed",
                                count - MOST_LISTED);
                findings_add(remarks->pool, &remarks->findings, rule, name, message)->verdict =
                    verdict;
            }
        }
    }
}
