/* The commands that start the service, and say who may call it. */
#include "cli/command.h"

#include "base/os/clock.h"
#include "base/text/text.h"
#include "cli/print.h"
#include "report/json.h"
#include "service/identity/actor.h"
#include "store/ledger/tokens.h"

#include <string.h>

bool command_serve(struct invocation *call, struct error *err)
{
    struct settings *settings = &call->arguments.service;
    settings->signatures = call->gate.signatures;
    settings->signing_key = call->arguments.key;
    settings->signer = call->arguments.signer;
    settings->wants_json = call->arguments.wants_json;
    settings->is_quiet = call->arguments.is_quiet;
    struct store_address address;
    if (!store_address_for(call, &address, err) || !settings_check(settings, err)) {
        return false;
    }
    settings->store = address.folder;
    char *argv[] = {pool_text(call->pool, "holdgate-serve"),
                    codec_dump(call->pool, &settings_codec, settings), NULL};
    return become_helper(call->pool, argv[0], argv, err);
}

bool command_worker(struct invocation *call, struct error *err)
{
    call->arguments.service.is_worker_only = true;
    return command_serve(call, err);
}

static json_t *report_token(const struct token *token)
{
    json_t *report = codec_encode(&token_codec, token);
    json_object_del(report, "kind");
    json_object_del(report, "parent_id");
    return report;
}

bool command_token_create(struct invocation *call, struct error *err)
{
    const struct arguments *arguments = &call->arguments;
    const char *secret = NULL;
    int role = 0;
    if (arguments->lifetime_ms <= 0 || arguments->lifetime_ms > 3650 * DAY_MS) {
        return error_set(err, ERROR_USAGE, "a token lasts for some time, and at most 3650d");
    }
    if (!choose_word("role", arguments->role, role_names, &role, err)) {
        return false;
    }
    struct token token = {
        .name = arguments->operands.items[0],
        .project = arguments->project ? arguments->project : DEFAULT_PROJECT,
        .role = (enum role)role,
        .expires_at = clock_now_ms() + arguments->lifetime_ms,
    };
    if (!tokens_issue(call->gate.store->ledger, call->pool, &token, &secret, err)) {
        return false;
    }
    if (arguments->wants_json) {
        json_t *report = json_pack("{s:i, s:s}", "format", REPORT_FORMAT, "token", secret);
        json_object_update_new(report, report_token(&token));
        print_json(report);
        return true;
    }
    if (!arguments->is_quiet) {
        fprintf(stderr,
                "Token %s makes %s a%s %s in the project %s until %.10s. It is shown only now:\n",
                token.id, token.name, token.role == ROLE_ADMIN ? "n" : "", role_names[role],
                token.project, time_format(token.expires_at).text);
    }
    puts(secret);
    return true;
}

static void print_tokens(const struct tokens *tokens)
{
    int name_width = (int)strlen("NAME");
    int project_width = (int)strlen("PROJECT");
    LIST_EACH(token, tokens) {
        name_width = MAX(name_width, (int)strlen(token->name));
        project_width = MAX(project_width, (int)strlen(token->project));
    }
    print_safe(STYLE_FAINT, "%-12s  %-*s  %-*s  %-9s  %s", "ID", name_width, "NAME", project_width,
               "PROJECT", "ROLE", "EXPIRES (UTC)");
    putchar('\n');
    LIST_EACH(token, tokens) {
        print_safe(STYLE_PLAIN, "%-12s  %-*s  %-*s  %-9s  %.*s", token->id, name_width, token->name,
                   project_width, token->project, role_names[token->role],
                   token->kind == TOKEN_SESSION ? 16 : 10, time_format(token->expires_at).text);
        print_safe(STYLE_BAD, "%s", token->expires_at <= clock_now_ms() ? " expired" : "");
        putchar('\n');
    }
}

bool command_token_list(struct invocation *call, struct error *err)
{
    struct tokens tokens;
    if (!tokens_list(call->gate.store->ledger, call->pool,
                     call->arguments.wants_sessions ? TOKEN_SESSION : TOKEN_LASTING, &tokens,
                     err)) {
        return false;
    }
    LIST_EACH(token, &tokens) {
        token->name = token_actor(token);
    }
    if (call->arguments.wants_json) {
        json_t *array = json_array();
        LIST_EACH(token, &tokens) {
            json_array_append_new(array, report_token(token));
        }
        print_json_under("tokens", array);
    } else if (tokens.count > 0) {
        print_tokens(&tokens);
    } else {
        puts(call->arguments.wants_sessions ? "No sessions." : "No tokens.");
    }
    return true;
}

bool command_token_revoke(struct invocation *call, struct error *err)
{
    const char *id = call->arguments.operands.items[0];
    if (!tokens_revoke(call->gate.store->ledger, id, err)) {
        return err->code == ERROR_NOT_FOUND &&
               error_advise(err, "`holdgate token list` shows the ids");
    }
    if (call->arguments.wants_json) {
        print_json_under("revoked", json_from_text(id));
    } else if (!call->arguments.is_quiet) {
        printf("Revoked %s.\n", id);
    }
    return true;
}
