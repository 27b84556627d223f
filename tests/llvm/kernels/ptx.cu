// PTX that touches memory or other threads. A test finds a line by the comment at its end.
#include <cuda_pipeline_primitives.h>

#define KERNEL(name) extern "C" __global__ void name(unsigned *out, unsigned *in)
#define SHARED(pointer) unsigned(__cvta_generic_to_shared(pointer))
#define T threadIdx.x

__constant__ unsigned table[2] = {1, 2};

KERNEL(registers) {
    out += T * 6;
    asm("mov.u32 %0, %laneid;" : "=r"(out[0]));
    asm("mov.u32 %0, %%lanemask_lt;" : "=r"(out[1]));
    asm("mov.u32 %0, %%lanemask_ge;" : "=r"(out[2]));
    asm("{ .reg .u32 a, b; mov.u32 a, %%tid.x; mov.u32 b, %%ntid.x; add.u32 %0, a, b; }" : "=r"(out[3]));
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(out[4]));
    __shared__ unsigned tile[2];
    unsigned own[2];
    const unsigned *places[] = {in, tile, table, own};
    const unsigned *place = places[in[T] % 4];
    out[5] = __isGlobal(place) + 2 * __isShared(place) + 4 * __isConstant(place) + 8 * __isLocal(place);
}

KERNEL(accesses) {
    __shared__ __align__(16) unsigned tile[64 * 4];
    unsigned a, b, c, d;
    asm volatile("ld.global.nc.L2::128B.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "l"(in + 4 * T));
    asm volatile("st.shared.v4.u32 [%0], {%4, %3, %2, %1};"
                 :: "r"(SHARED(tile + 4 * T)), "r"(a), "r"(b), "r"(c), "r"(d) : "memory");
    asm volatile("bar.sync 1;" ::: "memory");
    const unsigned other = SHARED(tile) + 16 * (63 - T) + 8;
    asm volatile("ld.shared.u32 %0, [%1+-4];" : "=r"(a) : "r"(other) : "memory");
    asm volatile("ld.volatile.shared.s8 %0, [%1 + %2];" : "=r"(b) : "r"(other), "n"(4) : "memory");
    asm volatile("st.global.cs.v2.u32 [%0], {%1, %2};" :: "l"(out + 4 * T), "r"(a), "r"(b) : "memory");
    out[4 * T + 2] = *(unsigned *)__cvta_shared_to_generic(other);
    c = 7;
    asm volatile("{ .reg .pred p; setp.lt.u32 p, %2, 5; @p ld.u32 %0, [%1]; }"
                 : "+r"(c) : "l"(in + 50 * T), "r"(T) : "memory");
    out[4 * T + 3] = c;
}

KERNEL(atomics) {
    const unsigned x = in[T];
    unsigned old;
#define RED(operation, i, value) \
    asm volatile("red." operation " [%0], %1;" :: "l"(out + i), "r"(value) : "memory")
    RED("add.u32", 0, x);
    RED("relaxed.cta.global.max.s32", 1, x);
    RED("release.gpu.min.s32", 2, x);
    RED("xor.b32", 3, x);
    RED("or.b32", 4, 1u << T % 7);
    RED("inc.u32", 5, 9);
    RED("dec.u32", 6, 9);
    RED("add.noftz.f16x2", 7, 0x40003c00);
    asm volatile("red.add.f32 [%0], 0.5;" :: "l"(out + 8) : "memory");
    asm volatile("atom.acq_rel.sys.cas.b32 %0, [%1], 0, 5;" : "=r"(old) : "l"(out + 9) : "memory");
    RED("add.u32", 10, old);
    asm volatile("atom.exch.b32 %0, [%1], 3;" : "=r"(old) : "l"(out + 11) : "memory");
    RED("add.u32", 12, old);
}

template <bool Ordered> __device__ void hand_over(unsigned *out, unsigned *in) {
    unsigned ready = 0;
    if (T == 32) {
        out[1] = in[0];
        asm volatile("fence.acq_rel.gpu; st.relaxed.gpu.u32 [%0], 1;" :: "l"(out) : "memory");
        out[2] = in[1];
        if (Ordered) asm volatile("st.release.cta.u32 [%0], 2;" :: "l"(out) : "memory");
        else asm volatile("st.relaxed.cta.u32 [%0], 2;" :: "l"(out) : "memory");
    }
    while (T == 0 && ready != 2)
        asm volatile("nanosleep.u32 20; ld.acquire.gpu.u32 %0, [%1];" : "=r"(ready) : "l"(out) : "memory");
    if (T == 0) out[3] = out[1] + out[2];  // unreleased
}
KERNEL(released) { hand_over<true>(out, in); }
KERNEL(unreleased) { hand_over<false>(out, in); }

KERNEL(warps) {
    const unsigned x = in[T];
    out += T * 12;
#define ODD "and.b32 %0, %1, 1; setp.eq.u32 p, %0, 1; "
    unsigned found;
#define WITH_P(i, text) asm volatile("{ .reg .pred p; " text " }" : "=r"(found) : "r"(x)); out[i] = found
    WITH_P(0, "shfl.sync.up.b32 %0|p, %1, 3, 0, -1; @!p mov.u32 %0, 0;");
    WITH_P(1, "shfl.sync.down.b32 %0, %1, 1, 0x181f, 0xffffffff;");
    WITH_P(2, "shfl.sync.bfly.b32 %0, %1, 5, 31, -1;");
    WITH_P(3, "shfl.sync.idx.b32 %0, %1, 2, 0x101f, -1;");
    WITH_P(4, ODD "vote.sync.ballot.b32 %0, p, -1;");
    WITH_P(5, ODD "vote.sync.any.pred p, !p, -1; selp.u32 %0, 1, 0, p;");
    WITH_P(6, "and.b32 %0, %1, 3; match.any.sync.b32 %0, %0, -1;");
    WITH_P(7, "redux.sync.min.s32 %0, %1, -1;");
    WITH_P(8, "bar.warp.sync -1; activemask.b32 %0;");
    WITH_P(9, "elect.sync _|p, -1; vote.sync.ballot.b32 %0, p, -1; popc.b32 %0, %0;");
    WITH_P(10, ODD "bar.red.popc.u32 %0, 2, p;");
    WITH_P(11, ODD "barrier.red.and.pred p, 3, 64, p; selp.u32 %0, 1, 0, p;");
}

template <int Pending> __device__ void copy(unsigned *out, unsigned *in) {
    __shared__ __align__(16) unsigned tiles[2][64 * 4];
    __pipeline_memcpy_async(tiles[0] + 4 * T, in + 4 * T, 16);
    __pipeline_commit();
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2; cp.async.commit_group;"
                 :: "r"(SHARED(tiles[1] + 4 * T)), "l"(in + 4 * T), "r"(T % 2 * 8) : "memory");
    asm volatile("cp.async.wait_group %0;" :: "n"(Pending) : "memory");
    __syncthreads();
    for (int i = 0; i < 8; ++i) out[8 * T + i] = tiles[i / 4][4 * (63 - T) + i % 4];  // unwaited
}
KERNEL(copies) { copy<0>(out, in); }
KERNEL(unwaited) { copy<1>(out, in); }

