#include "cli/client/remote.h"

#include "base/data/deferred.h"
#include "base/data/json_writer.h"
#include "base/text/text.h"
#include "quarantine/release/publish.h"
#include "report/attest/envelope.h"
#include "report/json.h"

#include <inttypes.h>

bool remote_misunderstood(const struct remote *remote, struct error *err)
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

bool remote_call_for_run(struct remote *remote, struct call *request, struct run *out,
                         struct error *err)
{
    AUTO_POOL pool = {0};
    struct run run;
    LIST_ADD(remote->client.pool, &request->query, (struct pair){"records", "true"});
    request->text_pool = &pool;
    if (!client_call(&remote->client, request, err)) {
        return false;
    }
    if (!codec_decode(&pool, &run_codec, json_object_get(request->reply, "records"), &run, err) ||
        !is_whole(&run)) {
        return remote_misunderstood(remote, err);
    }
    remote->has_more_to_come =
        json_is_true(json_object_get(json_object_get(request->reply, "records"), "more_to_come"));
    json_object_del(request->reply, "records");
    if (!json_is_sound(request->reply)) {
        return remote_misunderstood(remote, err);
    }
    json_decref(remote->report);
    remote->report = json_incref(request->reply);
    pool_free(&remote->run_pool);
    remote->run_pool = pool;
    pool = (struct pool){0};
    *out = run;
    return true;
}

bool remote_ask(struct remote *remote, const char *name, const char *rest, json_t *body,
                struct run *out, struct error *err)
{
    AUTO_CALL request = {client_run_path(&remote->client, name, rest), .body = body};
    return remote_call_for_run(remote, &request, out, err);
}

static bool call_for_json(struct invocation *call, struct call *request, json_t **out,
                          struct error *err)
{
    bool ok = client_call(&call->remote->client, request, err);
    *out = ok ? json_incref(request->reply) : NULL;
    return ok;
}

static bool load(struct invocation *call, const char *name, struct run *out, struct error *err)
{
    return remote_ask(call->remote, name, "", NULL, out, err);
}

static bool cancel(struct invocation *call, const char *name, struct run *out, struct error *err)
{
    return remote_ask(call->remote, name, "/cancel", json_object(), out, err);
}

static bool expire(struct invocation *call, const char *name, struct run *out, struct error *err)
{
    return remote_ask(call->remote, name, "/expire",
                      json_pack("{s:o}", "reason", json_from_text(call->arguments.reason)), out,
                      err);
}

/* Sends a decision, bound to the version that the caller saw, if it saw one. */
static bool decide_on(struct invocation *call, const char *name, const char *rest, json_t *body,
                      struct run *out, struct error *err)
{
    if (call->gate.caller.shown_version != 0) {
        json_object_set_new(body, "version", json_integer(call->gate.caller.shown_version));
    }
    return remote_ask(call->remote, name, rest, body, out, err);
}

static bool review(struct invocation *call, const char *name, struct run *out, struct error *err)
{
    struct review decision;
    return review_from_arguments(&call->arguments, &decision, err) &&
           decide_on(call, name, "/review",
                     json_pack("{s:s, s:o, s:b}", "decision", *LIST_LAST(&call->arguments.operands),
                               "reason", json_from_text(decision.reason), "pilot",
                               decision.is_pilot),
                     out, err) &&
           remote_await_publishing(call->remote, out, err);
}

static bool approve(struct invocation *call, const char *name, struct run *out, struct error *err)
{
    return remote_ask(call->remote, name, "/approve",
                      json_pack("{s:s, s:o}", "decision",
                                approval_choice_names[approval_from_arguments(&call->arguments)],
                                "reason", json_from_text(call->arguments.reason)),
                      out, err);
}

static bool reverify(struct invocation *call, const char *name, struct run *out, struct error *err)
{
    return decide_on(
               call, name, "/reverify",
               json_pack("{s:o}", "policy", json_from_text(call->arguments.order.policy_path)), out,
               err) &&
           remote_await_publishing(call->remote, out, err);
}

/* The service reaches its destinations, but not the folders that clients have released to. */
static bool rollback(struct invocation *call, const char *name, struct run *out,
                     struct recall *out_recall, struct error *err)
{
    bool removes = call->arguments.removes;
    if (!decide_on(call, name, "/rollback",
                   json_pack("{s:o, s:o*}", "reason", json_from_text(call->arguments.reason),
                             "remove", removes ? json_true() : NULL),
                   out, err)) {
        return false;
    }
    if (removes) {
        out_recall->kept = recall_folders(call->pool, out);
        recall_add_publications(call->pool, out, out_recall);
    }
    return true;
}

static bool publish(struct invocation *call, const char *name, const char *target, struct run *out,
                    struct error *err)
{
    return remote_ask(call->remote, name, "/publish",
                      json_pack("{s:o}", "destination", json_from_text(target)), out, err);
}

static bool settle(struct invocation *call, const char *name, struct run *out, struct error *err)
{
    const char *const *words = call->arguments.operands.items;
    return remote_ask(call->remote, name, "/settle",
                      json_pack("{s:o, s:o, s:o}", "destination", json_from_text(words[1]),
                                "decision", json_from_text(words[2]), "reason",
                                json_from_text(call->arguments.reason)),
                      out, err);
}

