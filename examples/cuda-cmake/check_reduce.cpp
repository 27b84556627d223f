// Checks the sum of 1, 2, ... COUNT.
#include <cstdio>
#include <cstdlib>
#include <numeric>

#include "reduce.h"

int main(int argc, char **argv) {
    int count = argc > 1 ? std::atoi(argv[1]) : 1000;
    std::vector<int> values(count);
    std::iota(values.begin(), values.end(), 1);
    int found = sum(values), expected = count * (count + 1) / 2;
    std::printf("the sum is %d, and should be %d\n", found, expected);
    return found != expected;
}