KERNEL(mbarriers) {
    __shared__ __align__(16) unsigned tile[64], bulk[64];
    __shared__ unsigned long long barrier;
    const unsigned at = SHARED(&barrier);
    if (T == 0) asm volatile("mbarrier.init.shared.b64 [%0], 64; fence.proxy.async;" :: "r"(at) : "memory");
    __syncthreads();
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.mbarrier.arrive.shared.b64 [%2];"
                 :: "r"(SHARED(tile + T)), "l"(in + T), "r"(at) : "memory");
    asm volatile("{ .reg .pred p; .reg .b64 token; mbarrier.arrive.shared.b64 token, [%0];"
                 "wait: mbarrier.test_wait.shared.b64 p, [%0], token; @!p bra wait; }" :: "r"(at) : "memory");
    out[2 * T] = tile[63 - T];
    if (T == 0)
        asm volatile("mbarrier.expect_tx.relaxed.cta.shared::cta.b64 [%2], 256;"
                     "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 256, [%2];"
                     :: "r"(SHARED(bulk)), "l"(in + 64), "r"(at) : "memory");
    asm volatile("{ .reg .pred p; mbarrier.arrive.shared.b64 _, [%0];"
                 "wait: mbarrier.try_wait.parity.shared.b64 p, [%0], 1; @!p bra wait; }" :: "r"(at) : "memory");
    out[2 * T + 1] = bulk[T];
}

