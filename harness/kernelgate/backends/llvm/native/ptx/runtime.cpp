// The part of PTX that is compiled once. It follows blocks.cpp in one translation unit.
#include "runtime.hpp"

// The linker defines these: the start of the library, and the ends of the section of constants.
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[];
extern "C" [[gnu::weak]] const char __start_kg_constant[], __stop_kg_constant[];

namespace kg::ptx {
namespace {

constexpr int LARGEST_FACTOR = 16 * 64;

double power_of_two(int exponent) { return __builtin_bit_cast(double, u64(exponent + 1023) << 52); }
int bias(Format format) { return (1 << (format.exponent - 1)) - 1; }
u64 all_ones(Format format) { return (1ul << (format.exponent + format.fraction)) - 1; }

u64 largest(Format format) {
    if (format.top == Top::infinities) return all_ones(format) - (1ul << format.fraction);
    return all_ones(format) - (format.top == Top::one_nan);
}

double element(const void *fragment, Format format, int i) {
    u64 bits = 0;
    const char *bytes = static_cast<const char *>(fragment) + i * format.width / 8;
    for (int n = 0; n * 8 < format.width; ++n) bits |= u64(u8(bytes[n])) << 8 * n;
    if (format.width == 64) return __builtin_bit_cast(double, bits);
    if (format.exponent) return decode(bits, format);
    bits <<= 64 - format.width - i * format.width % 8;
    return format.is_signed ? s64(bits) >> (64 - format.width) : s64(bits >> (64 - format.width));
}

u64 bits_of_sum(double sum, const Product &product) {
    if (product.d.width == 64) return __builtin_bit_cast(u64, sum);
    if (product.d.exponent) return encode(sum, product.d, Rounding::rn, product.saturates);
    if (!product.saturates) return s64(sum);
    return s64(sum < -0x1p31 ? -0x1p31 : sum >= 0x1p31 ? 0x1p31 - 1 : sum);
}

// What each lane brings to `multiply`. Lane 0's ticket tells one product from the next.
struct Factors {
    u64 ticket;
    char a[64], b[32];
};
u64 tickets, unpacked;
double left[LARGEST_FACTOR], right[LARGEST_FACTOR];

const Factors &factors_of(int lane) { return *reinterpret_cast<Factors *>(cuda::parcels + lane); }

void unpack(const Product &product) {
    const auto [m, n, k] = product.shape;
    for (int lane = 0; lane < 32; ++lane) {
        for (int i = 0; i < m * k / 32; ++i) {
            const Cell cell = cell_of(Matrix::a, product.shape, product.a.width, lane, i);
            left[cell.row * k + cell.column] = element(factors_of(lane).a, product.a, i);
        }
        for (int i = 0; i < k * n / 32; ++i) {
            const Cell cell = cell_of(Matrix::b, product.shape, product.b.width, lane, i);
            right[cell.column * k + cell.row] = element(factors_of(lane).b, product.b, i);
        }
    }
    unpacked = factors_of(0).ticket;
}

}  // namespace

double decode(u64 bits, Format format) {
    if (format.width == 32) bits >>= 23 - format.fraction;  // tf32 ignores its low bits.
    const u64 magnitude = bits & all_ones(format), one = 1ul << format.fraction;
    const int exponent = magnitude >> format.fraction;
    double value;
    if (magnitude > largest(format))
        value = magnitude % one || format.top == Top::one_nan ? __builtin_nan("") : __builtin_inf();
    else if (exponent || !format.fraction)
        value =
            s64(magnitude % one + one) * power_of_two(exponent - bias(format) - format.fraction);
    else
        value = s64(magnitude) * power_of_two(1 - bias(format) - format.fraction);
    return format.is_signed && bits & (all_ones(format) + 1) ? -value : value;
}

u64 encode(double value, Format format, Rounding rounding, bool finite) {
    const int spare = format.width == 32 ? 23 - format.fraction : 0;
    if (value != value) return all_ones(format) << spare;
    const u64 bits = __builtin_bit_cast(u64, value), field = bits >> 52 & 0x7ff;
    const bool negative = format.is_signed && bits >> 63;
    const bool away = rounding == (negative ? Rounding::rd : Rounding::ru);
    // A type with no fraction has no zero and no subnormals, so its exponents start at 0.
    const int lowest = format.fraction != 0, exponent = int(field) - 1023 + bias(format);
    const int below = exponent < lowest ? lowest - exponent : 0;
    const int dropped = below > 8 + format.fraction ? 60 : 52 - format.fraction + below;
    u64 significand = (bits & ((1ul << 52) - 1)) | u64(field != 0) << 52;
    if (rounding == Rounding::rn)
        significand += (1ul << (dropped - 1)) - 1 + (significand >> dropped & 1);
    if (away) significand += (1ul << dropped) - 1;
    // The leading one, and any carry out of the rounding, add to the exponent.
    s64 magnitude =
        (s64(exponent + below) - 1) * (1l << format.fraction) + (significand >> dropped);
    if (magnitude < 0) magnitude = 0;
    if (u64(magnitude) > largest(format)) {
        const bool overflows = field == 0x7ff || away || rounding == Rounding::rn;
        magnitude = largest(format) + (overflows && !finite && format.top != Top::numbers);
    }
    return (magnitude | (negative ? all_ones(format) + 1 : 0)) << spare;
}

double sum_to_odd(double a, double b, Rounding rounding) {
    const double sum = rounding == Rounding::rd ? -(-a - b) : a + b;  // It decides a zero's sign.
    const double from_b = sum - a, error = (a - (sum - from_b)) + (b - from_b);
    if (!(error < 0 || error > 0)) return sum;
    return __builtin_bit_cast(double,
                              (__builtin_bit_cast(u64, sum) - ((error < 0) != (sum < 0))) | 1);
}

const cuda::Meeting &meet_whole_warp(const char *function, const void *data, u32 size,
                                     const Place &at) {
    const cuda::Meeting &met = cuda::meet_with(function, cuda::ALL_LANES, data, size, at);
    if (met.lanes == cuda::ALL_LANES) return met;
    char what[128];
    snprintf(what, sizeof what, "%s needs all 32 lanes, and has only 0x%08llx", function,
             met.lanes);
    cuda::fail(what, at);
}

void multiply(const Product &product, void *d, const void *a, const void *b, const void *c,
              const Place &at) {
    const auto [m, n, k] = product.shape;
    Factors own = {++tickets};
    __builtin_memcpy(own.a, a, m * k * product.a.width / (32 * 8));
    __builtin_memcpy(own.b, b, k * n * product.b.width / (32 * 8));
    meet_whole_warp("mma", &own, sizeof own, at);
    if (unpacked != factors_of(0).ticket) unpack(product);
    const int bytes = product.d.width / 8;
    for (int i = 0; i < m * n / 32; ++i) {
        const Cell cell = cell_of(Matrix::c, product.shape, product.c.width, cuda::lane, i);
        const double *row = left + cell.row * k, *column = right + cell.column * k;
        double sum = element(c, product.c, i);
        for (int j = 0; j < k; ++j)
            sum = bytes == 8 ? __builtin_fma(row[j], column[j], sum) : sum + row[j] * column[j];
        const u64 bits = bits_of_sum(sum, product);
        __builtin_memcpy(static_cast<char *>(d) + i * bytes, &bits, bytes);
    }
}

void check_tile(const char *start, u64 stride, u64 bytes, bool writes, const Place &at) {
    const u64 own[] = {u64(start), stride};
    meet_whole_warp("a wmma load or store", own, sizeof own, at);
    if (__builtin_memcmp(own, cuda::parcels, sizeof own))
        cuda::fail("the lanes of a wmma load or store must all give the same pointer and ldm", at);
    if (stride % 16)
        cuda::fail("the ldm of a wmma load or store must be a multiple of 16 bytes", at);
    // Only the checks align shared arrays as a GPU does. Tiles of 16 bytes may lie side by side.
    host::memory::check_alignment(start, bytes < 32 ? 16 : 32, writes);
}

const u64 shared_base = u64(__ehdr_start);

bool is_shared(u64 address) {
    for (u64 i = 0; i < host::launch->local_memory_count; ++i) {
        const host::Span &span = host::launch->local_memory[i];
        if (address - u64(span.start) < span.size) return true;
    }
    return false;
}

bool is_local(u64 address) { return host::is_on_a_stack(reinterpret_cast<void *>(address)); }

bool is_constant(u64 address) {
    return address - u64(__start_kg_constant) < u64(__stop_kg_constant - __start_kg_constant);
}

u32 dynamic_shared_size() {
    for (u64 i = 0; i < host::launch->local_memory_count; ++i)
        if (host::launch->local_memory[i].start == kg_dynamic_shared)
            return host::launch->local_memory[i].size;
    return 0;
}

void count_as_written(const char *variable) {
    using namespace host::memory;
    for (u64 i = 0; host::launch->checking && i < checking->region_count; ++i) {
        Region &region = *checking->regions[i];
        if (region.start != variable) continue;
        if (!region.pages) begin_use(region);
        if (region.written) __builtin_memset(region.written, 0xff, region.size / 8);
    }
}

bool carries[host::MOST_ITEMS];

}  // namespace kg::ptx
