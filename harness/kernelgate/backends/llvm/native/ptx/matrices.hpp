// The matrix instructions, and with them `nvcuda::wmma`. Each lane accesses its own part of memory.

namespace kg::ptx {

template <int M, int N, int K> struct Shape {
    static constexpr Extents EXTENTS = {M, N, K};
};

// Of the 16-bit elements that a lane brought to a meeting.
inline u16 brought(int lane, int i) {
    u16 element;
    __builtin_memcpy(&element, cuda::parcels[lane].bytes + 2 * i, 2);
    return element;
}

// Lane `8 * i + r` reads row `r` of matrix `i`.
template <class M, class T, int N> Array<u32, N> ldmatrix(const Place &at, char *row) {
    Array<u32, 4> own = {};
    if (cuda::lane < 8 * N) own = Memory<u32, 4>::load<With<>>(row);
    meet_whole_warp("ldmatrix", &own, sizeof own, at);
    const int group = cuda::lane / 4, first = cuda::lane % 4 * 2;
    Array<u32, N> found;
    for (int i = 0; i < N; ++i) {
        const auto element = [&](int j) {
            return M::has(TRANS) ? brought(8 * i + j, group) : brought(8 * i + group, j);
        };
        found.values[i] = joined(element(first), element(first + 1));
    }
    return found;
}

template <class M, class T, int N> void stmatrix(const Place &at, char *row, Array<u32, N> own) {
    meet_whole_warp("stmatrix", &own, sizeof own, at);
    if (cuda::lane >= 8 * N) return;
    Array<u16, 8> elements;
    for (int j = 0; j < 8; ++j) {
        const int r = M::has(TRANS) ? j : cuda::lane % 8, c = M::has(TRANS) ? cuda::lane % 8 : j;
        elements.values[j] = brought(4 * r + c / 2, cuda::lane / 8 * 2 + c % 2);
    }
    Memory<u16, 8>::store<With<>>(row, elements);
}

template <class M, class T> u32 movmatrix(const Place &at, u32 own) {
    meet_whole_warp("movmatrix", &own, sizeof own, at);
    const int column = cuda::lane / 4, from = cuda::lane % 4 * 8 + column / 2;
    return joined(brought(from, column % 2), brought(from + 4, column % 2));
}

// `count` elements, in the registers that hold them.
template <class T, int Count> auto fragment() {
    if constexpr (__is_floating_point(T)) return Array<T, Count>{};
    else return Array<u32, Count * WIDTH<T> / 32>{};
}

template <class M, class TD, class TA, class TB, class TC, class S, class RA, class RB, class RC>
auto mma(const Place &at, RA a, RB b, RC c) {
    constexpr Extents shape = S::EXTENTS;
    static_assert(sizeof a * 8 * 32 >= shape.m * shape.k * WIDTH<TA> &&
                      sizeof b * 8 * 32 >= shape.k * shape.n * WIDTH<TB> &&
                      sizeof c * 8 * 32 == shape.m * shape.n * WIDTH<TC>,
                  "the operands of mma do not have the registers that its shape needs");
    const Product product = {shape,           format_of<TD>(), format_of<TA>(),
                             format_of<TB>(), format_of<TC>(), M::has(SATFINITE)};
    auto d = fragment<TD, shape.m * shape.n / 32>();
    multiply(product, &d, &a, &b, &c, at);
    return d;
}

// The matrix that a wmma load or store names.
template <class M, class T, class S> struct Tile {
    static constexpr Matrix MATRIX = M::has(A) ? Matrix::a : M::has(B) ? Matrix::b : Matrix::c;
    static constexpr int ROWS = M::has(B) ? S::EXTENTS.k : S::EXTENTS.m;
    static constexpr int COLUMNS = M::has(A) ? S::EXTENTS.k : S::EXTENTS.n;
    static constexpr int LEADING = M::has(ROW) ? COLUMNS : ROWS;
    static constexpr int COUNT =
        __is_same(T, f16) && MATRIX != Matrix::c ? 16 : ROWS * COLUMNS / 32;
    using Elements = Array<typename Unsigned<sizeof(T)>::Type, COUNT>;

    static auto *element(char *start, u32 stride, int i) {
        const Cell cell = cell_of(MATRIX, S::EXTENTS, WIDTH<T>, cuda::lane, i);
        const u64 major = M::has(ROW) ? cell.row : cell.column;
        const u64 minor = M::has(ROW) ? cell.column : cell.row;
        return Memory<T>::element(start + (major * stride + minor) * sizeof(T));
    }

    static void check(char *start, u32 stride, bool writes, const Place &at) {
        check_tile(start, stride * sizeof(T), LEADING * sizeof(T), writes, at);
    }
};

template <class M, class T, class S, class Own = Tile<M, T, S>>
auto wmma_load(const Place &at, char *start, u32 stride = Own::LEADING) {
    Own::check(start, stride, false, at);
    typename Own::Elements elements;
    for (int i = 0; i < Own::COUNT; ++i) elements.values[i] = *Own::element(start, stride, i);
    return __builtin_bit_cast(decltype(fragment<T, Own::COUNT>()), elements);
}

template <class M, class T, class S, class Registers, class Own = Tile<M, T, S>>
void wmma_store(const Place &at, char *start, Registers registers, u32 stride = Own::LEADING) {
    Own::check(start, stride, true, at);
    const auto elements = __builtin_bit_cast(typename Own::Elements, registers);
    for (int i = 0; i < Own::COUNT; ++i) *Own::element(start, stride, i) = elements[i];
}

}  // namespace kg::ptx
