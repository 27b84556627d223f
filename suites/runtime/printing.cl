// Every line starts with "> ", which tells it from what a driver or a sanitizer prints.

// The values are arguments, so that the compiler cannot format them itself.
__kernel void print_formats(int i, uint u, long l, float f, __global int *status)
{
    status[0] = printf("> plain 100%%\n");
    printf("> signed %d %i [%6d] [%-6d] [%06d] %+d\n", i, i, i, i, i, -i);
    printf("> unsigned %u %x %X %#x %o\n", u, u, u, u, u);
    printf("> long %ld %lu %lx\n", l, (ulong)l, (ulong)l);
    printf("> float %f %.2f [%9.3f] %e %g\n", f, f, f, f, f);
    printf("> text %c %s [%5s] [%-5s]\n", (int)(u & 0x7f), "words", "ab", "ab");
    printf("> mixed %d %f %ld %u\n", i, f, l, u);
}

__kernel void print_items(__global const int *x, int n)
{
    int i = get_global_id(0);
    if (i < n)
        printf("> item %d holds %d\n", i, x[i]);
}
