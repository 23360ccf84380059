/* Reading the files that a service holds. */
#include "cli/client/remote.h"

#include "base/text/text.h"
#include "cli/commands/reading.h"
#include "cli/print.h"

#include <inttypes.h>

static void ask_for_all(const struct invocation *invocation, struct call *call)
{
    if (invocation->arguments.wants_all) {
        pairs_set(invocation->pool, &call->query, "limit",
                  pool_format(invocation->pool, "%" PRId64, LARGEST_SERVED_TEXT));
    }
}

bool remote_cat(struct remote *remote, struct error *err)
{
    struct pool *pool = remote->call->pool;
    const struct arguments *arguments = &remote->call->arguments;
    AUTO_CALL call = {client_run_path(&remote->client, arguments->operands.items[0], "/preview")};
    AUTO_BUFFER inert = {0};
    struct preview preview;
    pairs_set(pool, &call.query, "path", arguments->operands.items[1]);
    ask_for_all(remote->call, &call);
    if (!client_call(&remote->client, &call, err) ||
        !codec_decode(pool, &preview_codec, call.reply, &preview, err)) {
        return false;
    }
    if (arguments->wants_json) {
        print_json(json_incref(call.reply));
        return true;
    }
    const json_t *text = json_object_get(call.reply, "text");
    text_escape_into(&inert, json_string_value(text), json_string_length(text), ESCAPE_KEEP_LINES);
    fputs(buffer_text(&inert), stdout);
    show_preview_notes(pool, &preview, inert.size > 0 && inert.bytes[inert.size - 1] != '\n');
    return true;
}

bool remote_diff(struct remote *remote, struct error *err)
{
    struct pool *pool = remote->call->pool;
    const struct texts *runs = &remote->call->arguments.operands;
    AUTO_CALL call = {client_run_path(&remote->client, *LIST_LAST(runs), "/diff")};
    struct comparison comparison;
    pairs_set(pool, &call.query, "against", runs->count > 1 ? runs->items[0] : NULL);
    ask_for_all(remote->call, &call);
    if (!client_call(&remote->client, &call, err) ||
        !comparison_from_report(pool, call.reply, &comparison, err)) {
        return false;
    }
    show_comparison(remote->call, &comparison);
    return true;
}
