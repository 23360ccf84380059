/* The first byte chooses a name, and with it a parser. */
#include "verifiers/active/plain_text.h"

#include "tests/unit/verifiers/samples.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[] = {"a.csv", "a.json", "a.html", "a.pth", ".git/config"};
    if (size == 0) {
        return 0;
    }
    AUTO_SAMPLE made;
    test_sample_make(&made, names[data[0] % COUNT_OF(names)], data + 1, size - 1);
    formula_check(&made.sample);
    hidden_text_check(&made.sample);
    startup_check(&made.sample);
    return 0;
}
