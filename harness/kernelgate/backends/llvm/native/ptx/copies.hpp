// Asynchronous copies and mbarriers. A copy is made at once, and the checks take its bytes for
// unwritten until the wait.

namespace kg::ptx {

template <int Bytes> void copy(char *to, char *from, u32 taken) {
    using Words = Memory<u32, Bytes / 4>;
    Array<u32, Bytes / 4> words = {};
    if (taken >= Bytes) words = Words::template load<With<>>(from);
    else for (u32 i = 0; i < taken; ++i) words.values[i / 4] |= u32(u8(from[i])) << i % 4 * 8;
    Words::template store<With<>>(to, words);
}

// The bytes after the first `taken` are zeros.
template <class M>
void start_copy(const Place &at, char *to, char *from, u32 size, u64 taken = ~0u) {
    if (size == 16) copy<16>(to, from, taken);
    else if (size == 8) copy<8>(to, from, taken);
    else if (size == 4) copy<4>(to, from, taken);
    else cuda::fail("cp.async copies 4, 8 or 16 bytes", at);
    cuda::copy_started(to, size);
}

template <class M, class Last>
void start_copy(const Place &at, char *to, char *from, u32 size, Last last) {
    start_copy<M>(at, to, from, size, u64(__is_same(Last, pred) ? (last ? 0 : size) : u32(last)));
}

template <class M> void commit_copies() { cuda::commit_copies(); }
template <class M> void wait_for_copies(u32 pending) { cuda::wait_for_copies(pending); }
template <class M> void wait_for_all_copies() {
    cuda::commit_copies();
    cuda::wait_for_copies(0);
}

// PTX leaves the layout of an mbarrier's 64 bits open. Its state is also an arrival's token.
struct Barrier {
    u64 expected : 20, pending : 20;
    s64 bytes : 23;
    u64 phase : 1;
};

// Unless it is `.relaxed`, an operation on an mbarrier has this order.
template <class M, Modifier Order> struct OnBarrier {
    static constexpr bool has(Modifier m) { return m == CTA || (m == Order && !M::has(RELAXED)); }
};

template <class M> u64 change_barrier(const Place &at, char *place, u32 arrivals, s32 bytes) {
    return bits_of(update<OnBarrier<M, RELEASE>, Barrier>(place, [&](Barrier state) {
        if (!state.expected || arrivals > state.pending)
            cuda::fail("an mbarrier is not initialised, or has more arrivals than it expects", at);
        state.pending -= arrivals;
        state.bytes += bytes;
        if (M::has(ARRIVE_DROP)) state.expected -= arrivals;
        if (state.pending || state.bytes) return state;
        return Barrier{state.expected, state.expected, 0, !state.phase};
    }));
}

template <class M, class T> void mbarrier_init(const Place &at, char *place, u32 count) {
    if (!count || count >> 20) cuda::fail("an mbarrier's count must be from 1 to 2**20 - 1", at);
    *Memory<u64>::element(place) = bits_of(Barrier{count, count});
}

// Atomic, since libcu++'s pipeline orders it after other lanes' arrivals only by a `match`.
template <class M, class T> void mbarrier_inval(char *place) {
    update<With<CTA>, u64>(place, [](u64) { return 0; });
}

template <class M, class T> u64 mbarrier_arrive(const Place &at, char *place, u32 count = 1) {
    if (M::has(EXPECT_TX)) return change_barrier<M>(at, place, 1, count);
    return change_barrier<M>(at, place, count, 0);
}

template <class M, class T> void mbarrier_count(const Place &at, char *place, u32 bytes) {
    change_barrier<M>(at, place, 0, M::has(EXPECT_TX) ? bytes : -bytes);
}

template <class M, class T> bool mbarrier_test(char *place, u64 token, u32 = 0) {
    using Order = OnBarrier<M, ACQUIRE>;
    const u64 bits = KG_SCOPED(Order, __atomic_load_n(Memory<u64>::element(place), ORDER<Order>));
    if (get<Barrier>(bits).phase != (M::has(PARITY) ? token & 1 : get<Barrier>(token).phase))
        return true;
    cuda::pause();
    return false;
}

template <class M, class T> u32 mbarrier_pending(u64 token) { return get<Barrier>(token).pending; }

template <class M, class T> void arrive_after_copies(const Place &at, char *place) {
    wait_for_all_copies<M>();
    change_barrier<M>(at, place, M::has(NOINC), 0);
}

template <class M> void bulk_copy(const Place &at, char *to, char *from, u32 size, char *barrier) {
    if (size % 16) cuda::fail("cp.async.bulk copies a multiple of 16 bytes", at);
    for (u32 done = 0; done < size; done += 16) copy<16>(to + done, from + done, 16);
    change_barrier<M>(at, barrier, 0, -size);
}

}  // namespace kg::ptx
