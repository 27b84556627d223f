// Tensors are stored as T and computed in ACC, which is float for half, as in frameworks.
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

#if T_BITS == 16
#define ACC float
#else
#define ACC T
#endif

// A floating-point literal of type ACC.
#if T_BITS == 64
#define REAL(digits) digits
#else
#define REAL(digits) digits##f
#endif
