#include "oracles/client.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/os/interrupt.h"
#include "base/text/path.h"
#include "oracles/debug.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* The host keeps the oracle's deadline. This is on top, in case the host itself hangs. */
#define HOST_MARGIN_MS (2 * MINUTE_MS)
enum {
    HANG_UP_WAIT_MS = 5000
};

bool read_only_view_make(struct pool *pool, const struct blobs *blobs,
                         const struct artifacts *contents, struct read_only_view *out,
                         struct error *err)
{
    *out = (struct read_only_view){.contents = *contents};
    if (contents->count == 0) {
        out->path = path_join(pool, blobs->workspace->path, "nothing");
        return (folder_make(AT_FDCWD, out->path, 0755) && chmod(out->path, 0755) == 0) ||
               error_errno(err, "cannot make %s", out->path);
    }
    if (!workspace_make_folder(blobs->workspace, pool, "view", &out->path, err)) {
        return false;
    }
    AUTO_CLOSE int fd = folder_open(AT_FDCWD, out->path);
    return blobs_lay_out(blobs, contents, fd, LAYOUT_VIEW, err);
}

/* It is hashed, as a view's files are, so the digest on record is that of the bytes loaded. */
static bool place_plugin(struct pool *pool, const struct blobs *blobs, const struct digest *plugin,
                         const char **out_path, struct error *err)
{
    *out_path = pool_format(pool, "%s/oracle-%s.so", blobs->workspace->path, plugin->hex);
    if (blobs_link(blobs, plugin, AT_FDCWD, *out_path) || errno == EEXIST) {
        return blobs_check(blobs, plugin, err);
    }
    AUTO_CLOSE int fd = open(*out_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0) {
        return errno == EEXIST || error_errno(err, "cannot make %s", *out_path);
    }
    fchmod(fd, 0644); /* whatever the umask, since the oracle may run as another user */
    bool ok = blobs_copy(blobs, plugin, fd, err);
    if (!ok) {
        unlink(*out_path);
    }
    return ok;
}

bool oracle_client_start(struct oracle_client *out, struct pool *pool, const struct blobs *blobs,
                         const struct digest *plugin, struct oracle_setting *setting,
                         const struct texts *debug_wrapper, struct error *err)
{
    if (!place_plugin(pool, blobs, plugin, &setting->plugin_path, err) ||
        !workspace_make_folder(blobs->workspace, pool, "oracle", &setting->scratch, err)) {
        return false;
    }
    if (debug_wrapper) {
        *out = (struct oracle_client){.debug_wrapper = debug_wrapper,
                                      .debug_folder = setting->scratch};
        return debug_file_write(setting->scratch, "setting", &oracle_setting_codec, setting, err);
    }

    /* The loader reads this once, as the host starts. */
    struct pairs environment = {0};
    const char *libraries = pairs_get(&setting->environment, "LD_LIBRARY_PATH");
    if (libraries) {
        pairs_set(pool, &environment, "LD_LIBRARY_PATH", libraries);
    }
    *out = (struct oracle_client){.timeout_ms = setting->limits.wall_ms + HOST_MARGIN_MS};
    if (helper_start(&out->host, "holdgate-oracle-host", pairs_to_environ(pool, &environment),
                     &out->failure)) {
        channel_send(&out->host.channel, &oracle_setting_codec, setting, NULL, &out->failure);
    }
    return true;
}

static const char *rule_name_for(struct pool *pool, const struct finding *finding)
{
    const char *word = finding->rule ? finding->rule : "";
    size_t length =
        strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-");
    if (length == 0 || word[length] != '\0') {
        word = finding->verdict == VERDICT_FAIL   ? "failed"
               : verdict_blocks(finding->verdict) ? "unknown"
                                                  : "note";
    }
    return pool_format(pool, "%s.%.40s", family_names[FAMILY_ORACLE], word);
}

