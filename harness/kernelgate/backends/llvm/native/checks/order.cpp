// Which accesses happen before which. docs/checks.md gives the rules.
//
// Work-items run one at a time, so one clock serves them all. It ticks at each group's start,
// barrier, warp function and fence, and every access is stamped with it.

extern "C" void *realloc(void *old, unsigned long size);

namespace kg::host::order {

using Time = unsigned long;

// Mirrored by `Access` in instrument.py. The odd ones synchronise, and do not race with each other.
enum Kind : unsigned { READ, FLAG_READ, WRITE, FLAG_WRITE, ATOMIC = 5, BLOCK_ATOMIC = 7 };
constexpr bool synchronises(unsigned kind) { return kind & 1; }
constexpr bool writes(unsigned kind) { return kind >= WRITE; }

// One access, as shadow memory keeps it. All zeros is none.
struct Stamp {
    unsigned long site : 15, item : 12, kind : 3;
    unsigned long several : 1;  // Another work-item's access of the same sort is in `seconds`.
    unsigned long time : 33;
};

struct Fence {
    Time time, group_start;
    Time barrier, warp;  // What its work-item had seen of the others by then is released too.
    unsigned short item;
    unsigned char spaces;
    bool device_wide;
};

Time clock, group_start;
Time barrier_time[2];  // By space: the last barrier that fenced it.
Time any_barrier_time;

// Indexed first by whether the earlier access wrote. Accesses before these times are ordered.
Time warp_time[2][MOST_ITEMS];  // By warp, for functions that all its lanes took part in.
Time lane_time[2][MOST_ITEMS][WARP_SIZE];  // By work-item and the earlier access's lane.

Fence *fences;
unsigned long fence_count, fence_room;
Time last_flag_time;
Time first_fence_time;  // In this group.
Time fence_time[MOST_ITEMS];
// A work-item that reads a flag has acquired all that was fenced before the flag was written.
Time acquired[MOST_ITEMS], most_acquired, group_acquired;

template <class T> T larger(T a, T b) { return a > b ? a : b; }

void start_launch() {
    fence_count = 0;
    // Stamps start afresh with each launch, so the clock can too, before it outgrows a stamp.
    if (clock >> 31) {
        clock = last_flag_time = 0;
        __builtin_memset(warp_time, 0, sizeof warp_time);
        __builtin_memset(lane_time, 0, sizeof lane_time);
        __builtin_memset(fence_time, 0, sizeof fence_time);
    }
}

void start_group() {
    group_start = barrier_time[LOCAL] = barrier_time[GLOBAL] = any_barrier_time = ++clock;
    if (most_acquired) __builtin_memset(acquired, 0, (end - launch->items) * sizeof *acquired);
    most_acquired = group_acquired = first_fence_time = 0;
}

void barrier(unsigned spaces) {
    any_barrier_time = ++clock;
    for (int space : (int[]){LOCAL, GLOBAL})
        if (spaces >> space & 1) barrier_time[space] = clock;
    group_acquired = most_acquired;
}

// The lanes of `mask` have met. Every warp function waits for its lanes' reads, since their values
// may be its operands, but only `__syncwarp` makes their writes visible.
void warp_function(unsigned first, unsigned size, unsigned long mask, bool orders_writes) {
    ++clock;
    mask &= ~0ul >> (64 - size);
    const auto each_lane = [&](auto visit) {
        for (unsigned long rest = mask; rest; rest &= rest - 1) visit(__builtin_ctzl(rest));
    };
    if (most_acquired) {
        Time joined = 0;
        each_lane([&](int lane) { joined = larger(joined, acquired[first + lane]); });
        each_lane([&](int lane) { acquired[first + lane] = joined; });
    }
    for (int wrote = 0; wrote <= orders_writes; ++wrote) {
        if (__builtin_popcountl(mask) == size) {
            warp_time[wrote][first / WARP_SIZE] = clock;
            continue;
        }
        Time joined[WARP_SIZE] = {};
        each_lane([&](int lane) {
            for (int other = 0; other < WARP_SIZE; ++other)
                joined[other] = larger(joined[other], lane_time[wrote][first + lane][other]);
        });
        each_lane([&](int lane) { joined[lane] = clock; });
        each_lane([&](int lane) {
            __builtin_memcpy(lane_time[wrote][first + lane], joined, sizeof joined);
        });
    }
}

void fence(unsigned spaces, bool device_wide) {
    const unsigned item = current->index;
    fence_time[item] = ++clock;
    if (!first_fence_time) first_fence_time = clock;
    const Time barrier = barrier_time[spaces >> GLOBAL & 1 ? GLOBAL : LOCAL];
    Fence made = {clock, group_start, barrier, warp_time[1][item / WARP_SIZE],
                  (unsigned short)item, (unsigned char)spaces, device_wide};
    // A fence in a loop must not fill memory. No flag can tell these two apart.
    if (Fence *last = fence_count ? fences + fence_count - 1 : nullptr)
        if (last->group_start == group_start && last->item == item && last->time > last_flag_time &&
            last->spaces == spaces && last->device_wide == device_wide)
            --fence_count;
    if (fence_count == fence_room) {
        fence_room = 2 * fence_room + 1024;
        fences = static_cast<Fence *>(need(realloc(fences, fence_room * sizeof(Fence))));
    }
    fences[fence_count++] = made;
}

// Whether a volatile write by this work-item would publish something.
bool follows_fence() {
    return fence_time[current->index] > group_start ||
           (first_fence_time && first_fence_time < any_barrier_time);
}

void acquire(Time flag_written) {
    Time &own = acquired[current->index];
    own = larger(own, flag_written);
    most_acquired = larger(most_acquired, own);
}

// By program order, a barrier or a warp function.
inline bool ordered_in_group(Stamp earlier, int space) {
    if (earlier.time < barrier_time[space]) return space == LOCAL || earlier.time >= group_start;
    const unsigned item = current->index, wrote = writes(earlier.kind);
    if (earlier.item == item) return true;
    return earlier.item / WARP_SIZE == item / WARP_SIZE &&
           (earlier.time < warp_time[wrote][item / WARP_SIZE] ||
            earlier.time < lane_time[wrote][item][earlier.item % WARP_SIZE]);
}

// By a fence after it, and a flag that was written after the fence and has been read since.
[[gnu::noinline]] bool released(Stamp earlier, int space) {
    const Time known = larger(acquired[current->index], group_acquired);
    if (known <= earlier.time) return false;
    unsigned long low = 0;
    for (unsigned long high = fence_count; low < high;) {
        const unsigned long middle = (low + high) / 2;
        if (fences[middle].time > earlier.time) high = middle;
        else low = middle + 1;
    }
    for (const Fence *each = fences + low; each != fences + fence_count; ++each) {
        if (each->time > known || each->group_start > earlier.time) break;
        const bool in_scope = each->device_wide || each->group_start == group_start;
        const bool same_warp = each->item / WARP_SIZE == earlier.item / WARP_SIZE;
        const bool covers = each->item == earlier.item || earlier.time < each->barrier ||
                            (same_warp && earlier.time < each->warp);
        if (in_scope && covers && each->spaces >> space & 1) return true;
    }
    return false;
}

inline bool ordered(Stamp earlier, int space) {
    return ordered_in_group(earlier, space) || released(earlier, space);
}

}  // namespace kg::host::order
