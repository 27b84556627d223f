// Steps with different addends do not commute, so the result records the order of the launches.
__kernel void advance(__global uint *x, uint addend, int rounds, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    uint value = x[i];
    for (int done = 0; done < rounds; done++)
        value = value * FACTOR + addend;
    x[i] = value;
}
