// What the `__global__` function that calls a translated kernel is made of, on CUDA and HIP.
// The platform header defines ::memcpy and kernelgate_local_arguments first.
#pragma once

namespace kg::entry {

template <int Index, class Function> struct Nth;
template <class First, class... Rest> struct Nth<0, void(First, Rest...)> {
    using type = First;
};
template <int Index, class First, class... Rest>
struct Nth<Index, void(First, Rest...)> : Nth<Index - 1, void(Rest...)> {};

template <int Index, class Function> using Parameter = typename Nth<Index, Function>::type;

// An entry point takes a Buffer, an Opaque, a Local or a Value for each parameter of its kernel.
template <class Pointer> using Buffer = Pointer;
// An image is a pointer, and a sampler a number.
template <class T> using Opaque = T;

template <class Pointer> struct Local {
    unsigned offset;
};

// OpenCL aligns vectors to up to 128 bytes, which CUDA's parameter space does not offer.
template <class T> struct Value {
    alignas(alignof(T) < 16 ? alignof(T) : 16) char bytes[sizeof(T)];
};

template <class T> T *unpack(T *buffer) { return buffer; }
inline unsigned unpack(unsigned sampler) { return sampler; }

template <class Pointer> Pointer unpack(Local<Pointer> local) {
    return (Pointer)(kernelgate_local_arguments + local.offset);
}

template <class T> T unpack(const Value<T> &value) {
    alignas(T) char aligned[sizeof(T)];
    ::memcpy(aligned, value.bytes, sizeof(T));
    return *reinterpret_cast<T *>(aligned);
}

}  // namespace kg::entry
