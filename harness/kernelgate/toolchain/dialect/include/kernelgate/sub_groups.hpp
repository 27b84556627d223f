// Sub-groups: cl_khr_subgroups, and Khronos's extensions for shuffles, ballots and non-uniform
// functions. A sub-group is a run of work-items in the order of their linear ids.
// The platform has `sub_group_size`, and either `Meeting` or `meet_sub_group`,
// `meet_active_items` and `parcel`.
#pragma once
#include <kernelgate/work_groups.hpp>

namespace kg {

inline uint get_max_sub_group_size() { return platform::sub_group_size(); }
inline uint get_sub_group_id() { return get_local_linear_id() / get_max_sub_group_size(); }
inline uint get_sub_group_local_id() {
    return get_local_linear_id() & (get_max_sub_group_size() - 1);
}
inline uint get_num_sub_groups() { return (work_group::size() - 1) / get_max_sub_group_size() + 1; }
inline uint get_enqueued_num_sub_groups() { return get_num_sub_groups(); }
inline uint get_sub_group_size() {
    const uint left = work_group::size() - get_sub_group_id() * get_max_sub_group_size();
    return left < get_max_sub_group_size() ? left : get_max_sub_group_size();
}

namespace sub_group {

// A bit for each work-item.
using Lanes = ulong;

inline Lanes first(uint count) { return count < 64 ? (1ul << count) - 1 : ~0ul; }
inline Lanes all() { return first(get_sub_group_size()); }

// The work-items that a kind of function takes its terms from.
inline Lanes reduce() { return ~0ul; }
inline Lanes scan_inclusive() { return first(get_sub_group_local_id() + 1); }
inline Lanes scan_exclusive() { return first(get_sub_group_local_id()); }
inline Lanes cluster(uint size) { return first(size) << (get_sub_group_local_id() & -size); }

// A meeting has the `lanes` that came, and what each of them `brought`.
#ifdef KG_CUDA
using platform::Meeting;

// A mask must not name the lanes that a short last warp lacks.
inline void wait_for_all(const char *, cl_mem_fence_flags) { __syncwarp(all()); }
template <class T> Meeting<T> meet_all(const char *, T x) { return {(uint)all(), x}; }
template <class T> Meeting<T> meet_active(T x) { return {__activemask(), x}; }
#else
template <class T> struct Meeting {
    Lanes lanes;
    T brought(uint lane) const { return *static_cast<const T *>(platform::parcel(lane)); }
};

__attribute__((always_inline)) inline void wait_for_all(const char *function,
                                                        cl_mem_fence_flags flags) {
    platform::meet_sub_group(function, nullptr, 0, flags);
}
template <class T> Meeting<T> meet_all(const char *function, T x) {
    platform::meet_sub_group(function, &x, sizeof x, 0);
    return {all()};
}
template <class T> Meeting<T> meet_active(T x) {
    return {platform::meet_active_items(&x, sizeof x)};
}
#endif

template <class T> T brought(const Meeting<T> &met, ulong lane) {
    return lane < 64 && met.lanes >> lane & 1 ? met.brought(lane) : collective::poison<T>();
}

template <class Operation, class T> T combine(const Meeting<T> &met, Lanes terms) {
    terms &= met.lanes;
    if (!terms) return Operation::template identity<T>();
    T result = met.brought(ctz(terms));
    while (terms &= terms - 1) result = Operation::join(result, met.brought(ctz(terms)));
    return result;
}

template <class T> T shuffle(T x, ulong lane) { return brought(meet_active(x), lane); }

template <class T> Lanes ballot(T predicate) {
    const auto met = meet_active(predicate != 0);
    Lanes agreed = 0;
    for (Lanes rest = met.lanes; rest; rest &= rest - 1)
        if (met.brought(ctz(rest))) agreed |= rest & -rest;
    return agreed;
}

template <class Ballot> Lanes lanes_of(Ballot ballot) {
    return (ballot[0] | (Lanes)ballot[1] << 32) & all();
}

template <class T = uint> vec<T, 4> as_ballot(Lanes lanes) {
    using Ballot = vec<T, 4>;
    KG_LANEWISE(Ballot, i < 2 ? (T)(lanes >> 32 * i) : 0)
}

}  // namespace sub_group

// All work-items of the sub-group must call these.

inline void sub_group_barrier(cl_mem_fence_flags flags,
                              memory_scope scope = memory_scope_sub_group) {
    const bool fences = scope != memory_scope_sub_group && scope != memory_scope_work_item;
    if (fences) atomic_work_item_fence(flags, memory_order_release, scope);
    sub_group::wait_for_all(__func__, flags);
    if (fences) atomic_work_item_fence(flags, memory_order_acquire, scope);
}

template <class T> T sub_group_broadcast(T x, uint lane) {
    return sub_group::brought<T>(sub_group::meet_all(__func__, x), lane);
}

#define KG_COMBINE(operation, ...) sub_group::combine<collective::with_##operation, T>(__VA_ARGS__)
#define KG_UNIFORM(kind, operation)                                                        \
    template <class T> T sub_group_##kind##_##operation(T x) {                             \
        return KG_COMBINE(operation, sub_group::meet_all(__func__, x), sub_group::kind()); \
    }
#define KG_KINDS(X, operation) \
    X(reduce, operation) X(scan_inclusive, operation) X(scan_exclusive, operation)
KG_KINDS(KG_UNIFORM, add) KG_KINDS(KG_UNIFORM, min) KG_KINDS(KG_UNIFORM, max)

