/* Check, with tests that register themselves, so that none can be left out of its suite. */
#pragma once

#include "base/macros.h"

#include <check.h>

/* Runs once for each of `count` rows; the row's index is `_i`. CK_RUN_CASE=name picks one test. */
#define TEST_ROWS(name, count)                                       \
    static void name(int _i);                                        \
    __attribute__((constructor)) static void register_##name(void)   \
    {                                                                \
        static const TTest test = {#name, name, __FILE__, __LINE__}; \
        harness_register(&test, (int)(count));                       \
    }                                                                \
    static void name(UNUSED int _i)

#define TEST(name) TEST_ROWS(name, 1)

void harness_register(const TTest *test, int row_count);
