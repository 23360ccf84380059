#include "tests/unit/harness.h"

#include <errno.h>
#include <stdlib.h>

/* Only there to end a hang: no test asserts anything about time. */
enum {
    TIMEOUT_SECONDS = 120
};

static Suite *suite;

void harness_register(const TTest *test, int row_count)
{
    TCase *test_case = tcase_create(test->name);
    tcase_set_timeout(test_case, TIMEOUT_SECONDS);
    tcase_add_loop_test(test_case, test, 0, row_count);
    suite = suite ? suite : suite_create(program_invocation_short_name);
    suite_add_tcase(suite, test_case);
}

int main(void)
{
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
