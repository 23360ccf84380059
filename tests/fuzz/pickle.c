/* Pickle opcodes and imports. */
#include "tests/fuzz/document.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const words[] = {
        "", "\x93NUMPY\x01", "cos\n", "Vbuiltins\n", "__globals__", "set\n"};
    fuzz_document(pickle_check, "a.pkl", words, COUNT_OF(words), data, size);
    return 0;
}
