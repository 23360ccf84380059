/* The directory and streams of an OLE2 compound file. */
#include "tests/fuzz/document.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const uint8_t start[48] = {0xd0, 0xcf, 0x11, 0xe0, 0xa1, 0xb1, 0x1a, 0xe1, [30] = 9};
    AUTO_BUFFER file = {0};
    buffer_add(&file, start, sizeof(start));
    buffer_add(&file, data, size);
    AUTO_SAMPLE made;
    test_sample_make(&made, "a.doc", file.bytes, file.size);
    office_check(&made.sample);
    return 0;
}