static bool boundary(struct invocation *call, const char *name, struct boundary *out,
                     struct error *err)
{
    AUTO_CALL request = {client_run_path(&call->remote->client, name, "/boundary")};
    return client_call(&call->remote->client, &request, err) &&
           codec_decode(call->pool, &boundary_codec, request.reply, out, err) &&
           (out->attempt_id || remote_misunderstood(call->remote, err));
}

static void ask_for_all(const struct invocation *call, struct call *request)
{
    if (call->arguments.wants_all) {
        pairs_set(call->pool, &request->query, "limit",
                  pool_format(call->pool, "%" PRId64, LARGEST_SERVED_TEXT));
    }
}

static bool diff(struct invocation *call, const char *before, const char *after,
                 struct comparison *out, struct error *err)
{
    AUTO_CALL request = {client_run_path(&call->remote->client, after, "/diff")};
    pairs_set(call->pool, &request.query, "against", before);
    ask_for_all(call, &request);
    return client_call(&call->remote->client, &request, err) &&
           comparison_from_report(call->pool, request.reply, out, err);
}

static struct texts texts_at(const struct invocation *call, const json_t *object, const char *key)
{
    AUTO_WALK walk = json_walk_items(json_object_get(object, key));
    struct texts texts = {0};
    while (json_walk_next(&walk) && json_is_string(walk.item)) {
        LIST_ADD(call->pool, &texts, pool_text(call->pool, json_string_value(walk.item)));
    }
    return texts;
}

static bool policies(struct invocation *call, struct texts *out, struct error *err)
{
    AUTO_CALL request = {"/v1/policies"};
    bool ok = client_call(&call->remote->client, &request, err);
    *out = texts_at(call, request.reply, "policies");
    return ok;
}

static struct texts warnings(const struct invocation *call, UNUSED const struct run *run)
{
    return texts_at(call, call->remote->report, "warnings");
}

static const char *address(const struct invocation *call)
{
    return call->remote->client.url;
}

/* The service has sent an outline, unless it is too old to know of those. */
static json_t *report(const struct invocation *call, const struct run *run)
{
    json_t *report = must_have(json_copy(call->remote->report));
    if (json_object_get(report, "artifact_count")) {
        report_fill(call->pool, report, run, (struct report_form){call->arguments.wants_compact});
    }
    return report;
}

static void ask_for_count(const struct invocation *call, struct call *request, const char *name,
                          int64_t count)
{
    if (count > 0) {
        pairs_set(call->pool, &request->query, name, pool_format(call->pool, "%" PRId64, count));
    }
}

static bool logs(struct invocation *call, const char *name, json_t **out, struct error *err)
{
    AUTO_CALL request = {client_run_path(&call->remote->client, name, "/logs")};
    ask_for_count(call, &request, "stdout_from", call->arguments.logs_from.stream[0]);
    ask_for_count(call, &request, "stderr_from", call->arguments.logs_from.stream[1]);
    return call_for_json(call, &request, out, err);
}

static bool take_envelope(void *reader, size_t offset, const char *bytes, size_t size,
                          struct error *err)
{
    if (offset == 0) {
        envelope_reader_free(reader);
    }
    return envelope_add(reader, bytes, size, err);
}

static bool attest(struct invocation *call, const char *name, json_t **out, struct error *err)
{
    AUTO_ENVELOPE_READER reader = {0};
    AUTO_CALL request = {
        client_run_path(&call->remote->client, name, "/attest"),
        .body = json_pack("{s:o}", "predicate", json_from_text(call->arguments.predicate)),
        .may_repeat = true, .sink = {take_envelope, &reader}};
    return client_call(&call->remote->client, &request, err) &&
           (envelope_relay(call->pool, &reader, out) || remote_misunderstood(call->remote, err));
}

/* The service is not trusted to have made the text safe for a terminal. */
static bool cat(struct invocation *call, const char *name, const char *path,
                const struct text_sink *sink, json_t **out, struct error *err)
{
    AUTO_CALL request = {client_run_path(&call->remote->client, name, "/preview")};
    AUTO_BUFFER inert = {0};
    pairs_set(call->pool, &request.query, "path", path);
    if (call->arguments.form) {
        pairs_set(call->pool, &request.query, "as", read_form_names[FORM_DOCUMENT]);
    }
    ask_for_count(call, &request, "section", call->arguments.section);
    ask_for_count(call, &request, "line", call->arguments.line);
    ask_for_all(call, &request);
    if (!call_for_json(call, &request, out, err)) {
        return false;
    }
    const json_t *text = json_object_get(*out, "text");
    text_escape_into(&inert, json_string_value(text), json_string_length(text), ESCAPE_KEEP_LINES);
    json_object_del(*out, "text");
    return sink->write(sink->context, buffer_text(&inert), inert.size, err);
}

const struct operations remote_operations = {
    .make = remote_make,
    .retry = remote_retry,
    .load = load,
    .wait = remote_wait,
    .release = remote_release,
    .publish = publish,
    .settle = settle,
    .cancel = cancel,
    .expire = expire,
    .review = review,
    .approve = approve,
    .reverify = reverify,
    .rollback = rollback,
    .list = remote_list,
    .policies = policies,
    .boundary = boundary,
    .diff = diff,
    .warnings = warnings,
    .address = address,
    .report = report,
    .logs = logs,
    .attest = attest,
    .cat = cat,
};
