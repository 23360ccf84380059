/* Names in a Keras model's configuration. */
#include "tests/fuzz/document.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const words[] = {"", "\"class_name\":", "\"module\":", "Lambda", "\\u00"};
    fuzz_document(keras_check, "config.json", words, COUNT_OF(words), data, size);
    return 0;
}
