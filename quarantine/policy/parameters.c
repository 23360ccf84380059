/* ${NAME} under `with`. A value is only ever a piece of one text: it cannot add keys or words. */
#include "quarantine/policy/policy.h"

#include "quarantine/policy/keys.h"

#include <string.h>

struct filler {
    struct reader reader;
    const struct texts *declared;
    const struct pairs *values;
};

/* Names that the policy does not list are left alone: they may be meant for a shell. */
static bool fill_text(struct filler *filler, struct value *value)
{
    struct pool *pool = filler->reader.pool;
    AUTO_BUFFER filled = {0};
    const char *rest = value->text;
    for (const char *open = NULL; (open = strstr(rest, "${"));) {
        size_t length = strcspn(open + 2, "}");
        const char *name = pool_bytes(pool, open + 2, length);
        bool is_parameter = open[2 + length] == '}' && texts_have(filler->declared, name);
        const char *given = is_parameter ? pairs_get(filler->values, name) : "${";
        if (!given) {
            reader_record(&filler->reader, value, "the parameter %s has no value", name);
            return error_advise(filler->reader.err, "pass --set %s=VALUE", name);
        }
        buffer_format(&filled, "%.*s%s", (int)(open - rest), rest, given);
        rest = open + 2 + (is_parameter ? length + 1 : 0);
    }
    value->text = pool_format(pool, "%s%s", buffer_text(&filled), rest);
    return true;
}

static bool fill(struct filler *filler, struct value *value)
{
    /* Aliases share their children, and a text must not be filled twice. */
    value->children.items = (struct value *)pool_bytes(
        filler->reader.pool, value->children.items, value->children.count * sizeof(struct value));
    LIST_EACH(child, &value->children) {
        if (!fill(filler, child)) {
            return false;
        }
    }
    return value->kind != VALUE_STRING || fill_text(filler, value);
}

bool policy_set_parameters(struct pool *pool, struct policy *policy, const struct pairs *values,
                           struct error *err)
{
    struct filler filler = {{pool, err}, &policy->parameters, values};
    LIST_EACH(output, &policy->outputs) {
        LIST_EACH(use, &output->oracles) {
            if (!fill(&filler, &use->with)) {
                return false;
            }
        }
    }
    return true;
}

bool policy_check_parameters(const struct policy *policy, const struct pairs *values,
                             struct error *err)
{
    LIST_EACH(value, values) {
        if (!texts_have(&policy->parameters, value->key)) {
            error_record(err, ERROR_USAGE, "the policy has no parameter called %s", value->key);
            return error_advise(err, "list it there, as `parameters: [%s]`", value->key);
        }
    }
    return true;
}
