/* The first byte chooses the signature that goes in front of the rest. */
#include "verifiers/type/picture.h"
#include "tests/unit/verifiers/samples.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const signatures[] = {"\x89PNG\r\n\x1a\n", "\xff\xd8\xff", "GIF89a", "RIFF",
                                             "BM"};
    if (size == 0) {
        return 0;
    }
    AUTO_BUFFER bytes = {0};
    buffer_add_text(&bytes, signatures[data[0] % COUNT_OF(signatures)]);
    buffer_add(&bytes, data + 1, size - 1);
    AUTO_SAMPLE made;
    test_sample_make(&made, "", bytes.bytes, bytes.size);

    /* A picture is the same without what follows it. */
    int64_t end = picture_end(made.sample.bytes);
    if (end >= 0 && picture_end(source_part(made.sample.bytes, 0, end)) != end) {
        abort();
    }
    return 0;
}
