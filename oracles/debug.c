#include "oracles/debug.h"

#include "base/os/fd.h"
#include "base/os/install.h"
#include "base/text/path.h"
#include "runner/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

bool debug_file_write(const char *folder, const char *name, const struct codec *codec,
                      const void *message, struct error *err)
{
    AUTO_POOL pool = {0};
    const char *path = path_join(&pool, folder, name);
    const char *text = codec_dump(&pool, codec, message);
    unlink(path);
    return file_create(AT_FDCWD, path, 0600, text, strlen(text)) ||
           error_errno(err, "cannot write %s", path);
}

bool debug_file_read(struct pool *pool, const char *folder, const char *name,
                     const struct codec *codec, void *out, struct error *err)
{
    AUTO_BUFFER text = {0};
    const char *path = path_join(pool, folder, name);
    return (file_read(AT_FDCWD, path, SIZE_MAX, &text) ||
            error_errno(err, "cannot read %s", path)) &&
           codec_load(pool, codec, buffer_text(&text), text.size, out, err);
}

/* Our standard output is the report's, so the plugin's goes to standard error. */
static bool run_in_foreground(char *const *argv, int *out_status, struct error *err)
{
    pid_t pid = 0;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (!isatty(STDOUT_FILENO)) {
        posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    }
    int problem = posix_spawnp(&pid, argv[0], &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (problem != 0) {
        return error_set(err, ERROR_INPUT, "cannot start %s: %s", argv[0], strerror(problem));
    }
    TEMP_FAILURE_RETRY(waitpid(pid, out_status, 0));
    return true;
}

bool debug_call(struct pool *pool, const char *folder, const struct texts *wrapper,
                const struct question *question, struct answer *out, struct error *err)
{
    struct texts command = {0};
    for (size_t i = 0; question->kind == QUESTION_CHECK && i < wrapper->count; i++) {
        LIST_ADD(pool, &command, wrapper->items[i]);
    }
    LIST_ADD(pool, &command, install_path(pool, HOLDGATE_HELPER_DIR "/holdgate-oracle-host"));
    LIST_ADD(pool, &command, folder);

    int status = 0;
    *out = (struct answer){0};
    unlink(path_join(pool, folder, "answer"));
    if (!debug_file_write(folder, "question", &question_codec, question, err) ||
        !run_in_foreground(texts_to_argv(pool, &command), &status, err)) {
        return false;
    }
    /* A leak checker says its piece through the exit status, after the answer is written. */
    if (status != 0 || !debug_file_read(pool, folder, "answer", &answer_codec, out, err)) {
        *out = (struct answer){.verdict = VERDICT_UNKNOWN};
        findings_add(pool, &out->findings, RULE_CHECK_CRASHED, NULL,
                     pool_format(pool, "the oracle %s",
                                 status != 0 ? wait_status_describe(pool, status)
                                             : "ended before it answered"));
    }
    return true;
}
