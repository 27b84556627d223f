// HIP's vector types have operators. As in HIP they are templates, so a source's own come first.
#pragma once

namespace kg::hip {

template <class V> using Element = typename V::value_type;
template <class V> constexpr int size = sizeof(V) / sizeof(Element<V>);
template <class S> using IfScalar = decltype(static_cast<double>(S()));

template <class V> Element<V> &at(V &v, int i) { return reinterpret_cast<Element<V> *>(&v)[i]; }

template <class V, class Join> V each(V a, V b, Join join) {
    for (int i = 0; i < size<V>; ++i) at(a, i) = join(at(a, i), at(b, i));
    return a;
}

}  // namespace kg::hip

#define KG_VECTOR template <class V, class = typename V::kg_vector>
#define KG_MIXED template <class V, class S, class = typename V::kg_vector, class = kg::hip::IfScalar<S>>
#define KG_OPERATOR(sign)                                                          \
    KG_VECTOR V operator sign(const V &a, const V &b) {                            \
        return kg::hip::each(a, b, [](auto x, auto y) { return x sign y; });       \
    }                                                                              \
    KG_MIXED V operator sign(const V &a, S b) { return a sign V(b); }              \
    KG_MIXED V operator sign(S a, const V &b) { return V(a) sign b; }              \
    KG_VECTOR V &operator sign##=(V &a, const V &b) { return a = a sign b; }       \
    KG_MIXED V &operator sign##=(V &a, S b) { return a = a sign V(b); }
KG_OPERATOR(+) KG_OPERATOR(-) KG_OPERATOR(*) KG_OPERATOR(/) KG_OPERATOR(%)
KG_OPERATOR(&) KG_OPERATOR(|) KG_OPERATOR(^) KG_OPERATOR(<<) KG_OPERATOR(>>)
KG_VECTOR V operator-(const V &v) { return kg::hip::each(v, v, [](auto x, auto) { return -x; }); }
KG_VECTOR V operator~(const V &v) { return kg::hip::each(v, v, [](auto x, auto) { return ~x; }); }
KG_VECTOR bool operator==(V a, V b) {
    for (int i = 0; i < kg::hip::size<V>; ++i)
        if (kg::hip::at(a, i) != kg::hip::at(b, i)) return false;
    return true;
}
KG_VECTOR bool operator!=(const V &a, const V &b) { return !(a == b); }
#undef KG_OPERATOR
#undef KG_MIXED
#undef KG_VECTOR
