// What instructions share with runtime.cpp.
#pragma once
#include <cuda_on_host/rounding.hpp>
#include <cuda_on_host/threads.hpp>

namespace kg::cuda {
[[gnu::visibility("hidden")]] long long read_clock();
}

namespace kg::ptx {

using cuda::Place, cuda::Rounding;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long;
using s8 = signed char;
using s16 = short;
using s32 = int;
using s64 = long;

// What a float type's largest exponent is for.
enum class Top : u8 { infinities, one_nan, numbers };

// How a number is stored. An integer has no exponent.
struct Format {
    u8 width, exponent, fraction;
    bool is_signed;
    Top top;
};

enum class Matrix { a, b, c };
struct Cell {
    int row, column;
};
struct Extents {
    int m, n, k;
};

// The cell that a lane holds as element `i` of its fragment, as from Turing on. A fragment is a
// row or a column of the 16x8 tiles of `mma`, and repeats itself if it has room to spare.
constexpr Cell cell_of(Matrix matrix, Extents shape, int width, int lane, int i) {
    const bool transposed = shape.n == 32;
    if (transposed) {
        shape = {shape.n, shape.m, shape.k};
        matrix = matrix == Matrix::a ? Matrix::b : matrix == Matrix::b ? Matrix::a : matrix;
    }
    const int group = lane / 4, place = lane % 4, each = width < 32 ? 32 / width : 1;
    const int deep = shape.k / (4 * each), along = place * each + i % each;
    Cell cell = {group + (i & 2) * 4, 2 * place + i % 2};
    if (matrix == Matrix::c) {
        (shape.n == 8 ? cell.row : cell.column) += i / 4 * (shape.n == 8 ? 16 : 8);
    } else if (matrix == Matrix::b) {
        const int word = i % (shape.k * shape.n / 32) / each;
        cell = {word % deep * 4 * each + along, word / deep * 8 + group};
    } else {
        const int word = i % (shape.m * shape.k / 32) / each, tall = shape.m == 8 ? 1 : 2;
        cell = {word / (tall * deep) * 16 + word % tall * 8 + group,
                word / tall % deep * 4 * each + along};
    }
    return transposed ? Cell{cell.column, cell.row} : cell;
}

struct Product {
    Extents shape;
    Format d, a, b, c;
    bool saturates;
};

#pragma GCC visibility push(hidden)
[[gnu::const]] double decode(u64 bits, Format format);
// A value out of range becomes the largest number if `finite`.
[[gnu::const]] u64 encode(double value, Format format, Rounding rounding, bool finite);
// If the sum is inexact its last bit is set, so that it rounds to a narrower type as the exact one.
[[gnu::const]] double sum_to_odd(double a, double b, Rounding rounding);

// Each lane brings its fragments, and gets its part of `a * b + c`.
void multiply(const Product &product, void *d, const void *a, const void *b, const void *c,
              const Place &at);
// Each lane of a warp must name the same tile, whose rows have `bytes` and lie `stride` bytes
// apart.
void check_tile(const char *start, u64 stride, u64 bytes, bool writes, const Place &at);
const cuda::Meeting &meet_whole_warp(const char *function, const void *data, u32 size,
                                     const Place &at);

// A shared address is an offset from this.
extern const u64 shared_base;
bool is_shared(u64 address), is_local(u64 address), is_constant(u64 address);
u32 dynamic_shared_size();
// For a shared variable that may be read before it is written.
void count_as_written(const char *variable);
// By thread: the flag that `.cc` sets.
extern bool carries[];
#pragma GCC visibility pop

}  // namespace kg::ptx
