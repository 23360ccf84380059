#include "verifiers/client/compare_client.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/text/text.h"

#include <string.h>

#define ROLE "the comparison"
#define ROOM_BESIDE_PATCH (16 * MIB)

void compare_client_close(struct compare_client *client)
{
    helper_stop(&client->helper);
    workspace_remove(&client->workspace);
}

static bool make_workspace(struct compare_client *client, struct error *err)
{
    char id[17];
    random_hex(id, sizeof(id) - 1);
    return workspace_create(client->store->node, client->pool,
                            pool_format(client->pool, "read-%s", id), &client->workspace, err);
}

static bool start(struct compare_client *client, struct error *err)
{
    struct compare_setup *setup = &client->setup;
    struct helper *helper = &client->helper;
    if ((!client->workspace.path && !make_workspace(client, err)) ||
        !workspace_make_folder(&client->workspace, client->pool, "scratch", &setup->scratch, err) ||
        !helper_start(helper, "holdgate-compare", NULL, err)) {
        return false;
    }
    /* JSON takes two bytes for a quote, a backslash or a line break. */
    helper->channel.max_message_size = (size_t)(2 * setup->patch_limit + ROOM_BESIDE_PATCH);
    helper->channel.deadline_ms = client->deadline_ms;
    return helper_ask(helper, ROLE, &compare_setup_codec, setup, NULL, err);
}

static bool diagnose(struct compare_client *client, struct error *err)
{
    return err->code != ERROR_CANCELLED &&
           error_set(err, ERROR_SYSTEM, "%s",
                     helper_diagnose(&client->helper, client->pool, ROLE, err).message);
}

static void escape_all(struct pool *pool, struct texts *texts)
{
    LIST_EACH(text, texts) {
        *text = text_escape(pool, *text);
    }
}

/* A helper that has been taken over can lie about content, but it cannot reach the terminal. */
static bool make_inert(struct pool *pool, struct compare_piece *piece, struct error *err)
{
    struct change *change = &piece->change;
    escape_all(pool, &change->aspects);
    escape_all(pool, &change->notes);
    LIST_EACH(highlight, &piece->highlights) {
        highlight->text = text_escape(pool, highlight->text ? highlight->text : "");
    }
    if (change->patch) {
        AUTO_BUFFER inert = {0};
        text_escape_into(&inert, change->patch, strlen(change->patch), ESCAPE_KEEP_LINES);
        change->patch = pool_text(pool, buffer_text(&inert));
    }
    return change->path || error_set(err, ERROR_SYSTEM, "a change has no path");
}

static bool exchange(struct compare_client *client, const struct change *change,
                     const struct attached_fds *files, const struct piece_sink *sink,
                     struct error *err)
{
    const struct channel *channel = &client->helper.channel;
    if (!channel_send(channel, &change_codec, change, files, err)) {
        return diagnose(client, err);
    }
    for (bool is_done = false; !is_done;) {
        AUTO_POOL pool = {0};
        struct compare_piece piece;
        if (!channel_receive(channel, &pool, &compare_piece_codec, &piece, NULL, err)) {
            return diagnose(client, err);
        }
        if (!make_inert(&pool, &piece, err) || !sink->take(sink->context, &piece, err)) {
            return false;
        }
        is_done = piece.is_last;
    }
    return true;
}

static bool attach(const struct compare_client *client, const struct artifact *side,
                   struct attached_fds *files, struct error *err)
{
    if (!side_is_file(side)) {
        return true;
    }
    if (side->purged) {
        return error_set(err, ERROR_INPUT, "its bytes were purged");
    }
    bool ok =
        blobs_open(&(struct blobs){client->store}, &side->sha256, &files->fds[files->count], err);
    files->count += ok;
    return ok;
}

bool compare_client_compare(struct compare_client *client, const struct change *change,
                            const struct piece_sink *sink, struct error *err)
{
    CLEANUP(attached_fds_close) struct attached_fds files = {0};
    if (clock_monotonic_ms() >= client->deadline_ms) {
        return error_set(err, ERROR_SYSTEM, ROLE " did not finish before its deadline");
    }
    if (!attach(client, &change->before, &files, err) ||
        !attach(client, &change->after, &files, err)) {
        return false;
    }
    bool ok = (client->helper.pid > 0 || start(client, err)) &&
              exchange(client, change, &files, sink, err);
    if (!ok) {
        helper_stop(&client->helper);
    }
    return ok;
}
