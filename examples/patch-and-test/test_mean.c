#include <stdio.h>

double mean(const int *values, int count);

int main(void)
{
    const int values[] = {1, 2};
    if (mean(values, 2) != 1.5) {
        printf("the mean of 1 and 2 came out as %g\n", mean(values, 2));
        return 1;
    }
    return 0;
}
