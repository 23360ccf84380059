/* Samples made from bytes in memory, for unit tests and fuzz targets. */
#pragma once

#include "verifiers/content/sample.h"

struct test_sample {
    struct sample sample;
    struct pool pool;
    struct buffer head;
};

#define AUTO_SAMPLE CLEANUP(test_sample_free) struct test_sample

void test_sample_make(struct test_sample *out, const char *name, const void *bytes, size_t size);
void test_sample_free(struct test_sample *made);
/* The names of the rules reported so far, each once, joined by spaces. */
const char *test_sample_rules(struct test_sample *made);
