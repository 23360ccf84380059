#include "verifiers/client/reader_client.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/text/text.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define ROLE "the reader"
#define LARGEST_PIECE (4 * MIB)

void reader_client_close(struct reader_client *client)
{
    helper_stop(&client->helper);
    workspace_remove(&client->workspace);
}

static bool make_workspace(struct reader_client *client, struct error *err)
{
    char id[17];
    random_hex(id, sizeof(id) - 1);
    return workspace_create(client->store ? client->store->node : NULL, client->pool,
                            pool_format(client->pool, "read-%s", id), &client->workspace, err);
}

static bool start(struct reader_client *client, struct error *err)
{
    struct reader_setup setup = {.limits = client->limits};
    struct helper *helper = &client->helper;
    if ((!client->workspace.path && !make_workspace(client, err)) ||
        !workspace_make_folder(&client->workspace, client->pool, "scratch", &setup.scratch, err) ||
        !helper_start(helper, "holdgate-read", NULL, err)) {
        return false;
    }
    helper->channel.max_message_size = LARGEST_PIECE;
    helper->channel.deadline_ms = clock_monotonic_ms() + client->timeout_ms;
    return helper_ask(helper, ROLE, &reader_setup_codec, &setup, NULL, err);
}

static bool diagnose(struct reader_client *client, struct error *err)
{
    return err->code != ERROR_CANCELLED &&
           error_set(err, ERROR_SYSTEM, "%s",
                     helper_diagnose(&client->helper, client->pool, ROLE, err).message);
}

static bool receive(struct reader_client *client, struct pool *pool, struct read_piece *out,
                    struct error *err)
{
    struct channel *channel = &client->helper.channel;
    channel->deadline_ms = clock_monotonic_ms() + client->timeout_ms;
    bool ok = channel_receive(channel, pool, &read_piece_codec, out, NULL, err);
    client->timeout_ms = channel->deadline_ms - clock_monotonic_ms();
    return ok || diagnose(client, err);
}

/* A helper that has been taken over can lie about content, but it cannot reach the terminal. */
static bool pass_on(const char *text, const struct text_sink *sink, struct error *err)
{
    AUTO_BUFFER inert = {0};
    text_escape_into(&inert, text, strlen(text), ESCAPE_KEEP_LINES);
    return sink->write(sink->context, buffer_text(&inert), inert.size, err);
}

static struct texts escape_all(struct pool *pool, const struct texts *texts)
{
    struct texts inert = {0};
    LIST_EACH(text, texts) {
        LIST_ADD(pool, &inert, text_escape(pool, *text));
    }
    return inert;
}

static bool conclude(struct pool *pool, const struct read_piece *last, struct preview *out,
                     struct error *err)
{
    if (last->problem) {
        return error_set(err, ERROR_INPUT, "%s", last->problem);
    }
    *out = last->preview;
    out->notes = escape_all(pool, &last->preview.notes);
    out->sections = escape_all(pool, &last->preview.sections);
    out->view = out->view ? text_escape(pool, out->view) : NULL;
    return true;
}

static bool exchange(struct reader_client *client, const struct read_request *request,
                     const struct attached_fds *file, const struct text_sink *sink,
                     struct preview *out, struct error *err)
{
    client->helper.channel.deadline_ms = clock_monotonic_ms() + client->timeout_ms;
    if (!channel_send(&client->helper.channel, &read_request_codec, request, file, err)) {
        return diagnose(client, err);
    }
    for (;;) {
        AUTO_POOL pool = {0};
        struct read_piece piece;
        if (!receive(client, &pool, &piece, err)) {
            return false;
        }
        if (!piece.text) {
            return conclude(client->pool, &piece, out, err);
        }
        if (sink && !pass_on(piece.text, sink, err)) {
            return false;
        }
    }
}

static bool ask(struct reader_client *client, const struct read_request *request,
                const struct attached_fds *file, const struct text_sink *sink, struct preview *out,
                struct error *err)
{
    bool ok = (client->helper.pid > 0 || start(client, err)) &&
              exchange(client, request, file, sink, out, err);
    if (!ok) {
        helper_stop(&client->helper);
    }
    return ok;
}

bool reader_client_mask(struct reader_client *client, char *bytes, size_t size, struct error *err)
{
    CLEANUP(attached_fds_close) struct attached_fds file = {{memfd_create("log", MFD_CLOEXEC)}, 1};
    struct read_request request = {"", (int64_t)size, .only_masks = true};
    return (fd_write_all(file.fds[0], bytes, size) || error_errno(err, "cannot copy a log")) &&
           ask(client, &request, &file, NULL, &(struct preview){0}, err) &&
           (pread(file.fds[0], bytes, size, 0) == request.size ||
            error_errno(err, "cannot copy a log"));
}

bool reader_client_read(struct reader_client *client, const struct digest *blob,
                        const struct read_request *request, const struct text_sink *sink,
                        struct preview *out, struct error *err)
{
    const struct blobs blobs = {client->store};
    CLEANUP(attached_fds_close) struct attached_fds file = {{-1}, 1};
    if (client->timeout_ms <= 0) {
        return error_set(err, ERROR_SYSTEM, ROLE " did not finish before its deadline");
    }
    return blobs_open(&blobs, blob, &file.fds[0], err) &&
           ask(client, request, &file, sink, out, err);
}
