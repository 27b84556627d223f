// The instructions in which threads meet.

namespace kg::ptx {

// Before Volta, one with no mask acts on the lanes that are active.
constexpr u64 ACTIVE = ~0ul;

inline const cuda::Meeting &exchange(const char *name, u64 mask, u64 value, const Place &at) {
    return mask == ACTIVE ? cuda::meet_active(value, at) : cuda::meet(name, mask, value, at);
}

inline u32 lanes_with(const cuda::Meeting &met, u64 value) {
    u32 found = 0;
    for (int i = 0; i < 32; ++i) found |= u32(met.values[i] == value) << i;
    return found & met.lanes;
}

template <class M, class T>
Flagged<u32> shfl(const Place &at, u32 value, u32 operand, u32 limits, u64 mask = ACTIVE) {
    const int own = cuda::lane, by = operand & 31, segment = limits >> 8 & 31;
    const int limit = (own & segment) | (limits & 31 & ~segment);
    const int wanted = M::has(UP)     ? own - by
                       : M::has(DOWN) ? own + by
                       : M::has(BFLY) ? own ^ by
                                      : (own & segment) | (by & ~segment);
    const bool in_range = M::has(UP) ? wanted >= limit : wanted <= limit;
    const int from = in_range ? wanted : own;
    const cuda::Meeting &met = exchange("shfl", mask, value, at);
    // An absent lane gives what it does in `__shfl_sync`.
    return {met.lanes >> from & 1 ? u32(met.values[from]) : ~0u, in_range};
}

template <class M, class T> u32 vote(const Place &at, bool predicate, u64 mask = ACTIVE) {
    const cuda::Meeting &met = exchange("vote", mask, predicate, at);
    const u32 agreed = lanes_with(met, true);
    if (M::has(BALLOT)) return agreed;
    return M::has(ANY) ? agreed != 0 : agreed == met.lanes || (M::has(UNI) && !agreed);
}

template <class M, class T> Flagged<u32> match(const Place &at, T value, u32 mask) {
    const cuda::Meeting &met = exchange("match", mask, value, at);
    const u32 same = lanes_with(met, value);
    return {M::has(ANY) || same == met.lanes ? same : 0, same == met.lanes};
}

template <class M, class T> T redux(const Place &at, T value, u32 mask) {
    const cuda::Meeting &met = exchange("redux", mask, value, at);
    for (u32 rest = met.lanes & ~lanes_eq(); rest; rest &= rest - 1) {
        const T other = met.values[__builtin_ctz(rest)];
        value = M::has(ADD)   ? integer_add<M>(value, other)
                : M::has(MIN) ? integer_min<M>(value, other)
                : M::has(MAX) ? integer_max<M>(value, other)
                : M::has(AND) ? value & other
                : M::has(OR)  ? value | other
                              : value ^ other;
    }
    return value;
}

template <class M> Flagged<u32> elect(const Place &at, u32 mask) {
    const u32 leader = __builtin_ctzll(exchange("elect", mask, 0, at).lanes);
    return {leader, leader == cuda::lane};
}

template <class M, class T> u32 activemask(const Place &at) {
#ifdef KG_LOCKSTEP
    return cuda::meet_active(0, at).lanes;
#else
    return cuda::converged(at);
#endif
}

template <class M> void sync_warp(const Place &at, u32 mask) {
    cuda::meet("__syncwarp", mask, 0, at);
}

template <class M> void bar(const Place &at, u32 id, u32 count = 0) {
    const bool waits = !M::has(ARRIVE);
    cuda::named_barrier(waits ? "bar.sync" : "bar.arrive", id, count, waits, false, at);
}

template <class M, class T> u32 bar_red(const Place &at, u32 id, u32 count, bool predicate) {
    const cuda::Tally &tally = cuda::named_barrier("bar.red", id, count, true, predicate, at);
    if (M::has(POPC)) return tally.agreed;
    return M::has(OR) ? tally.agreed > 0 : tally.agreed == tally.threads;
}

template <class M, class T> u32 bar_red(const Place &at, u32 id, bool predicate) {
    return bar_red<M, T>(at, id, 0, predicate);
}

template <class M> void exit_thread(const Place &) { cuda::exit_thread(); }

template <class M> void trap(const Place &at) {
    cuda::fail("the PTX instruction trap was reached", at);
}
template <class M, class T> void nanosleep(u32) { cuda::pause(); }

}  // namespace kg::ptx
