// Sizes, offsets and alignments, which OpenCL C fixes so that a host can share data with a kernel.

#define SIZE_AND_OFFSET(type)                                                                      \
    {                                                                                              \
        struct { char before; type value; } pair;                                                  \
        *out++ = sizeof(type);                                                                     \
        *out++ = (__private char *)&pair.value - (__private char *)&pair;                          \
    }
#define EVERY_WIDTH(type)                                                                          \
    SIZE_AND_OFFSET(type) SIZE_AND_OFFSET(type##2) SIZE_AND_OFFSET(type##3)                        \
    SIZE_AND_OFFSET(type##4) SIZE_AND_OFFSET(type##8) SIZE_AND_OFFSET(type##16)

__kernel void measure_vectors(__global int *out)
{
    EVERY_WIDTH(char)
    EVERY_WIDTH(short)
    EVERY_WIDTH(int)
    EVERY_WIDTH(long)
    EVERY_WIDTH(float)
}

__constant char CONSTANT_BYTES[3] = {1, 2, 3};
__constant int8 CONSTANT_VECTORS[2] = {(int8)(1), (int8)(2)};

// Whole addresses: a compiler would work out a remainder from the alignment that it assumes.
// Each object follows one of an odd size.
__kernel void report_addresses(__global uchar *bytes, __global long16 *vectors,
                               __local uchar *local_bytes, __local int4 *local_vectors,
                               __global ulong *out)
{
    __local char odd[3];
    __local float8 tile[2];
    __local char padded[5] __attribute__((aligned(64)));
    char private_odd[3];
    int4 private_vectors[2];

    out[0] = (size_t)bytes;
    out[1] = (size_t)vectors;
    out[2] = (size_t)local_bytes;
    out[3] = (size_t)local_vectors;
    out[4] = (size_t)odd;
    out[5] = (size_t)tile;
    out[6] = (size_t)padded;
    out[7] = (size_t)private_odd;
    out[8] = (size_t)private_vectors;
    out[9] = (size_t)CONSTANT_BYTES;
    out[10] = (size_t)CONSTANT_VECTORS;
}

typedef struct __attribute__((packed)) {
    uchar flag;
    uint count;
} Packed;

// As RECORD in test_layout.py.
typedef struct {
    uchar tag;
    uint3 place;
    ushort samples[3];
    ulong total;
    Packed packed;
    union {
        uint word;
        uchar bytes[4];
    } either;
    uchar2 last;
} Record;

// Adds a record that came by value to each one of a buffer, field by field.
__kernel void add_records(__global const Record *x, Record step, __global Record *out, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    Record record = x[i];
    record.tag += step.tag;
    record.place += step.place.zxy;
    for (int k = 0; k < 3; k++)
        record.samples[k] += step.samples[k];
    record.total += step.total;
    record.packed.flag += step.packed.flag;
    record.packed.count += step.packed.count;
    record.either.word += step.either.bytes[1];
    record.last += step.last.yx;
    out[i] = record;
}
