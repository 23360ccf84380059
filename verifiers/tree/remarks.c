#include "verifiers/tree/remarks.h"

enum {
    MOST_LISTED = 1000,
    MOST_LISTED_IN_RUN = 10000
};

/* An artifact always keeps its first finding of a rule, since its fate rests on that. */
static bool has_room(struct remarks *remarks, const struct finding *finding)
{
    size_t rule = (size_t)(rule_find(finding->rule) - rules);
    size_t *listed = &remarks->listed.of[rule][finding->verdict];
    size_t *in_run =
        remarks->listed_in_run ? &remarks->listed_in_run->of[rule][finding->verdict] : &(size_t){0};
    if (*listed >= MOST_LISTED || (*listed > 0 && *in_run >= MOST_LISTED_IN_RUN)) {
        remarks->unlisted.of[rule][finding->verdict]++;
        return false;
    }
    ++*listed;
    ++*in_run;
    return true;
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

void remarks_add_unlisted(struct remarks *remarks, const struct remarks *from)
{
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        for (enum verdict verdict = 0; verdict <= VERDICT_NOTE; verdict++) {
            remarks->unlisted.of[rule][verdict] += from->unlisted.of[rule][verdict];
        }
    }
}

void remarks_close(struct remarks *remarks, const char *name)
{
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        for (enum verdict verdict = 0; verdict <= VERDICT_NOTE; verdict++) {
            size_t count = remarks->unlisted.of[rule][verdict];
            if (count > 0) {
                const char *message = pool_format(
                    remarks->pool, "%zu more findings of this rule are not listed", count);
                findings_add(remarks->pool, &remarks->findings, rule, name, message)->verdict =
                    verdict;
            }
        }
    }
}
