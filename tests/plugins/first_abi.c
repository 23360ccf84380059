/*
 * Built against the first released header, which must never be edited. It reports all that it is
 * given, so a test sees every member of every struct at the place where that header put it.
 */
#include "abi-1/oracle.h"

#include <unistd.h>

static void report_files(const holdgate_call *call, const char *key, const holdgate_files *files)
{
    char text[1024] = "";
    for (size_t i = 0; i < files->count; i++) {
        const holdgate_file *file = files->items[i];
        char content[32] = "";
        int fd = call->open_file(call, file);
        int is_readable =
            pread(fd, content, sizeof(content) - 1, 0) >= 0 && access(file->path, R_OK) == 0;
        close(fd);
        snprintf(text + strlen(text), sizeof(text) - strlen(text), "%s %.8s %s %d %s %s;",
                 file->name, file->sha256, file->media_type ? file->media_type : "-",
                 (int)file->size, file->modified_ms > 0 ? "dated" : "undated",
                 is_readable ? content : "unreadable");
    }
    call->add_evidence(call, key, text);
}

static holdgate_verdict check(const holdgate_call *call)
{
    if (call->subjects->items[0]->link_target) {
        return HOLDGATE_FAIL;
    }
    report_files(call, "subjects", call->subjects);
    report_files(call, "artifacts", call->artifacts);
    report_files(call, "inputs", call->inputs);
    report_files(call, "files", call->files);
    call->add_evidence(call, "config", call->config->json);
    call->add_evidence(call, "level", holdgate_text(call->config, "level", ""));
    call->add_evidence(call, "end", holdgate_text(call->receipt, "end", ""));
    call->add_log(call, "a line of log");
    call->also_covers(call, holdgate_find(call->artifacts, "b.txt"));
    holdgate_report(call, HOLDGATE_NOTE, "seen", call->subjects->items[0], 3, "ABI %u", call->abi);
    return HOLDGATE_CALL_HAS(call, also_covers) ? HOLDGATE_PASS : HOLDGATE_FAIL;
}

static holdgate_verdict validate(const holdgate_call *call)
{
    const holdgate_value *level = holdgate_get(call->config, "level");
    return level->kind == HOLDGATE_NUMBER ? HOLDGATE_PASS
                                          : holdgate_fail(call, NULL, 0, "no number");
}

static const holdgate_option options[] = {
    {"level", HOLDGATE_OPTION_REQUIRED, "a number"},
    {"table", HOLDGATE_OPTION_FILE, "a file"},
    {0},
};

HOLDGATE_ORACLE = {HOLDGATE_ORACLE_HEAD, "first-abi", "1.0", "For tests", check, options, validate};
