/* Looking at a service's runs. */
#include "cli/client/remote.h"

#include "base/text/text.h"
#include "cli/print.h"
#include "cli/text_report.h"

#include <inttypes.h>
#include <string.h>

static bool misunderstood(const struct remote *remote, struct error *err)
{
    return error_set(err, ERROR_SYSTEM,
                     "the answer of %s makes no sense to this version of Holdgate",
                     remote->client.url);
}

static bool is_whole(const struct run *run)
{
    bool is_whole = run->request.run_id && run->request.attempt_id && run->history.count > 0;
    LIST_EACH(artifact, &run->artifacts) {
        is_whole =
            is_whole && artifact->path && (artifact->kind != ARTIFACT_LINK || artifact->target);
    }
    return is_whole;
}

bool remote_call_for_run(struct remote *remote, struct call *call, struct error *err)
{
    struct gate *gate = &remote->call->gate;
    AUTO_POOL pool = {0};
    struct run run;
    LIST_ADD(gate->pool, &call->query, (struct pair){"records", "true"});
    if (!client_call(&remote->client, call, err)) {
        return false;
    }
    if (!codec_decode(&pool, &run_codec, json_object_get(call->reply, "records"), &run, err) ||
        !is_whole(&run)) {
        return misunderstood(remote, err);
    }
    json_object_del(call->reply, "records");
    json_decref(gate->relayed_report);
    gate->relayed_report = json_incref(call->reply);
    pool_free(&remote->run_pool);
    remote->run = run;
    remote->run_pool = pool;
    pool = (struct pool){0};
    return true;
}

bool remote_ask(struct remote *remote, const char *name, const char *rest, json_t *body,
                struct error *err)
{
    AUTO_CALL call = {client_run_path(&remote->client, name, rest), .body = body};
    return remote_call_for_run(remote, &call, err);
}

bool remote_fail_by_state(struct remote *remote, const char *name, struct error *err)
{
    struct error first_one_matters;
    return err->code == ERROR_REFUSED && remote_ask(remote, name, "", NULL, &first_one_matters) &&
           fail_by_state(remote->call, &remote->run, err);
}

bool remote_show(struct remote *remote, struct error *err)
{
    if (!remote_ask(remote, remote->call->arguments.operands.items[0], "", NULL, err)) {
        return false;
    }
    show_run(remote->call, &remote->run);
    return true;
}

static const char *age_text(struct pool *pool, int64_t age_ms)
{
    return age_ms > 0 ? pool_format(pool, "%" PRId64 "ms", age_ms) : NULL;
}

static struct pairs query_for(struct pool *pool, const struct run_filter *filter)
{
    const struct pair parameters[] = {
        {"state", filter->state},
        {"q", filter->search},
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
    struct pool *pool = remote->call->pool;
    AUTO_CALL call = {"/v1/runs", query_for(pool, filter)};
    if (!client_call(&remote->client, &call, err)) {
        return false;
    }
    const json_t *runs = json_object_get(call.reply, "runs");
    for (size_t i = 0; i < json_array_size(runs); i++) {
        struct run_summary summary;
        if (!codec_decode(pool, &run_summary_codec, json_array_get(runs, i), &summary, err) ||
            !summary.created_at) {
            return misunderstood(remote, err);
        }
        LIST_ADD(pool, all, summary);
    }
    filter->before = all->next =
        pool_text(pool, json_string_value(json_object_get(call.reply, "next")));
    filter->limit -= (int64_t)MAX(json_array_size(runs), 1);
    return json_is_array(runs) || misunderstood(remote, err);
}

bool remote_list(struct remote *remote, struct error *err)
{
    struct run_filter filter = remote->call->arguments.filter;
    struct run_page all = {0};
    do {
        if (!add_page(remote, &filter, &all, err)) {
            return false;
        }
    } while (all.next && filter.limit > 0);
    show_list(remote->call, &all);
    return true;
}

static void print_log(const json_t *log, const struct log_record *record, FILE *stream)
{
    const char *text = json_string_value(json_object_get(log, "text"));
    AUTO_BUFFER inert = {0};
    text_escape_into(&inert, text, text ? strlen(text) : 0, ESCAPE_KEEP_LINES);
    show_log(buffer_text(&inert), record, stream);
}

bool remote_print_logs(struct remote *remote, FILE *for_stdout, struct error *err)
{
    AUTO_CALL call = {client_run_path(&remote->client, remote->run.request.attempt_id, "/logs")};
    if (!client_call(&remote->client, &call, err)) {
        return false;
    }
    const json_t *logs = json_object_get(call.reply, "logs");
    print_log(json_object_get(logs, "stdout"), &remote->run.receipt.stdout_log, for_stdout);
    print_log(json_object_get(logs, "stderr"), &remote->run.receipt.stderr_log, stderr);
    return true;
}

bool remote_logs(struct remote *remote, struct error *err)
{
    const char *name = remote->call->arguments.operands.items[0];
    if (remote->call->arguments.wants_json) {
        AUTO_CALL call = {client_run_path(&remote->client, name, "/logs")};
        if (!client_call(&remote->client, &call, err)) {
            return false;
        }
        print_json(json_incref(call.reply));
        return true;
    }
    if (!remote_ask(remote, name, "", NULL, err) || !remote_print_logs(remote, stdout, err)) {
        return false;
    }
    show_oracle_logs(remote->call->pool, &remote->run);
    return true;
}
