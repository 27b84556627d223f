// Tensors are stored as T and computed in ACC, which is float for half, as in frameworks.
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

#if T_BITS == 16
#define ACC float
#else
#define ACC T
#endif

// For use beside a / b. With a % b there, LLVM emits `freeze`, which stops Oclgrind's check for
// uninitialised values.
#define REMAINDER(a, b) ((a) - (a) / (b) * (b))

// A floating-point literal of type ACC.
#if T_BITS == 64
#define REAL(digits) digits
#else
#define REAL(digits) digits##f
#endif
