/* The first three bytes choose a name, a declared type and how the content starts. */
#include "verifiers/type/type.h"
#include "tests/unit/verifiers/samples.h"

#define PICK(table, byte) (table)[(byte) % COUNT_OF(table)]

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[] = {"",      "a.png", "a.pdf",  "a.svg",
                                        "a.csv", "a.xml", "a.json", "a.jsonl"};
    static const char *const types[] = {NULL, "text/csv", "application/ld+json", "image/*", "a/b"};
    static const char *const starts[] = {
        "",      "MZ",       "#!",         "\xff\xfe",  "GIF89a",
        "<svg ", "<!-- -->", "{\"a\":[1,", "%PDF-1 0 ", "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    };
    static struct identifier *identifier;
    struct error err;
    identifier = identifier ? identifier : must_have(identifier_open(&err));
    if (size < 3) {
        return 0;
    }
    AUTO_BUFFER bytes = {0};
    buffer_add_text(&bytes, PICK(starts, data[2]));
    buffer_add(&bytes, data + 3, size - 3);
    AUTO_SAMPLE made;
    test_sample_make(&made, PICK(names, data[0]), bytes.bytes, bytes.size);
    made.sample.role = *made.sample.name ? SAMPLE_FILE : SAMPLE_TAIL;
    made.sample.declared_type = PICK(types, data[1]);
    type_check(identifier, &made.sample);
    return 0;
}
