// vloadN, vstoreN and their half forms. They go lane by lane, so need only a lane's alignment.
#pragma once
#include <kernelgate/conversions.hpp>

namespace kg {

template <int N, class T, class V = vec<T, N>>
V vload(size_t offset, const T *p) KG_LANEWISE(V, p[offset * N + i])

template <int N, class T> void vstore(plain<vec<T, N>> data, size_t offset, T *p) {
    KG_EACH_LANE(i, N) p[offset * N + i] = data[i];
}

// The stride is N, except that vloada_half3 and vstorea_half3 step by 4.
template <int N, int Stride, class V = vec_or_scalar<float, N>>
V load_half(size_t offset, const half *p) KG_LANEWISE(V, (float)p[offset * Stride + i])

template <int N, int Stride, rounding Mode, class V>
void store_half(V data, size_t offset, half *p) {
    static_assert(width_of<V> == N && is_floating<lane_type<V>>,
                  "vstore_half needs float or double data of the width in its name");
    KG_EACH_LANE(i, N) {
        p[offset * Stride + i] = conversion::scalar<half, false, Mode>(lane_of(data, i));
    }
}

}  // namespace kg
