#include "verifiers/tree/collector.h"

enum {
    MOST_LISTED = 1000,
    MOST_LISTED_IN_RUN = 10000
};

/* An artifact always keeps its first finding of a rule, since its fate rests on that. */
static bool has_room(struct collector *findings, const struct finding *finding)
{
    size_t rule = (size_t)(rule_find(finding->rule) - rules);
    size_t *listed = &findings->listed.of[rule][finding->verdict];
    size_t *in_run = findings->listed_in_run ? &findings->listed_in_run->of[rule][finding->verdict]
                                             : &(size_t){0};
    if (*listed >= MOST_LISTED || (*listed > 0 && *in_run >= MOST_LISTED_IN_RUN)) {
        findings->unlisted.of[rule][finding->verdict]++;
        return false;
    }
    ++*listed;
    ++*in_run;
    return true;
}

void collector_keep(struct collector *findings, const struct texts *above,
                    const struct finding *finding)
{
    if (!has_room(findings, finding)) {
        return;
    }
    struct finding copy = *finding;
    copy.message = pool_text(findings->pool, finding->message);
    copy.subject = pool_text(findings->pool, finding->subject);
    copy.path = (struct texts){0};
    LIST_EACH(name, above) {
        LIST_ADD(findings->pool, &copy.path, pool_text(findings->pool, *name));
    }
    LIST_EACH(name, &finding->path) {
        LIST_ADD(findings->pool, &copy.path, pool_text(findings->pool, *name));
    }
    LIST_ADD(findings->pool, &findings->kept, copy);
}

void collector_add(struct collector *findings, enum rule_id rule, const char *name,
                   const char *message)
{
    AUTO_POOL scratch = {0};
    struct findings one = {0};
    collector_keep(findings, &(struct texts){0}, findings_add(&scratch, &one, rule, name, message));
}

void collector_format(struct collector *findings, enum rule_id rule, const char *name,
                      const char *format, ...)
{
    AUTO_POOL scratch = {0};
    va_list args;
    va_start(args, format);
    collector_add(findings, rule, name, pool_vformat(&scratch, format, args));
    va_end(args);
}

void collector_add_unlisted(struct collector *findings, const struct collector *from)
{
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        for (enum verdict verdict = 0; verdict <= VERDICT_NOTE; verdict++) {
            findings->unlisted.of[rule][verdict] += from->unlisted.of[rule][verdict];
        }
    }
}

void collector_close(struct collector *findings, const char *name)
{
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        for (enum verdict verdict = 0; verdict <= VERDICT_NOTE; verdict++) {
            size_t count = findings->unlisted.of[rule][verdict];
            if (count > 0) {
                const char *message = pool_format(
                    findings->pool, "%zu more findings of this rule are not listed", count);
                findings_add(findings->pool, &findings->kept, rule, name, message)->verdict =
                    verdict;
            }
        }
    }
}
