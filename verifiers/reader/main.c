/* holdgate-read: makes held files into inert text, in confinement. See protocol.h. */
#include "runner/confine/confine.h"
#include "runner/helper.h"
#include "verifiers/content/text_reader.h"
#include "verifiers/formats/watchdog.h"
#include "verifiers/malware/unpack.h"
#include "verifiers/reader/descent.h"
#include "verifiers/reader/mask.h"
#include "verifiers/reader/render.h"
#include "verifiers/view/views.h"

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
    struct reader_setup setup;
    struct spool spool;
};

/* Pages and drawings name fonts that they do not hold. */
static const char *const font_folders[] = {
    "/etc/fonts",         "/usr/share/fontconfig", "/usr/share/fonts",
    "/usr/share/poppler", "/var/cache/fontconfig",
};

static bool confine(struct service *service, struct error *err)
{
    struct view view = {0};
    view_add(&service->pool, &view, library_folder(&service->pool), ACCESS_READ);
    for (size_t i = 0; i < COUNT_OF(font_folders); i++) {
        if (access(font_folders[i], R_OK) == 0) {
            view_add(&service->pool, &view, font_folders[i], ACCESS_READ);
        }
    }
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
    if (!channel_receive(&service->channel, &service->pool, &reader_setup_codec, &service->setup,
                         NULL, err) ||
        !confine(service, err)) {
        return false;
    }
    watchdog_start();
    service->spool.fd = open("spool", O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return (service->spool.fd >= 0 && unlink("spool") == 0) ||
           error_errno(err, "cannot write to %s", service->setup.scratch);
}

static bool show(const struct channel *channel, struct descent *descent, struct source file,
                 const struct read_request *request, struct error *err)
{
    if (views_choose(descent, request->form)) {
        return views_render(channel, descent, request, err);
    }
    return (request->form == FORM_PICTURE ? render_picture : render)(
        channel, descent->spool, file, request, &descent->preview, err);
}

static bool mask_in_place(struct source file, struct spool *spool, struct error *err)
{
    AUTO_BUFFER head = {0};
    AUTO_BUFFER copy = {0};
    struct sample sample = {.bytes = file};
    struct masked masked;
    size_t size = (size_t)file.size;
    sample_begin(&sample, &head);
    return mask_secrets(file, file.size, sample.encoding, spool, &masked, err) &&
           (masked.count == 0 ||
            ((pread(spool->fd, buffer_extend(&copy, size), size, masked.copy.start) == file.size ||
              error_errno(err, "cannot read the masked copy")) &&
             scratch_write(file, 0, copy.bytes, size, err)));
}

static bool answer(struct service *service, struct error *err)
{
    AUTO_POOL pool = {0};
    CLEANUP(attached_fds_close) struct attached_fds artifact = {0};
    struct read_request request;
    if (!channel_receive(&service->channel, &pool, &read_request_codec, &request, &artifact, err)) {
        return false;
    }
    struct descent descent = {
        .pool = &pool,
        .spool = &service->spool,
        .budget = {.limits = &service->setup.limits, .file_size = request.size},
        .unpack = engine_unpack,
    };
    struct source file = {artifact.fds[0], 0, request.size};
    service->spool.end = 0;
    bool ok = request.only_masks
                  ? mask_in_place(file, &service->spool, err)
                  : descend(&descent, file, request.name, request.member, &file, err) &&
                        show(&service->channel, &descent, file, &request, err);
    if (!ok && err->code == ERROR_SYSTEM) {
        return false;
    }
    struct read_piece last = {.preview = descent.preview, .problem = ok ? NULL : err->message};
    return channel_send(&service->channel, &read_piece_codec, &last, NULL, err);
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
