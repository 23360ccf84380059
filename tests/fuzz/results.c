/* Whatever a tool wrote as SARIF or JUnit XML, each result has a message, and none is a PASS. */
#include "command/results.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_POOL pool = {0};
    struct results results = {&pool, {LEVEL_WARNING, 7}};
    sarif_read(&results, (const char *)data, size);
    junit_read(&results, (const char *)data, size);
    LIST_EACH(result, &results) {
        if (!result->message || result->verdict == HOLDGATE_PASS) {
            abort();
        }
    }
    return 0;
}
