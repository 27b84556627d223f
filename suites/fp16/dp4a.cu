// out = a @ b.T for bytes, four to a WORD (int or unsigned). One thread a result.

extern "C" __global__ void matmul(const void *a, const void *b, WORD *out, int columns, int words)
{
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y;
    if (column >= columns)
        return;

    const WORD *left = static_cast<const WORD *>(a) + row * words;
    const WORD *right = static_cast<const WORD *>(b) + column * words;
    WORD sum = 0;
    for (int word = 0; word < words; word++)
        sum = __dp4a(left[word], right[word], sum);
    out[row * columns + column] = sum;
}
