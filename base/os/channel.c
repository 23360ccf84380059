#include "base/os/channel.h"

#include "base/os/clock.h"
#include "base/os/fd.h"
#include "base/os/interrupt.h"
#include "base/os/progress.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union control_space {
    struct cmsghdr alignment;
    char bytes[CMSG_SPACE(CHANNEL_MAX_FDS * sizeof(int))];
};

/* After a call that moved nothing: waits until it is worth trying again, or fails with errno. */
static bool await_retry(const struct channel *channel, short events)
{
    if (errno != EAGAIN && errno != EINTR) {
        errno = errno == ECONNRESET ? EPIPE : errno;
        return false;
    }
    struct pollfd wanted[] = {
        {channel->fd, events},
        {channel->is_interruptible ? interrupt_fd() : -1, POLLIN},
    };
    int timeout_ms = clock_ms_until(channel->deadline_ms);
    int ready = poll(wanted, COUNT_OF(wanted),
                     progress_is_shown() ? MIN(timeout_ms, PROGRESS_INTERVAL_MS) : timeout_ms);
    progress_add(0);
    if (wanted[1].revents) {
        errno = ECANCELED;
        return false;
    }
    if (ready == 0 && clock_ms_until(channel->deadline_ms) == 0) {
        errno = ETIMEDOUT;
        return false;
    }
    return ready >= 0 || errno == EINTR;
}

static void attach(struct msghdr *header, union control_space *space,
                   const struct attached_fds *fds)
{
    size_t size = fds->count * sizeof(int);
    header->msg_control = memset(space, 0, sizeof(*space));
    header->msg_controllen = CMSG_SPACE(size);
    space->alignment = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(space->bytes + CMSG_LEN(0), fds->fds, size);
}

static bool send_bytes(const struct channel *channel, char *bytes, size_t size,
                       const struct attached_fds *fds)
{
    for (size_t done = 0; done < size;) {
        union control_space space;
        struct iovec part = {bytes + done, size - done};
        struct msghdr header = {.msg_iov = &part, .msg_iovlen = 1};
        if (done == 0 && fds && fds->count > 0) {
            attach(&header, &space, fds);
        }
        ssize_t sent = sendmsg(channel->fd, &header, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent < 0 && !await_retry(channel, POLLOUT)) {
            return false;
        }
        done += (size_t)MAX(sent, 0);
    }
    return true;
}

bool channel_send(const struct channel *channel, const struct codec *codec, const void *message,
                  const struct attached_fds *fds, struct error *err)
{
    AUTO_POOL pool = {0};
    AUTO_BUFFER frame = {0};
    const char *body = codec_dump(&pool, codec, message);
    uint32_t size = (uint32_t)strlen(body);
    buffer_add(&frame, &size, sizeof(size));
    buffer_add(&frame, body, size);
    return send_bytes(channel, frame.bytes, frame.size, fds) ||
           error_errno(err, "cannot send a message");
}

static bool detach(struct msghdr *header, struct attached_fds *out)
{
    const struct cmsghdr *control = CMSG_FIRSTHDR(header);
    if (control && control->cmsg_level == SOL_SOCKET && control->cmsg_type == SCM_RIGHTS) {
        out->count = (control->cmsg_len - CMSG_LEN(0)) / sizeof(int);
        memcpy(out->fds, CMSG_DATA(control), out->count * sizeof(int));
    }
    errno = EMFILE;
    return !(header->msg_flags & MSG_CTRUNC);
}

/* Descriptors travel with the first byte of a message; the kernel drops any others. */
static bool receive_bytes(const struct channel *channel, void *bytes, size_t size,
                          struct attached_fds *out_fds)
{
    for (size_t done = 0; done < size;) {
        union control_space space;
        struct iovec part = {(char *)bytes + done, size - done};
        struct msghdr header = {.msg_iov = &part, .msg_iovlen = 1};
        if (done == 0 && out_fds) {
            header.msg_control = space.bytes;
            header.msg_controllen = sizeof(space.bytes);
        }
        ssize_t got = recvmsg(channel->fd, &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
        errno = got == 0 ? EPIPE : errno;
        if (got <= 0 && !await_retry(channel, POLLIN)) {
            return false;
        }
        if (got > 0 && done == 0 && out_fds && !detach(&header, out_fds)) {
            return false;
        }
        done += (size_t)MAX(got, 0);
    }
    return true;
}

bool channel_receive(const struct channel *channel, struct pool *pool, const struct codec *codec,
                     void *out_message, struct attached_fds *out_fds, struct error *err)
{
    uint32_t size = 0;
    if (out_fds) {
        out_fds->count = 0;
    }
    if (!receive_bytes(channel, &size, sizeof(size), out_fds)) {
        return error_errno(err, "no message arrived");
    }
    if (size > channel->max_message_size) {
        return error_set(err, ERROR_SYSTEM, "a message of %u bytes is too long", size);
    }
    AUTO_BUFFER body = {0};
    if (!receive_bytes(channel, buffer_extend(&body, size), size, NULL)) {
        return error_errno(err, "a message was cut short");
    }
    return codec_load(pool, codec, body.bytes, size, out_message, err) ||
           error_wrap(err, "a message makes no sense");
}

bool channel_peer_is_us(int fd)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

void attached_fds_close(struct attached_fds *fds)
{
    while (fds->count > 0) {
        fd_close(&fds->fds[--fds->count]);
    }
}
