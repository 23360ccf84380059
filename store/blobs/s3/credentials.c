/* Where the AWS tools look for credentials: in three variables, or else in a profile of a file. */
#include "base/os/environment.h"
#include "base/os/fd.h"
#include "base/text/text.h"
#include "store/blobs/s3/request.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

static void read_profile(struct pool *pool, char *text, const char *profile,
                         struct s3_credentials *out)
{
    bool is_ours = false;
    for (char *line; (line = strsep(&text, "\r\n"));) {
        char *name = pool_text(pool, line);
        char *value = pool_text(pool, line);
        if (sscanf(line, " [ %[^] ]", name) == 1) {
            is_ours = text_equal(name, profile);
        } else if (is_ours && sscanf(line, " %[^= \t] = %s", name, value) == 2) {
            out->key_id = text_is_one_of(name, "aws_access_key_id") ? value : out->key_id;
            out->secret = text_is_one_of(name, "aws_secret_access_key") ? value : out->secret;
            out->session_token =
                text_is_one_of(name, "aws_session_token") ? value : out->session_token;
        }
    }
}

bool s3_credentials_read(struct pool *pool, struct s3_credentials *out, struct error *err)
{
    *out = (struct s3_credentials){environment_get("AWS_ACCESS_KEY_ID"),
                                   environment_get("AWS_SECRET_ACCESS_KEY"),
                                   environment_get("AWS_SESSION_TOKEN")};
    const char *home = environment_get("HOME");
    const char *path = environment_get("AWS_SHARED_CREDENTIALS_FILE");
    const char *profile = environment_get("AWS_PROFILE");
    AUTO_BUFFER bytes = {0};
    path = path ? path : pool_format(pool, "%s/.aws/credentials", home ? home : "");
    if (!out->key_id && file_read(AT_FDCWD, path, (size_t)MIB, &bytes)) {
        const char *text = buffer_text(&bytes);
        read_profile(pool, pool_text(pool, text + (text_starts_with(text, "\xef\xbb\xbf") ? 3 : 0)),
                     profile ? profile : "default", out);
    }
    if (!out->key_id || !out->secret) {
        error_record(err, ERROR_SYSTEM, "there are no credentials for S3");
        err->errnum = ENOTCONN; /* the file may be in the middle of a rotation */
        return error_advise(err, "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or name a file "
                                 "in AWS_SHARED_CREDENTIALS_FILE");
    }
    return true;
}