// `in` has four matrices of 8x8, one after another. `out` gets two fragments, and then a matrix.
KERNEL(matrices) {
    __shared__ __align__(16) unsigned tile[128], stored[128];
    for (int i = T; i < 128; i += 32) tile[i] = in[i];
    __syncwarp();
    unsigned *own = out + 7 * T;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(own[0]), "=r"(own[1]), "=r"(own[2]), "=r"(own[3]) : "r"(SHARED(tile + 4 * T)) : "memory");
    asm volatile("ldmatrix.sync.aligned.x2.trans.m8n8.b16 {%0, %1}, [%2];"
                 : "=r"(own[4]), "=r"(own[5]) : "l"(tile + 4 * T) : "memory");
    asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(own[6]) : "r"(own[2]));
    asm volatile("stmatrix.sync.aligned.m8n8.x2.shared.b16 [%0], {%1, %2};"
                 "stmatrix.sync.aligned.m8n8.x1.trans.shared.b16 [%0+256], {%3};"
                 :: "r"(SHARED(stored + 4 * T)), "r"(own[0]), "r"(own[1]), "r"(own[2]) : "memory");
    __syncwarp();
    for (int i = T; i < 96; i += 32) out[7 * 32 + i] = stored[i];
}

// A lane's registers are `in[12 * T]` on: four for a, and then as many for b and for c.
#define MMA(name, type, text)                                                                      \
    KERNEL(name) {                                                                                 \
        asm volatile("{ .reg ." type " a<4>, b<4>, c<4>; ld.v4." type " {a0, a1, a2, a3}, [%1];"   \
                     "ld.v4." type " {b0, b1, b2, b3}, [%1+16];"                                   \
                     "ld.v4." type " {c0, c1, c2, c3}, [%1+32]; mma.sync.aligned." text ";"        \
                     "st.v4." type " [%0], {c0, c1, c2, c3}; }"                                    \
                     :: "l"(out + 4 * T), "l"(in + 12 * T) : "memory");                            \
    }
#define LARGE " {c0, c1, c2, c3}, {a0, a1, a2, a3}, {b0, b1}, {c0, c1, c2, c3}"
MMA(mma_f16, "b32", "m16n8k16.row.col.f16.f16.f16.f16 {c0, c1}, {a0, a1, a2, a3}, {b0, b1}, {c0, c1}")
MMA(mma_k8, "b32", "m16n8k8.row.col.f32.f16.f16.f32 {c0, c1, c2, c3}, {a0, a1}, {b0}, {c0, c1, c2, c3}")
MMA(mma_bf16, "b32", "m16n8k16.row.col.f32.bf16.bf16.f32" LARGE)
MMA(mma_tf32, "b32", "m16n8k8.row.col.f32.tf32.tf32.f32" LARGE)
MMA(mma_fp8, "b32", "m16n8k32.row.col.f32.e4m3.e4m3.f32" LARGE)
MMA(mma_s8, "b32", "m16n8k32.row.col.s32.s8.s8.s32" LARGE)
MMA(mma_s4, "b32", "m16n8k64.row.col.s32.s4.s4.s32" LARGE)
MMA(mma_m8, "b32", "m8n8k16.row.col.s32.s8.s8.s32 {c0, c1}, {a0}, {b0}, {c0, c1}")

// As cooperative groups do for a tile of several warps.
KERNEL(reserved) {
    asm volatile("{ .reg .u32 at; mov.u32 at, %%reserved_smem_offset_1;"
                 "red.shared.and.b32 [at], 0; ld.shared.u32 %0, [at]; }" : "=r"(out[0]) :: "memory");
}

KERNEL(past_shared) {
    __shared__ unsigned tile[64];
    asm volatile("st.shared.u32 [%0+4], %1;" :: "r"(SHARED(tile + T)), "r"(T));  // past_shared
}

KERNEL(misaligned) {
    asm volatile("st.global.v2.u32 [%0], {1, 2};" :: "l"(out + 3 * T));  // misaligned
}

KERNEL(trapped) {
    asm volatile("trap;");  // trapped
}

KERNEL(unknown) {
    if (in[0]) asm volatile("pmevent 1;");  // unknown
}

__device__ __noinline__ void leave_if(bool leaves) {
    if (leaves) asm volatile("exit;");
}

KERNEL(exits) {
    leave_if(threadIdx.x % 3 == 0);
    out[threadIdx.x] = 1;
    __syncthreads();
    leave_if(threadIdx.x % 3 == 1);
    out[threadIdx.x] = 2;
}
