#include "cli/attaching.h"

#include "base/os/fd.h"
#include "base/text/path.h"
#include "base/text/text.h"
#include "cli/operations.h"
#include "quarantine/policy/policy.h"
#include "report/attest/statement.h"
#include "report/json.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

bool attaching_check(const struct invocation *call, struct error *err)
{
    const struct arguments *arguments = &call->arguments;
    if (!arguments->predicate) {
        return true;
    }
    if (!arguments->order.destination.path) {
        error_record(err, ERROR_USAGE, "--attest needs a folder or an s3:// address to release to");
        return error_advise(err, "a destination of the policy asks for one with `attestation`");
    }
    return choose_word("predicate", arguments->predicate, predicate_names, &(int){0}, err) &&
           (arguments->server || arguments->key ||
            error_set(err, ERROR_USAGE, "--attest needs --key FILE"));
}

static bool write_beside(struct pool *pool, const char *folder, json_t *envelope, struct error *err)
{
    AUTO_BUFFER text = {0};
    char real[PATH_MAX];
    const char *path = pool_format(pool, "%s.intoto.jsonl", realpath(folder, real) ? real : folder);
    const char *draft = pool_format(pool, "%s.%d", path, getpid());
    json_write(envelope, JSON_STYLE_ASCII, &text);
    buffer_add_char(&text, '\n');
    if (file_create(AT_FDCWD, draft, 0644, text.bytes, text.size) && rename(draft, path) == 0) {
        return true;
    }
    error_record_errno(err, "the files are in place, but cannot write %s", path);
    unlink(draft);
    return false;
}

bool release_with_attestation(struct invocation *call, const char *name, struct run *out,
                              struct error *err)
{
    const char *folder = call->arguments.order.destination.path;
    AUTO_JSON *envelope = NULL;
    bool is_wanted = call->arguments.predicate && !text_starts_with(folder, S3_SCHEME);
    return (!is_wanted || call->operations->attest(call, name, &envelope, err)) &&
           call->operations->release(call, name, out, err) &&
           (!is_wanted || write_beside(call->pool, folder, envelope, err));
}
