#include "base/os/standard_input.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool names_standard_input(const char *path)
{
    return strcmp(path, "-") == 0;
}

bool standard_input_claim(const char *word, struct error *err)
{
    static bool is_claimed;
    struct stat status;
    /* A shell's glob may have picked that name, and the file would then go unchecked. */
    if (lstat(word, &status) == 0) {
        error_record(err, ERROR_INPUT, "%s is both a file here and a name for standard input",
                     word);
        return error_advise(err, "write ./%s for the file", word);
    }
    if (is_claimed) {
        return error_set(err, ERROR_INPUT, "standard input can be read only once");
    }
    if (isatty(STDIN_FILENO)) {
        return error_set(err, ERROR_INPUT, "%s stands for standard input, which is a terminal",
                         word);
    }
    is_claimed = true;
    return true;
}
