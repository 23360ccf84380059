/* A notebook's JSON, and the Markdown in its outputs. */
#include "tests/fuzz/document.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const words[] = {"{\"cells\":[{\"outputs\":[{",
                                        "\"data\":{",
                                        "\"markdown\":\"",
                                        "\"svg\":\"",
                                        "\"javascript\":[",
                                        "\",",
                                        "}]}]}",
                                        "\\n```",
                                        "](javascript:",
                                        "NaN"};
    fuzz_document(notebook_check, "a.ipynb", words, COUNT_OF(words), data, size);
    return 0;
}
