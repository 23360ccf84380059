/* An oracle in C: the output is the input with every digit masked, and with no other change. */
#include <ctype.h>
#include <holdgate/oracle.h>

static const holdgate_option options[] = {
    {"original", HOLDGATE_OPTION_REQUIRED, "the input that was redacted"},
    {NULL, 0, NULL},
};

static holdgate_verdict compare(const holdgate_call *call, const holdgate_file *file,
                                FILE *original, FILE *copy)
{
    uint64_t line = 1;
    for (int before = 0; before != EOF; line += before == '\n') {
        before = getc(original);
        int after = getc(copy);
        if (ferror(original) || ferror(copy)) {
            return holdgate_unknown(call, file, line, "it could not be read to its end");
        }
        if (after != (isdigit(before) ? '#' : before)) {
            return holdgate_fail(call, file, line,
                                 isdigit(after) ? "a digit is not masked" : "the text was changed");
        }
    }
    return HOLDGATE_PASS;
}

static holdgate_verdict check_file(const holdgate_call *call, const holdgate_file *input,
                                   const holdgate_file *file)
{
    FILE *original = fopen(input->path, "r");
    FILE *copy = fopen(file->path, "r");
    holdgate_verdict verdict =
        original && copy ? compare(call, file, original, copy) : HOLDGATE_UNKNOWN;
    if (original) {
        fclose(original);
    }
    if (copy) {
        fclose(copy);
    }
    return verdict;
}

static holdgate_verdict check(const holdgate_call *call)
{
    const char *name = holdgate_text(call->config, "original", "");
    const holdgate_file *input = holdgate_find(call->inputs, name);
    if (!input) {
        return holdgate_unknown(call, NULL, 0, "there is no input called %s", name);
    }
    holdgate_verdict verdict = HOLDGATE_PASS;
    for (size_t i = 0; verdict == HOLDGATE_PASS && i < call->subjects->count; i++) {
        verdict = check_file(call, input, call->subjects->items[i]);
    }
    return verdict;
}

HOLDGATE_ORACLE = {
    HOLDGATE_ORACLE_HEAD, "redaction", "1.0", "Only the digits were masked", check, options, NULL};
