/*
 * holdgate-inspect. This process loads the engine, and forks a worker for each run. It never sees
 * an artifact, so whatever takes a worker over gets no further than that one run.
 */
#include "base/os/fd.h"
#include "runner/helper.h"
#include "verifiers/worker/worker.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

__attribute__((noreturn)) static void fail(const struct error *err)
{
    fprintf(stderr, "%s\n", err->message);
    _exit(EXIT_FAILURE);
}

/* Holdgate learns how a worker died from how we do. */
static void share_fate(int status)
{
    if (WIFSIGNALED(status)) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        signal(WTERMSIG(status), SIG_DFL);
        raise(WTERMSIG(status));
    }
    if (status != 0) {
        _exit(WEXITSTATUS(status));
    }
}

static void run_worker(struct worker_start *start)
{
    struct error err;
    int status = 0;
    pid_t pid = fork();
    if (pid < 0) {
        error_record_errno(&err, "cannot fork a worker");
        fail(&err);
    }
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        fd_close_others(&start->channel.fd, 1);
        if (!worker_serve(start, &err)) {
            fail(&err);
        }
        _exit(EXIT_SUCCESS);
    }
    fd_close(&start->channel.fd);
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    share_fate(status);
}

int main(void)
{
    struct channel control = helper_attach();
    struct pool pool = {0};
    struct worker_start start = {.channel = control};
    struct inspection_setup setup;
    struct attached_fds line = {{-1}};
    struct error err;

    /* Each of these reads files, which a worker cannot. */
    setlocale(LC_CTYPE, "C.UTF-8"); /* or libarchive gives no names */
    tzset();
    digest_of("", 0);

    while (channel_receive(&control, &pool, &inspection_setup_codec, &setup, &line, &err)) {
        if (setup.scans_malware && !start.signatures.folder) {
            start.engine = engine_load(&pool, &setup, &start.signatures);
        }
        start.channel.fd = line.fds[0];
        start.scratch = setup.scratch;
        run_worker(&start);
    }
    fail(&err);
}
