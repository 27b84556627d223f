// barrier_lost: no barrier waits.
REPLACE(void, barrier, (cl_mem_fence_flags flags), (flags)) {}

// barrier_global_lost: a barrier that fences only global memory does not wait.
REPLACE(void, barrier, (cl_mem_fence_flags flags), (flags))
{
    if (flags != CLK_GLOBAL_MEM_FENCE)
        unbroken(flags);
}

// barrier_with_both_fences_lost: the flags are compared, not masked.
REPLACE(void, barrier, (cl_mem_fence_flags flags), (flags))
{
    if (flags != (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE))
        unbroken(flags);
}

// barrier_lost_in_a_narrow_group: a group of under 32 along x is taken for a single warp.
REPLACE(void, barrier, (cl_mem_fence_flags flags), (flags))
{
    if (get_local_size(0) >= 32)
        unbroken(flags);
}

// atomic_add_returns_new: in local memory, a uint's add returns the sum.
REPLACE(uint, atomic_add, (volatile local uint *p, uint x), (p, x)) { return unbroken(p, x) + x; }

// atomic_add_not_atomic: it is a load and a store, which only two cores at once can show.
REPLACE(int, atomic_add, (volatile global int *p, int x), (p, x))
{
    int old = *p;
    *p = old + x;
    return old;
}

// atomic_max_not_atomic: it is a load, a comparison and a store.
REPLACE(int, atomic_max, (volatile global int *p, int x), (p, x))
{
    int old = *p;
    if (x > old)
        *p = x;
    return old;
}

// atomic_min_compares_as_signed: a uint uses the signed instruction.
REPLACE(uint, atomic_min, (volatile global uint *p, uint x), (p, x))
{
    return atomic_min((volatile global int *)p, (int)x);
}

// atomic_dec_stops_at_zero: a uint does not wrap.
REPLACE(uint, atomic_dec, (volatile local uint *p), (p)) { return *p ? unbroken(p) : 0; }

// atomic_cmpxchg_returns_the_comparand: a failed exchange looks like a success.
REPLACE(int, atomic_cmpxchg, (volatile local int *p, int old, int x), (p, old, x))
{
    unbroken(p, old, x);
    return old;
}

// atomic_xchg_converts_a_float: the value is converted to int, not reinterpreted.
REPLACE(float, atomic_xchg, (volatile local float *p, float x), (p, x))
{
    return unbroken(p, trunc(x));
}

// atom_sub_32_bits_adds: the extension's spelling of a 32-bit sub is bound to add.
REPLACE(int, atom_sub, (volatile global int *p, int x), (p, x)) { return atomic_add(p, x); }

// atom_add_drops_the_carry: a long is added as two halves.
REPLACE(long, atom_add, (volatile local long *p, long x), (p, x))
{
    long old = *p;
    *p = as_long(as_uint2(old) + as_uint2(x));
    return old;
}

// atom_max_compares_as_signed: a ulong uses the signed instruction.
REPLACE(ulong, atom_max, (volatile global ulong *p, ulong x), (p, x))
{
    return atom_max((volatile global long *)p, (long)x);
}

// atom_xchg_returns_32_bits: the old value loses its upper half.
REPLACE(long, atom_xchg, (volatile global long *p, long x), (p, x)) { return (int)unbroken(p, x); }

// barrier_lost_in_three_dimensions: no barrier waits in a group that has depth.
REPLACE(void, barrier, (cl_mem_fence_flags flags), (flags))
{
    if (get_local_size(2) == 1)
        unbroken(flags);
}

// atomic_xor_returns_new: on a local uint.
REPLACE(uint, atomic_xor, (volatile __local uint *p, uint x), (p, x)) { return unbroken(p, x) ^ x; }

// atomic_inc_saturates: a global uint stays at its greatest value.
REPLACE(uint, atomic_inc, (volatile __global uint *p), (p))
{
    uint old = unbroken(p);
    if (old == UINT_MAX)
        atomic_dec(p);
    return old;
}

// atom_cmpxchg_compares_32_bits: a global ulong is swapped when the low words match.
REPLACE(ulong, atom_cmpxchg, (volatile __global ulong *p, ulong expected, ulong x),
        (p, expected, x))
{
    ulong seen = *p;
    return unbroken(p, (uint)seen == (uint)expected ? seen : expected, x);
}

// work_group_barrier_with_a_scope_lost: only the form without a scope waits.
REPLACE(void, work_group_barrier, (cl_mem_fence_flags flags, memory_scope scope), (flags, scope)) {}
