/* Runs its `script` in the sandbox, and attaches the files that `names` lists. */
#include <errno.h>
#include <fcntl.h>
#include <holdgate/oracle.h>
#include <unistd.h>

static const holdgate_option options[] = {{"script"}, {"names"}, {0}};

static holdgate_verdict check(const holdgate_call *call)
{
    const char *const argv[] = {"sh", "-c", holdgate_text(call->config, "script", ""), NULL};
    const holdgate_value *names = holdgate_get(call->config, "names");
    holdgate_process process;
    int problem = call->run_program(call, argv, (const char *const[]){"**", NULL}, &process);
    for (size_t i = 0; problem == 0 && i < holdgate_count(names); i++) {
        const char *name = holdgate_item(names, i)->text;
        const char *slash = strrchr(name, '/');
        char path[4096];
        snprintf(path, sizeof(path), "%s/%s", process.kept, slash ? slash + 1 : name);
        int fd = open(path, O_RDONLY);
        problem = fd < 0 ? ENOENT : call->attach(call, name, fd);
        close(fd);
    }
    return problem == 0 ? HOLDGATE_PASS : holdgate_unknown(call, NULL, 0, "%s", strerror(problem));
}

HOLDGATE_ORACLE = {HOLDGATE_ORACLE_HEAD, "attacher", "1", "Attaches files", check, options};