static void vet_finding(struct pool *pool, struct finding *finding)
{
    const struct rule *ours = rule_find(finding->rule);
    finding->message = finding->message ? finding->message : "";
    finding->waiver = NULL;
    if (ours && rule_family(ours) == FAMILY_CHECK) {
        finding->verdict = ours->verdict;
        finding->remedy = ours->remedy;
        return;
    }
    finding->rule = rule_name_for(pool, finding);
    finding->verdict = finding->verdict == VERDICT_PASS ? VERDICT_NOTE : finding->verdict;
    finding->remedy = finding->verdict == VERDICT_FAIL
                          ? "correct the job, and run it again"
                          : "read what the oracle printed, with `holdgate logs`";
}

void answer_thin_out(struct pool *pool, size_t *said_so_far, struct answer *answer)
{
    enum {
        MOST_LISTED_IN_RUN = 10000
    };
    struct findings *findings = &answer->findings;
    size_t count = findings->count;
    if (*said_so_far >= MOST_LISTED_IN_RUN && count > 2) {
        size_t kept = 0;
        while (kept + 1 < count && findings->items[kept].verdict != answer->verdict) {
            kept++;
        }
        findings->items[0] = findings->items[kept];
        findings->count = 1;
        answer_note_unlisted(pool, answer, count - 1);
        vet_finding(pool, LIST_LAST(findings));
    }
    *said_so_far += count;
}

/* The answer passed through the plugin's own process, so nothing in it is taken on trust. */
static void vet(struct pool *pool, struct answer *answer)
{
    answer->verdict = answer->verdict == VERDICT_NOTE ? VERDICT_UNKNOWN : answer->verdict;
    LIST_EACH(finding, &answer->findings) {
        vet_finding(pool, finding);
        answer->verdict = verdict_worst(answer->verdict, finding->verdict);
    }
    LIST_EACH(option, &answer->options) {
        option->name = option->name ? option->name : "";
    }
}

void oracle_client_send(struct oracle_client *client, const struct question *question)
{
    struct channel *channel = &client->host.channel;
    channel->deadline_ms = clock_monotonic_ms() + client->timeout_ms;
    client->question = *question;
    client->was_sent = client->host.pid > 0 &&
                       channel_send(channel, &question_codec, question, NULL, &client->failure);
}

bool oracle_client_ask(struct oracle_client *client, struct pool *pool,
                       const struct question *question, struct answer *out, struct error *err)
{
    oracle_client_send(client, question);
    return oracle_client_receive(client, pool, out, err);
}

bool oracle_client_receive(struct oracle_client *client, struct pool *pool, struct answer *out,
                           struct error *err)
{
    if (client->debug_wrapper) {
        bool ok = debug_call(pool, client->debug_folder, client->debug_wrapper, &client->question,
                             out, err);
        vet(pool, out);
        return ok;
    }
    struct channel *channel = &client->host.channel;
    channel->deadline_ms = MAX(channel->deadline_ms, clock_monotonic_ms() + HOST_MARGIN_MS);
    if (client->was_sent &&
        channel_receive(channel, pool, &answer_codec, out, NULL, &client->failure)) {
        vet(pool, out);
        return true;
    }
    if (!interrupt_check(err)) {
        return false;
    }
    struct helper_failure failure =
        helper_diagnose(&client->host, pool, "the oracle host", &client->failure);
    *out = (struct answer){.verdict = VERDICT_UNKNOWN};
    findings_add(pool, &out->findings, failure.rule, NULL, failure.message);
    return true;
}

void oracle_client_stop(struct oracle_client *client)
{
    /* Hanging up makes the host end a call that is under way, which killing the host would not. */
    if (client->host.pid > 0) {
        struct pollfd hang_up = {.fd = client->host.channel.fd};
        shutdown(hang_up.fd, SHUT_WR);
        poll(&hang_up, 1, HANG_UP_WAIT_MS);
    }
    helper_stop(&client->host);
}
