/* What a confined call asks its host to do for it. The host trusts none of it. */
#pragma once

#include "base/os/channel.h"
#include "oracles/protocol.h"
#include "runner/limits.h"

/* With a command, it runs a program. Without, it attaches the file whose descriptor comes along. */
struct host_request {
    struct texts command;
    struct texts keep; /* globs, of the files in the program's folder that the call wants to read */
    const char *name;  /* of the attachment */
};

/* For a program that ran, the descriptors of its two streams come along. */
struct host_reply {
    int64_t errnum;
    int64_t wait_status;
    const char *problem;
};

extern const struct codec host_request_codec;
extern const struct codec host_reply_codec;

/* The host's side of one call. */
struct host_service {
    struct pool *pool;
    const struct oracle_setting *setting;
    const char *work_folder;
    const char *kept_folder; /* ours to write, and the call's to read */
    int cancel_fd;
    int64_t deadline_ms;
    pid_t call_pid; /* also its process group */

    struct answer observed; /* its attachments, network events and confinement */
    int64_t attached_bytes;
    enum limit limit_hit;
};

/* Answers one request. False once the call has closed its end. */
bool host_serve(struct host_service *service, const struct channel *channel);

/* Runs it in a sandbox like a job's. The errnum is ENOSYS where none can be made. */
struct host_reply program_run(struct host_service *service, const struct host_request *request,
                              struct attached_fds *out_streams);
/* Copies a regular file into a folder of the host's, if it fits in `*room`. Fails through errno. */
bool host_copy_file(int from_fd, const char *folder, const char *name, int64_t *room);
