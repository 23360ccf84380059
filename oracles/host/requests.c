#include "oracles/host/requests.h"

#include "base/os/fd.h"
#include "base/os/folder.h"
#include "base/text/path.h"
#include "base/text/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#define MOST_ATTACHED (256 * MIB)
enum {
    MOST_ATTACHMENTS = 100
};

static const struct field request_fields[] = {
    FIELD(struct host_request, command),
    FIELD(struct host_request, keep),
    FIELD(struct host_request, name),
};
const struct codec host_request_codec = CODEC(struct host_request, request_fields);

static const struct field reply_fields[] = {FIELD(struct host_reply, errnum),
                                            FIELD(struct host_reply, wait_status),
                                            FIELD(struct host_reply, problem)};
const struct codec host_reply_codec = CODEC(struct host_reply, reply_fields);

bool host_copy_file(int from_fd, const char *folder, const char *name, int64_t *room)
{
    AUTO_POOL pool = {0};
    const char *path = path_join(&pool, folder, name);
    struct stat status;
    bool is_file = fstat(from_fd, &status) == 0 && S_ISREG(status.st_mode) && path_is_plain(name);
    if (!is_file || status.st_size > *room) {
        errno = is_file ? EFBIG : EINVAL;
        return false;
    }
    *room -= status.st_size;
    AUTO_CLOSE int to_fd = folder_make_parents(AT_FDCWD, path, 0755)
                               ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644)
                               : -1;
    for (off_t offset = 0; to_fd >= 0 && offset < status.st_size;) {
        if (sendfile(to_fd, from_fd, &offset, (size_t)(status.st_size - offset)) <= 0) {
            return false;
        }
    }
    return to_fd >= 0;
}

static int attach(struct host_service *service, const char *name, int fd)
{
    struct texts *names = &service->observed.attachments;
    int64_t room = MOST_ATTACHED - service->attached_bytes;
    if (!name || !text_is_utf8(name) || texts_have(names, name) ||
        names->count == MOST_ATTACHMENTS) {
        return names->count == MOST_ATTACHMENTS ? EMFILE : EINVAL;
    }
    if (!host_copy_file(fd, attachments_folder(service->pool, service->setting), name, &room)) {
        return errno;
    }
    service->attached_bytes = MOST_ATTACHED - room;
    LIST_ADD(service->pool, names, name);
    return 0;
}

bool host_serve(struct host_service *service, const struct channel *channel)
{
    CLEANUP(attached_fds_close) struct attached_fds given = {{-1}};
    CLEANUP(attached_fds_close) struct attached_fds streams = {0};
    struct host_request request;
    struct error has_hung_up;
    if (!channel_receive(channel, service->pool, &host_request_codec, &request, &given,
                         &has_hung_up)) {
        return false;
    }
    kill(-service->call_pid, SIGSTOP); /* since nobody watches its limits meanwhile */
    struct host_reply reply =
        request.command.count > 0
            ? program_run(service, &request, &streams)
            : (struct host_reply){
                  attach(service, request.name, given.count > 0 ? given.fds[0] : -1)};
    kill(-service->call_pid, SIGCONT);
    return channel_send(channel, &host_reply_codec, &reply, &streams, &has_hung_up);
}