template <class T> T sub_group_all(T predicate) {
    return KG_COMBINE(and, sub_group::meet_all(__func__, (T)(predicate != 0)), sub_group::reduce());
}
template <class T> T sub_group_any(T predicate) {
    return KG_COMBINE(or, sub_group::meet_all(__func__, (T)(predicate != 0)), sub_group::reduce());
}

// These act on the work-items that call them together. backends/llvm/sub_groups.py lists them.

#define KG_NON_UNIFORM(kind, operation)                                                   \
    template <class T> T sub_group_non_uniform_##kind##_##operation(T x) {                \
        x = KG_TERM(x);                                                                   \
        return KG_COMBINE(operation, sub_group::meet_active(x), sub_group::kind());      \
    }
#define KG_OPERATION(operation)                                                           \
    KG_KINDS(KG_NON_UNIFORM, operation)                                                   \
    template <class T> T sub_group_clustered_reduce_##operation(T x, uint size) {         \
        x = KG_TERM(x);                                                                   \
        return KG_COMBINE(operation, sub_group::meet_active(x), sub_group::cluster(size)); \
    }
#define KG_TERM(x) x
KG_OPERATION(add) KG_OPERATION(mul) KG_OPERATION(min) KG_OPERATION(max)
KG_OPERATION(and) KG_OPERATION(or) KG_OPERATION(xor)
#undef KG_TERM
#define KG_TERM(x) (x != 0)
KG_OPERATION(logical_and) KG_OPERATION(logical_or) KG_OPERATION(logical_xor)
#undef KG_TERM

template <class T = int> T sub_group_elect() {
    return !(sub_group::meet_active(T()).lanes & sub_group::scan_exclusive());
}
template <class T> int sub_group_non_uniform_all(T predicate) {
    return !sub_group::ballot(!predicate);
}
template <class T> int sub_group_non_uniform_any(T predicate) {
    return sub_group::ballot(predicate) != 0;
}
template <class T> int sub_group_non_uniform_all_equal(T x) {
    bool equal = true;
    const auto met = sub_group::meet_active(x);
    for (sub_group::Lanes rest = met.lanes; rest; rest &= rest - 1)
        equal &= met.brought(ctz(rest)) == x;
    return equal;
}

template <class T> T sub_group_non_uniform_broadcast(T x, uint lane) {
    return sub_group::shuffle(x, lane);
}
template <class T> T sub_group_broadcast_first(T x) {
    const auto met = sub_group::meet_active(x);
    return met.brought(ctz(met.lanes));
}
template <class T> auto sub_group_ballot(T predicate) {
    return sub_group::as_ballot<unsigned_like<T>>(sub_group::ballot(predicate));
}

template <class T> T sub_group_shuffle(T x, uint lane) { return sub_group::shuffle(x, lane); }
template <class T> T sub_group_shuffle_xor(T x, uint mask) {
    return sub_group::shuffle(x, get_sub_group_local_id() ^ mask);
}
template <class T> T sub_group_shuffle_up(T x, uint delta) {
    return sub_group::shuffle(x, (ulong)get_sub_group_local_id() - delta);
}
template <class T> T sub_group_shuffle_down(T x, uint delta) {
    return sub_group::shuffle(x, (ulong)get_sub_group_local_id() + delta);
}
template <class T> T sub_group_clustered_rotate(T x, int delta, uint size) {
    const uint own = get_sub_group_local_id();
    return sub_group::shuffle(x, (own & -size) | ((own + delta) & (size - 1)));
}
template <class T> T sub_group_rotate(T x, int delta) {
    return sub_group_clustered_rotate(x, delta, get_max_sub_group_size());
}

// These only read or make a ballot.

template <class Ballot> int sub_group_ballot_bit_extract(Ballot ballot, uint lane) {
    return ballot[lane / 32 % 4] >> lane % 32 & 1;
}
template <class Ballot> int sub_group_inverse_ballot(Ballot ballot) {
    return sub_group_ballot_bit_extract(ballot, get_sub_group_local_id());
}

#define KG_OF_A_BALLOT(name, value)                                    \
    template <class Ballot> uint sub_group_ballot_##name(Ballot ballot) { \
        const sub_group::Lanes lanes = sub_group::lanes_of(ballot);    \
        return value;                                                  \
    }
KG_OF_A_BALLOT(bit_count, popcount(lanes))
KG_OF_A_BALLOT(inclusive_scan, popcount(lanes & sub_group::scan_inclusive()))
KG_OF_A_BALLOT(exclusive_scan, popcount(lanes & sub_group::scan_exclusive()))
KG_OF_A_BALLOT(find_lsb, lanes ? ctz(lanes) : collective::poison<uint>())
KG_OF_A_BALLOT(find_msb, lanes ? 63 - clz(lanes) : collective::poison<uint>())

#define KG_MASK(relation, lanes)                                            \
    template <class T = uint> auto get_sub_group_##relation##_mask() {      \
        return sub_group::as_ballot<T>((lanes) & sub_group::all());         \
    }
KG_MASK(eq, sub_group::scan_inclusive() ^ sub_group::scan_exclusive())
KG_MASK(lt, sub_group::scan_exclusive())
KG_MASK(le, sub_group::scan_inclusive())
KG_MASK(gt, ~sub_group::scan_inclusive())
KG_MASK(ge, ~sub_group::scan_exclusive())

#undef KG_MASK
#undef KG_OF_A_BALLOT
#undef KG_OPERATION
#undef KG_NON_UNIFORM
#undef KG_KINDS
#undef KG_UNIFORM
#undef KG_COMBINE

}  // namespace kg
