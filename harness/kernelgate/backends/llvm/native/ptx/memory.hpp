// Addresses, loads, stores, atomics and fences. They are the compiler's own, so the checks see
// them.

namespace kg::ptx {

// Only a shared address differs from the generic one.
inline char *address(char *base, s64 offset) { return base + offset; }
inline char *address(u64 base, s64 offset) { return reinterpret_cast<char *>(base + offset); }
template <class T> char *shared_address(T base, s64 offset) {
    return address(shared_base, u32(bits_of(base) + offset));
}

template <class M, class T> u64 cvta(u64 a) {
    return !M::has(SHARED) ? a : M::has(TO) ? a - shared_base : shared_base + u32(a);
}

template <class M> bool isspacep(u64 a) {
    if (M::has(GLOBAL)) return !is_shared(a) && !is_local(a) && !is_constant(a);
    return M::has(SHARED) ? is_shared(a) : M::has(LOCAL) ? is_local(a) : is_constant(a);
}

// What sm_80 keeps of a block's shared memory for cooperative groups. The tag is KG_SHARED's.
alignas(16) [[gnu::abi_tag("kg_local")]] inline char reserved[512];
inline u32 reserved_shared() {
    count_as_written(reserved);  // Each warp clears just its own bit of a barrier there.
    return u64(reserved) - shared_base;
}

template <class M> constexpr int ORDER =
    M::has(ACQUIRE) ? (M::has(RELEASE) ? __ATOMIC_ACQ_REL : __ATOMIC_ACQUIRE)
                    : (M::has(RELEASE) ? __ATOMIC_RELEASE : __ATOMIC_RELAXED);
template <class M> constexpr bool IS_ATOMIC = M::has(RELAXED) || ORDER<M> != __ATOMIC_RELAXED;

// The race check knows this name.
template <class Access> auto access_in_block(Access access) { return access(); }
template <class M, class Access> auto scoped(Access access) {
    if constexpr (M::has(CTA)) return access_in_block(access);
    else return access();
}
#define KG_SCOPED(M, ...) scoped<M>([&]() __attribute__((always_inline)) { return __VA_ARGS__; })

template <int Bytes> struct Unsigned;
template <> struct Unsigned<1> { using Type = u8; };
template <> struct Unsigned<2> { using Type = u16; };
template <> struct Unsigned<4> { using Type = u32; };
template <> struct Unsigned<8> { using Type = u64; };

// One access to `N` elements, which must be aligned as a whole. PTX knows no types in memory.
template <class T, int N = 1> struct Memory {
    typedef typename Unsigned<sizeof(T)>::Type Element __attribute__((may_alias));
    typedef Element Whole
        __attribute__((vector_size(N * sizeof(T)), aligned(N * sizeof(T)), may_alias));

    static Element *element(char *at, int i = 0) { return reinterpret_cast<Element *>(at) + i; }

    template <class M> static Array<T, N> load(char *at) {
        using Result = Array<T, N>;
        if constexpr (N == 1 && M::has(VOLATILE)) return {get<T>(*(volatile Element *)at)};
        else if constexpr (N == 1) return {get<T>(*element(at))};
        else if constexpr (M::has(VOLATILE))
            return __builtin_bit_cast(Result, +*(volatile Whole *)at);
        else return __builtin_bit_cast(Result, +*(Whole *)at);
    }

    template <class M> static void store(char *at, Array<T, N> values) {
        if constexpr (N == 1 && M::has(VOLATILE)) *(volatile Element *)at = bits_of(values);
        else if constexpr (N == 1) *element(at) = bits_of(values);
        else if constexpr (M::has(VOLATILE))
            *(volatile Whole *)at = __builtin_bit_cast(Whole, values);
        else *(Whole *)at = __builtin_bit_cast(Whole, values);
    }
};

template <class M, class T, int N> Array<T, N> ld(char *at) {
    if constexpr (IS_ATOMIC<M>) {
        Array<T, N> found;
        for (int i = 0; i < N; ++i)
            put(found.values[i],
                KG_SCOPED(M, __atomic_load_n(Memory<T>::element(at, i), ORDER<M>)));
        return found;
    } else {
        return Memory<T, N>::template load<M>(at);
    }
}

template <class M, class T, int N> void st(char *at, Array<T, N> values) {
    if constexpr (IS_ATOMIC<M>) {
        for (int i = 0; i < N; ++i)
            KG_SCOPED(M, __atomic_store_n(Memory<T>::element(at, i), bits_of(values[i]), ORDER<M>));
    } else {
        Memory<T, N>::template store<M>(at, values);
    }
}

template <class M, class T> T compare_and_swap(char *at, T expected, T x) {
    constexpr int on_failure = M::has(ACQUIRE) ? __ATOMIC_ACQUIRE : __ATOMIC_RELAXED;
    KG_SCOPED(M, __atomic_compare_exchange_n(Memory<T>::element(at), &expected, x, false, ORDER<M>,
                                             on_failure));
    return expected;
}

// No other thread runs between its two steps.
template <class M, class T, class Change> T update(char *at, Change change) {
    auto old = KG_SCOPED(M, __atomic_load_n(Memory<T>::element(at), __ATOMIC_RELAXED));
    return get<T>(compare_and_swap<M, decltype(old)>(at, old, bits_of(change(get<T>(old)))));
}

template <class M, class T> T combined(T old, T x) {
    if constexpr (__is_integral(T)) {
        return M::has(INC) ? (old >= x ? 0 : old + 1) : old == 0 || old > x ? x : old - 1;
    } else {
        return M::has(ADD) ? add<With<>>(old, x) : extreme<With<>>(old, x, M::has(MIN));
    }
}
template <class M, class T> Pair<T> combined(Pair<T> old, Pair<T> x) {
    return {combined<M>(old.low, x.low), combined<M>(old.high, x.high)};
}

template <class M, class T> T atom_on(char *at, T x) {
    if constexpr (__is_integral(T) && !M::has(INC) && !M::has(DEC)) {
        typedef T Aliased __attribute__((may_alias));
        Aliased *place = reinterpret_cast<Aliased *>(at);
        if constexpr (M::has(AND)) return KG_SCOPED(M, __atomic_fetch_and(place, x, ORDER<M>));
        else if constexpr (M::has(OR)) return KG_SCOPED(M, __atomic_fetch_or(place, x, ORDER<M>));
        else if constexpr (M::has(XOR)) return KG_SCOPED(M, __atomic_fetch_xor(place, x, ORDER<M>));
        else if constexpr (M::has(ADD)) return KG_SCOPED(M, __atomic_fetch_add(place, x, ORDER<M>));
        else if constexpr (M::has(MIN)) return KG_SCOPED(M, __atomic_fetch_min(place, x, ORDER<M>));
        else if constexpr (M::has(MAX)) return KG_SCOPED(M, __atomic_fetch_max(place, x, ORDER<M>));
        else return KG_SCOPED(M, __atomic_exchange_n(place, x, ORDER<M>));
    } else {
        return update<M, T>(at, [x](T old) { return combined<M>(old, x); });
    }
}

template <class M, class T, int N> Array<T, N> atom(char *at, Array<T, N> values) {
    for (int i = 0; i < N; ++i) values.values[i] = atom_on<M>(at + i * sizeof(T), values[i]);
    return values;
}

template <class M> void fence() { cuda::fence(!M::has(CTA)); }

// For caches and proxies that the host lacks.
template <class M, class... Types, class... Operands> u64 hint(Operands...) { return 0; }

}  // namespace kg::ptx
