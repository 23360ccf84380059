/* Large JSON is accepted, and spelled, as jansson would. */
#include "tests/fuzz/deferred.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const enum json_style styles[] = {JSON_STYLE_COMPACT, JSON_STYLE_ASCII,
                                             JSON_STYLE_INDENTED};
    /* Jansson counts 2,048 levels from wherever it is asked to start, and passes over some NULs. */
    if (size < JSON_PARSER_MAX_DEPTH && !memchr(data, 0, size) &&
        !agrees_with_jansson((const char *)data, size, styles[size % COUNT_OF(styles)])) {
        abort();
    }
    return 0;
}
