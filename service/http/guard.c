#include "service/http/guard.h"

#include "base/text/text.h"
#include "service/identity/actor.h"
#include "service/identity/pipeline.h"
#include "service/routes.h"

#include <string.h>

#define BEARER "Bearer "

static bool check_host_and_origin(const struct exchange *exchange, struct error *err)
{
    const struct listener *listener = &exchange->service->listener;
    const char *host = exchange_header(exchange, "Host");
    const char *origin = exchange_header(exchange, "Origin");
    if (!host || !listener_answers_to(listener, host)) {
        error_record(err, ERROR_FORBIDDEN, "this service does not answer to the name \"%.200s\"",
                     host ? host : "");
        return error_advise(err, "its operator gives it a name with --url");
    }
    return !origin || listener_is_own_origin(listener, origin, host) ||
           error_set(err, ERROR_FORBIDDEN, "requests from the pages of %.200s are refused", origin);
}

/* A {name} in the pattern stands for one part of the path. */
static bool matches(struct pool *pool, const char *pattern, const char *path,
                    const char **out_operand)
{
    size_t head = strcspn(pattern, "{");
    if (!pattern[head] || strncmp(pattern, path, head) != 0) {
        return text_equal(pattern, path);
    }
    size_t length = strcspn(path + head, "/");
    *out_operand = pool_bytes(pool, path + head, length);
    return length > 0 && text_equal(strchr(pattern, '}') + 1, path + head + length);
}

static bool find_route(struct exchange *exchange, struct error *err)
{
    const char *method = text_equal(exchange->method, "HEAD") ? "GET" : exchange->method;
    struct texts allowed = {0};
    for (const struct endpoint *route = routes; route->path; route++) {
        if (!matches(&exchange->pool, route->path, exchange->path, &exchange->operand)) {
            continue;
        }
        if (text_equal(route->method, method)) {
            exchange->route = route;
            return true;
        }
        LIST_ADD(&exchange->pool, &allowed, route->method);
    }
    if (allowed.count == 0) {
        error_record(err, ERROR_NOT_FOUND, "there is nothing at %.200s", exchange->path);
        return error_advise(err, "/v1/openapi.yaml describes the routes");
    }
    const char *methods = texts_join(&exchange->pool, &allowed, ", ");
    exchange->status = MHD_HTTP_METHOD_NOT_ALLOWED;
    reply_header(exchange, "Allow", methods);
    return error_set(err, ERROR_USAGE, "%s takes only %s", exchange->path, methods);
}

const char *session_cookie_name(struct exchange *exchange)
{
    return pool_format(&exchange->pool, "holdgate_%s", exchange->service->listener.port);
}

static bool identify(struct exchange *exchange, struct error *err)
{
    const char *header = exchange_header(exchange, "Authorization");
    const char *bearer =
        header && strncasecmp(header, BEARER, strlen(BEARER)) == 0 ? header + strlen(BEARER) : NULL;
    const char *cookie = header ? NULL
                                : MHD_lookup_connection_value(exchange->connection, MHD_COOKIE_KIND,
                                                              session_cookie_name(exchange));
    struct token token;
    if (!bearer && !cookie) {
        error_record(err, ERROR_UNAUTHORIZED, "this needs a token");
        return error_advise(err, "send the header Authorization: Bearer TOKEN");
    }
    if (pipeline_token_is(bearer)) {
        /* It cannot be revoked, and may well expire during an upload, so it is checked once. */
        return exchange->caller.name || pipeline_token_admit(exchange, bearer, err);
    }
    if (!tokens_find(exchange->gate.store->ledger, &exchange->pool, bearer ? bearer : cookie,
                     &token, err)) {
        return false;
    }
    if (token.kind != (bearer ? TOKEN_LASTING : TOKEN_SESSION)) {
        error_record(err, ERROR_UNAUTHORIZED, "this token cannot be used in this way");
        return error_advise(err,
                            "the operator makes one for programs with `holdgate token create`");
    }
    /* A browser sends the cookie by itself, and with every change it also says where from. */
    if (cookie && !text_equal(exchange->route->method, "GET") &&
        !exchange_header(exchange, "Origin")) {
        return error_set(err, ERROR_FORBIDDEN,
                         "a change made with a session needs an Origin header");
    }
    token.name = token_actor(&token);
    exchange->caller = token;
    exchange->gate.caller =
        (struct caller){token.name, token.project, .is_client = true, token.role};
    return true;
}

static bool check_query(struct exchange *exchange, struct error *err)
{
    const char *known = exchange->route->parameters ? exchange->route->parameters : "";
    struct pairs given;
    if (!exchange_parameters(exchange, &given, err)) {
        return false;
    }
    LIST_EACH(parameter, &given) {
        if (!*parameter->key || !text_is_one_of(parameter->key, known)) {
            error_record(err, ERROR_USAGE, "there is no parameter \"%.100s\" here", parameter->key);
            return *known && error_advise(err, "there are these: %s", known);
        }
        /* Only the first would count. */
        if (!text_equal(parameter->key, "label") &&
            parameter->value != exchange_parameter(exchange, parameter->key)) {
            return error_set(err, ERROR_USAGE, "the parameter %s is given twice", parameter->key);
        }
        if (!parameter->value) {
            return error_set(err, ERROR_USAGE, "the parameter %s needs a value", parameter->key);
        }
    }
    return exchange_flag(exchange, "records", &(bool){false}, err);
}

/* A project gets no more connections than it leaves free, so there is always room for another. */
static bool take_share(struct exchange *exchange, struct error *err)
{
    struct service *service = exchange->service;
    const char *project = exchange->gate.caller.project;
    exchange->share = share_of(&service->shares, project);
    if (++exchange->share->requests <= MOST_CONNECTIONS - service->requests) {
        return true;
    }
    reply_header(exchange, "Connection", "close");
    return error_set(err, ERROR_BUSY, "the project %s has too many requests under way", project);
}

bool guard_readmit(struct exchange *exchange, struct error *err)
{
    return identify(exchange, err);
}

bool guard_admit(struct exchange *exchange, struct error *err)
{
    struct service *service = exchange->service;
    exchange->gate =
        (struct gate){&exchange->pool, .store_location = service->stores.address.folder,
                      .policies = service->settings.policies, .echo_fd = -1};
    if (service->phase == PHASE_CLOSING) {
        return error_set(err, ERROR_BUSY, "the service is stopping");
    }
    if (!check_host_and_origin(exchange, err) || !find_route(exchange, err) ||
        !stores_take(&service->stores, &exchange->gate.store, err)) {
        return false;
    }
    /* A link to the desk may pick up a query on its way. */
    return exchange->route->audience == PUBLIC ||
           (identify(exchange, err) && take_share(exchange, err) &&
            permission_check_role(&exchange->gate.caller, exchange->route->audience, err) &&
            check_query(exchange, err));
}
