/* ${NAME} under `with`. A value is only ever a piece of one text: it cannot add keys or words. */
#include "quarantine/policy/policy.h"

#include "base/data/map.h"
#include "base/text/text.h"
#include "quarantine/policy/keys.h"

#include <string.h>

struct filler {
    struct reader reader;
    const struct texts *declared;
    const struct pairs *values;
    struct map used;     /* by name */
    struct value strays; /* a list of the names that the policy does not list */
};

/* Names that the policy does not list are left alone: they may be meant for a shell. */
static bool fill_text(struct filler *filler, struct value *value)
{
    struct pool *pool = filler->reader.pool;
    AUTO_BUFFER filled = {0};
    const char *rest = value->text;
    for (const char *open = NULL; (open = strstr(rest, "${"));) {
        size_t length = strcspn(open + 2, "$}");
        const char *name = pool_bytes(pool, open + 2, length);
        bool is_parameter = open[2 + length] == '}' && texts_have(filler->declared, name);
        const char *given = is_parameter ? pairs_get(filler->values, name) : "${";
        if (!given) {
            reader_record(&filler->reader, value, "the parameter %s has no value", name);
            return error_advise(filler->reader.err, "pass --set %s=VALUE", name);
        }
        if (is_parameter) {
            map_put(pool, &filler->used, name, name);
        } else {
            LIST_ADD(pool, &filler->strays.children,
                     (struct value){.text = name, .line = value->line});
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

/* An oracle that looks for the misspelt name itself may well pass. */
static bool check_strays(struct filler *filler)
{
    struct texts unused = {0};
    LIST_EACH(name, filler->declared) {
        if (!map_get(&filler->used, *name)) {
            LIST_ADD(filler->reader.pool, &unused, *name);
        }
    }
    LIST_EACH(stray, &filler->strays.children) {
        if (text_nearest(stray->text, &unused)) {
            return reader_fail_unknown(&filler->reader, stray, "parameter", stray->text, &unused);
        }
    }
    return true;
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
    return check_strays(&filler);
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
