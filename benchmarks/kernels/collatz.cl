kernel void collatz(global int *steps) {
    int count = 0;
    for (ulong n = get_global_id(0) + 1; n != 1; count++) {
        if (n & 1)
            n = 3 * n + 1;
        else
            n /= 2;
    }
    steps[get_global_id(0)] = count;
}
