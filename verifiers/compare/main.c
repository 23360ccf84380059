/* holdgate-compare: finds how two held files differ, in confinement. See protocol.h. */
#include "runner/confine/confine.h"
#include "runner/helper.h"
#include "verifiers/compare/walk.h"
#include "verifiers/content/text_reader.h"
#include "verifiers/formats/watchdog.h"

#include <fcntl.h>
#include <locale.h>
#include <openssl/crypto.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

struct service {
    struct channel channel;
    struct pool pool;
    struct compare_setup setup;
    struct spool spool;
};

static bool confine(struct service *service, struct error *err)
{
    struct view view = {0};
    view_add(&service->pool, &view, library_folder(&service->pool), ACCESS_READ);
    setlocale(LC_CTYPE, "C.UTF-8"); /* or libarchive gives no names */
    tzset();
    OPENSSL_init_crypto(OPENSSL_INIT_LOAD_CONFIG, NULL); /* while it can still be read */
#ifndef HOLDGATE_SANITIZE
    rlimit_lower(RLIMIT_DATA, 3 * GIB);
#endif
    return confine_in_folder(&service->pool, service->setup.scratch, &view, FILTER_WORKER, err);
}

static bool set_up(struct service *service, struct error *err)
{
    if (!channel_receive(&service->channel, &service->pool, &compare_setup_codec, &service->setup,
                         NULL, err) ||
        !confine(service, err)) {
        return false;
    }
    watchdog_start();
    service->spool.fd = open("spool", O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return (service->spool.fd >= 0 && unlink("spool") == 0) ||
           error_errno(err, "cannot write to %s", service->setup.scratch);
}

static bool send_to(void *channel, const struct compare_piece *piece, struct error *err)
{
    return channel_send(channel, &compare_piece_codec, piece, NULL, err);
}

static struct source source_of(const struct artifact *side, int fd)
{
    return side_is_file(side) ? (struct source){fd, 0, side->size} : (struct source){0};
}

static bool answer(struct service *service, struct error *err)
{
    AUTO_POOL pool = {0};
    CLEANUP(attached_fds_close) struct attached_fds files = {0};
    struct change change;
    struct compare_job job = {{&service->spool, service->setup.patch_limit},
                              &service->setup.limits,
                              {send_to, &service->channel}};
    return channel_receive(&service->channel, &pool, &change_codec, &change, &files, err) &&
           compare_artifacts(&job, &change, source_of(&change.before, files.fds[0]),
                             source_of(&change.after, files.fds[side_is_file(&change.before)]),
                             err);
}

int main(void)
{
    struct service service = {.channel = helper_attach()};
    struct error err;
    bool ok = set_up(&service, &err);
    helper_report(&service.channel, ok, &err);
    while (ok) {
        ok = answer(&service, &err);
    }
    /* When all has gone well, Holdgate ends us before we get here. */
    fprintf(stderr, "%s\n", err.message);
    _exit(EXIT_FAILURE);
}
