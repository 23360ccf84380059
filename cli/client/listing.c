/* Listing a service's runs, a page at a time. */
#include "cli/client/remote.h"

#include <inttypes.h>

static const char *age_text(struct pool *pool, int64_t age_ms)
{
    return age_ms > 0 ? pool_format(pool, "%" PRId64 "ms", age_ms) : NULL;
}

static struct pairs query_for(struct pool *pool, const struct run_filter *filter)
{
    const struct pair parameters[] = {
        {"state", filter->state},
        {"q", filter->search},
        {"contains", filter->contains},
        {"from", filter->built_on},
        {"deferred", filter->is_deferred ? "true" : NULL},
        {"digest", filter->digest},
        {"policy", filter->policy},
        {"released", filter->was_released ? "true" : NULL},
        {"newer_than", age_text(pool, filter->newer_than_ms)},
        {"older_than", age_text(pool, filter->older_than_ms)},
        {"before", filter->before},
        {"limit", pool_format(pool, "%" PRId64, MIN(filter->limit, LARGEST_PAGE))},
    };
    struct pairs query = {0};
    for (size_t i = 0; i < COUNT_OF(parameters); i++) {
        LIST_ADD(pool, &query, parameters[i]);
    }
    LIST_EACH(label, &filter->labels) {
        LIST_ADD(pool, &query,
                 (struct pair){"label", pool_format(pool, "%s=%s", label->key, label->value)});
    }
    return query;
}

static bool add_page(struct remote *remote, struct run_filter *filter, struct run_page *all,
                     struct error *err)
{
    struct pool *pool = remote->client.pool;
    AUTO_CALL call = {"/v1/runs", query_for(pool, filter)};
    if (!client_call(&remote->client, &call, err)) {
        return false;
    }
    const json_t *runs = json_object_get(call.reply, "runs");
    for (size_t i = 0; i < json_array_size(runs); i++) {
        struct run_summary summary;
        if (!codec_decode(pool, &run_summary_codec, json_array_get(runs, i), &summary, err) ||
            !summary.created_at) {
            return remote_misunderstood(remote, err);
        }
        LIST_ADD(pool, all, summary);
    }
    all->unindexed = json_integer_value(json_object_get(call.reply, "unindexed"));
    filter->before = all->next =
        pool_text(pool, json_string_value(json_object_get(call.reply, "next")));
    filter->limit -= (int64_t)MAX(json_array_size(runs), 1);
    return json_is_array(runs) || remote_misunderstood(remote, err);
}

bool remote_list(struct invocation *call, struct run_page *out, struct error *err)
{
    struct run_filter filter = call->arguments.filter;
    *out = (struct run_page){0};
    do {
        if (!add_page(call->remote, &filter, out, err)) {
            return false;
        }
    } while (out->next && filter.limit > 0);
    return true;
}
