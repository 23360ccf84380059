/* @NAME@: the output has as many lines as the input. Replace this with a check of your own. */
#include <holdgate/oracle.h>

static const holdgate_option options[] = {
    {"input", HOLDGATE_OPTION_REQUIRED, "the input to compare with"},
    {NULL, 0, NULL},
};

/* -1 if the file cannot be read. */
static long count_lines(const holdgate_file *file)
{
    FILE *stream = fopen(file->path, "r");
    if (!stream) {
        return -1;
    }
    long lines = 0;
    for (int byte = 0; (byte = getc(stream)) != EOF;) {
        lines += byte == '\n';
    }
    lines = ferror(stream) ? -1 : lines;
    fclose(stream);
    return lines;
}

static holdgate_verdict check(const holdgate_call *call)
{
    const char *input_name = holdgate_text(call->config, "input", "");
    const holdgate_file *input = holdgate_find(call->inputs, input_name);
    long expected = input ? count_lines(input) : -1;
    if (expected < 0) {
        /* Not being able to tell is UNKNOWN. It is never PASS, and it is not FAIL either. */
        return holdgate_unknown(call, NULL, 0, "there is no input called %s", input_name);
    }
    call->add_evidence(call, "compared_with", input->sha256);

    for (size_t i = 0; i < call->subjects->count; i++) {
        const holdgate_file *output = call->subjects->items[i];
        long found = count_lines(output);
        if (found < 0) {
            return holdgate_unknown(call, output, 0, "it cannot be read");
        }
        if (found != expected) {
            return holdgate_fail(call, output, 0, "it has %ld lines, and the input has %ld", found,
                                 expected);
        }
    }
    return HOLDGATE_PASS;
}

HOLDGATE_ORACLE = {HOLDGATE_ORACLE_HEAD, "@NAME@", "0.1", "No line was lost", check, options, NULL};
