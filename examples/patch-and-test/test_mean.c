/* The least that writes JUnit XML. A real project's test runner has an option for it. */
#include <stdio.h>

double mean(const int *values, int count);

static void expect(FILE *results, const char *name, double got, double wanted)
{
    fprintf(results, "<testcase name=\"%s\">", name);
    if (got != wanted) {
        fprintf(results, "<failure message=\"the mean came out as %g, not %g\"/>", got, wanted);
    }
    fputs("</testcase>\n", results);
}

int main(void)
{
    FILE *results = fopen("results.xml", "w");
    if (!results) {
        return 1;
    }
    fputs("<testsuite name=\"mean\">\n", results);
    expect(results, "one value", mean((const int[]){4}, 1), 4);
    expect(results, "a fraction", mean((const int[]){1, 2}, 2), 1.5);
    expect(results, "negative values", mean((const int[]){-3, -1, 1}, 3), -1);
    fputs("</testsuite>\n", results);
    return fclose(results) != 0;
}
