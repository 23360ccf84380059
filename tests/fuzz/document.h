/* What the targets for documents share. */
#pragma once

#include "tests/unit/verifiers/samples.h"
#include "verifiers/active/documents.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/*
 * Runs `check` on the input, with the first word put in front. Each of the highest byte values
 * stands for one of the words, so that the fuzzer reaches the grammar without seed files.
 */
static inline void fuzz_document(enum account (*check)(struct sample *), const char *name,
                                 const char *const *words, size_t word_count, const uint8_t *data,
                                 size_t size)
{
    AUTO_BUFFER text = {0};
    buffer_add_text(&text, words[0]);
    for (size_t i = 0; i < size; i++) {
        size_t word = UINT8_MAX - data[i];
        if (word < word_count) {
            buffer_add_text(&text, words[word]);
        } else {
            buffer_add_char(&text, (char)data[i]);
        }
    }
    AUTO_SAMPLE made;
    test_sample_make(&made, name, text.bytes, text.size);
    made.sample.parent_package = PACKAGE_OFFICE;
    check(&made.sample);
}
