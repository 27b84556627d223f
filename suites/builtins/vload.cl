// vloadN, vstoreN and their half forms on SPACE memory. Each work-item has a job, a window of
// elements, and a row of vectors. Its pointer is `shift` elements into the window, and it calls
// one function with each offset below `count`.
#include "each_type.h"

struct Job {
    int function; // 32 * family + width; test_vload.py numbers the families.
    int shift;
    int count;
};

// Enough for vloada_half16.
#define ALIGNED __attribute__((aligned(32)))

// Points `window` at this work-item's window, or at a copy of it in SPACE.
#if defined IN_LOCAL
#define OPEN_WINDOW                                           \
    __local uchar copies[ITEMS * WINDOW] ALIGNED;             \
    __local uchar *window = copies + get_local_id(0) * WINDOW; \
    COPY(window, own)
#elif defined IN_PRIVATE
#define OPEN_WINDOW               \
    uchar window[WINDOW] ALIGNED; \
    COPY(window, own)
#else
#define OPEN_WINDOW
#define window own
#endif

#define COPY(to, from)               \
    for (int b = 0; b < WINDOW; b++) \
        to[b] = from[b];

#ifdef IN_CONSTANT
#define BUFFER __constant
#else
#define BUFFER __global
#endif

#define AT(type) ((SPACE type *)window + job.shift)
#define VECTOR(type) ((__global type *)row)[k]

#define LOAD(family, type, width) \
    case 32 * family + width: VECTOR(type##width) = vload##width(k, AT(const type)); break;
#define LOAD_HALF(family, name, width) \
    case 32 * family + width: VECTOR(float##width) = name##width(k, AT(const half)); break;
#define LOADS(family, type) EACH_WIDTH(LOAD, family, type)
#define STORE(family, type, width) \
    case 32 * family + width: vstore##width(VECTOR(type##width), k, AT(type)); break;
#define STORES(family, type) EACH_WIDTH(STORE, family, type)

#define STORE_HALF(family, name, mode, width) \
    case 32 * family + width: name##width##mode(VECTOR(JOIN(T, width)), k, AT(half)); break;
#define STORE_HALF_VECTORS(family, name, mode)                           \
    STORE_HALF(family, name, mode, 2) STORE_HALF(family, name, mode, 3) \
    STORE_HALF(family, name, mode, 4) STORE_HALF(family, name, mode, 8) \
    STORE_HALF(family, name, mode, 16)
#define HALF_STORES(family, mode)                                          \
    case 32 * family + 1: vstore_half##mode(VECTOR(T), k, AT(half)); break; \
    STORE_HALF_VECTORS(family, vstore_half, mode)                          \
    STORE_HALF_VECTORS((family + 5), vstorea_half, mode)

// The half stores, from T, are slow to compile. So they are a program of their own.
#ifndef T
__kernel void load(__global const struct Job *jobs, BUFFER uchar *windows, __global uchar *rows)
{
    int i = get_global_id(0);
    struct Job job = jobs[i];
    BUFFER uchar *own = windows + i * WINDOW;
    __global uchar *row = rows + i * ROW;
    OPEN_WINDOW
    for (int k = 0; k < job.count; k++) {
        switch (job.function) {
            EACH_INTEGER(LOADS)
            EACH_FLOAT(LOADS)
            case 32 * 11 + 1: VECTOR(float) = vload_half(k, AT(const half)); break;
            EACH_WIDTH(LOAD_HALF, 11, vload_half)
            EACH_WIDTH(LOAD_HALF, 12, vloada_half)
        }
    }
}
#endif

#ifndef IN_CONSTANT
__kernel void store(__global const struct Job *jobs, __global uchar *windows, __global uchar *rows)
{
    int i = get_global_id(0);
    struct Job job = jobs[i];
    __global uchar *own = windows + i * WINDOW;
    __global uchar *row = rows + i * ROW;
    OPEN_WINDOW
    for (int k = 0; k < job.count; k++) {
        switch (job.function) {
#ifdef T
            HALF_STORES(0, )
            HALF_STORES(1, _rte)
            HALF_STORES(2, _rtz)
            HALF_STORES(3, _rtp)
            HALF_STORES(4, _rtn)
#else
            EACH_INTEGER(STORES)
            EACH_FLOAT(STORES)
#endif
        }
    }
#ifndef IN_GLOBAL
    COPY(own, window)
#endif
}
#endif
