int previous(__global const int *values, int index)
{
    return values[index - 1]; // before_the_start
}
