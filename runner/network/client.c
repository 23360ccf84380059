#include "runner/network/client.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "runner/network/protocol.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define BROKER_TIMEOUT_MS (10 * SECOND_MS)
#define LARGEST_LOG (256 * MIB)

static char **inherit(struct pool *pool, const char *spaced_names)
{
    struct pairs environment = {0};
    for (char *rest = pool_text(pool, spaced_names); rest;) {
        const char *name = strsep(&rest, " ");
        if (getenv(name)) {
            pairs_set(pool, &environment, name, getenv(name));
        }
    }
    return pairs_to_environ(pool, &environment);
}

bool broker_start(struct broker *out, struct pool *pool, const struct network_rules *allowed,
                  const struct pairs *secrets, struct error *err)
{
    AUTO_CLOSE int log_fd = memfd_create("network log", MFD_CLOEXEC);
    AUTO_HELPER helper = {0};
    struct broker_setup setup = {*allowed};
    struct broker_ready ready;
    LIST_EACH(secret, secrets) {
        if (rules_use_secret(allowed, secret->key)) {
            LIST_ADD(pool, &setup.secrets, *secret);
        }
    }
    if (log_fd < 0) {
        return error_errno(err, "cannot make the network broker's log");
    }
    if (!helper_start(&helper, "holdgate-broker", inherit(pool, "SSL_CERT_FILE"), err)) {
        return error_wrap(err, "the network broker is down");
    }
    helper.channel.deadline_ms = clock_monotonic_ms() + BROKER_TIMEOUT_MS;
    if (!helper_ask(&helper, "the network broker", &broker_setup_codec, &setup, NULL, err) ||
        !channel_receive(&helper.channel, pool, &broker_ready_codec, &ready, NULL, err)) {
        return false;
    }
    *out = (struct broker){helper, fd_take(&log_fd), *allowed, ready.certificate};
    helper.pid = 0;
    return true;
}

bool broker_serve(struct broker *broker, int listener_fd, struct error *err)
{
    broker->helper.channel.deadline_ms = clock_monotonic_ms() + BROKER_TIMEOUT_MS;
    bool ok = helper_ask(&broker->helper, "the network broker", &helper_report_codec,
                         &(struct helper_report){0},
                         &(struct attached_fds){{listener_fd, broker->log_fd}, 2}, err);
    if (!ok) {
        helper_stop(&broker->helper);
        fd_close(&broker->log_fd);
    }
    return ok;
}

static const char *redact(struct pool *pool, const struct redactor *redactor, const char *text)
{
    return redactor_apply(redactor, pool, text ? text : "");
}

static bool read_log(int log_fd, struct pool *pool, const struct redactor *redactor,
                     struct network_events *events)
{
    AUTO_BUFFER log = {0};
    bool ok = lseek(log_fd, 0, SEEK_SET) == 0 && fd_read_all(log_fd, LARGEST_LOG, &log);
    for (const char *line = buffer_text(&log), *end = NULL; ok && (end = strchr(line, '\n'));
         line = end + 1) {
        struct log_entry entry;
        struct error err;
        ok = codec_load(pool, &log_entry_codec, line, (size_t)(end - line), &entry, &err) &&
             entry.number >= 0 && (size_t)entry.number <= events->count;
        if (ok) {
            /* The job chose these, and a name is a way to carry a secret out. */
            entry.event.method = redact(pool, redactor, entry.event.method);
            entry.event.host = redact(pool, redactor, entry.event.host);
            entry.event.path = entry.event.path ? redact(pool, redactor, entry.event.path) : NULL;
            entry.event.reason = entry.event.reason || !entry.event.allowed
                                     ? redact(pool, redactor, entry.event.reason)
                                     : NULL;
            if ((size_t)entry.number == events->count) {
                LIST_ADD(pool, events, entry.event);
            }
            events->items[entry.number] = entry.event;
        }
    }
    return ok;
}

void broker_finish(struct broker *broker, struct pool *pool, const struct redactor *redactor,
                   struct network_events *events, struct texts *failures)
{
    struct error err;
    broker->helper.channel.is_interruptible = false;
    broker->helper.channel.deadline_ms = clock_monotonic_ms() + BROKER_TIMEOUT_MS;
    if (!helper_ask(&broker->helper, "the network broker", &helper_report_codec,
                    &(struct helper_report){0}, NULL, &err)) {
        LIST_ADD(pool, failures, redact(pool, redactor, err.message));
    }
    helper_stop(&broker->helper);
    if (!read_log(broker->log_fd, pool, redactor, events)) {
        LIST_ADD(pool, failures, "the network broker's log could not be read to its end");
    }
    fd_close(&broker->log_fd);
}

void broker_stop(struct broker *broker)
{
    if (broker->helper.pid > 0) {
        helper_stop(&broker->helper);
        fd_close(&broker->log_fd);
    }
}

static bool download(struct pool *pool, const struct blobs *blobs,
                     const struct fetch_request *request, int64_t timeout_ms, struct digest *out,
                     struct error *err)
{
    AUTO_HELPER fetcher = {0};
    AUTO_CLOSE int fd =
        openat(blobs->workspace->fd, "download", O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    int64_t size = 0;
    if (fd < 0 || unlinkat(blobs->workspace->fd, "download", 0) != 0) {
        return error_errno(err, "cannot make a file for it");
    }
    /* The fetcher goes out as the caller would: through the same proxy, trusting the same roots. */
    char **environment =
        inherit(pool, "http_proxy https_proxy HTTPS_PROXY no_proxy NO_PROXY SSL_CERT_FILE");
    if (!helper_start(&fetcher, "holdgate-fetch", environment, err)) {
        return false;
    }
    fetcher.channel.deadline_ms = clock_monotonic_ms() + timeout_ms;
    if (!helper_ask(&fetcher, "the fetcher", &fetch_request_codec, request,
                    &(struct attached_fds){{fd}, 1}, err)) {
        return false;
    }
    helper_stop(&fetcher);
    lseek(fd, 0, SEEK_SET);
    return blobs_stage(blobs, fd, out, &size, err);
}

bool fetch_pinned(struct pool *pool, const struct blobs *blobs, const char *url,
                  const char *credential_header, const struct digest *pinned,
                  const struct limits *limits, struct error *err)
{
    struct fetch_request request = {url, MAX(limits->disk_bytes, 2 * GIB), credential_header};
    struct digest found;
    if (blobs_copy(blobs, pinned, -1, err)) {
        return true;
    }
    if (!download(pool, blobs, &request, MAX(limits->wall_ms, 10 * MINUTE_MS), &found, err)) {
        return error_wrap(err, "cannot fetch %s", url);
    }
    if (!digest_equal(&found, pinned)) {
        error_record(err, ERROR_SYSTEM, "%s has the SHA-256 %s, and the policy pins %s", url,
                     found.hex, pinned->hex);
        return error_advise(err, "find out why it changed before you pin the new digest");
    }
    return true;
}
