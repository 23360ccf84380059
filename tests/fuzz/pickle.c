/* Pickle opcodes and imports. */
#include "tests/fuzz/document.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const words[] = {"",
                                        "\x93NUMPY\x01",
                                        "cos\n",
                                        "Vbuiltins\n",
                                        "__globals__",
                                        "set\n",
                                        "cjoblib.numpy_pickle\nNumpyArrayWrapper\n)\x81}(",
                                        "U\5shape",
                                        "U\12allow_mmap\x89",
                                        "U\5dtypecnumpy\ndtype\n",
                                        "U\2V8\x85R(K\3NNNNK\2N",
                                        "U\33numpy_array_alignment_bytes",
                                        "ctorch.storage\n_load_from_bytes\n",
                                        "cbabel.plural\nPluralRule\n)\x81"};
    fuzz_document(pickle_check, "a.pkl", words, COUNT_OF(words), data, size);
    return 0;
}
