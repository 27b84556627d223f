// Runs a function on blocks of consecutive floats, and compares each result with a model from the
// host (kernelgate/numerics/screen.py). The comparison calls no math function.
//
//   FUNCTION   The built-in; or RECIPROCAL is defined, for 1 / x.
//   RETURNS    What it returns: float or int.
//   STORES     What it stores through a pointer, if it does: float or int.
//   OUTPUT     Which of the two is screened: 0 or 1.
//   WIDTH      The vector width at which it is called.
//   LANES      How many results are compared at once: 1, or a vector width that WIDTH divides.
//              Not defined where the device lacks fp64, and so cannot screen.

#define BLOCK 4096
#define INLINE static inline __attribute__((always_inline))
#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)

#if WIDTH == 1
#define CALLED(name) name
#define LOAD_CALLED(i, p) (p)[i]
#define STORE_CALLED(v, i, p) (p)[i] = (v)
#else
#define CALLED(name) JOIN(name, WIDTH)
#define LOAD_CALLED CALLED(vload)
#define STORE_CALLED CALLED(vstore)
#endif

// Calls the function once, and gives the bits of one of its outputs.
INLINE CALLED(uint) call(CALLED(uint) bits) {
    const CALLED(float) x = CALLED(as_float)(bits);
#if defined(RECIPROCAL)
    const CALLED(RETURNS) returned = 1.0f / x;
#elif defined(STORES)
    CALLED(STORES) stored = CALLED(JOIN(as_, STORES))((CALLED(uint))(0xA5A5A5A5u));
    const CALLED(RETURNS) returned = FUNCTION(x, &stored);
    if (OUTPUT == 1) return CALLED(as_uint)(stored);
#else
    const CALLED(RETURNS) returned = FUNCTION(x);
#endif
    return CALLED(as_uint)(returned);
}

// For inputs that the host judges.
__kernel void evaluate(__global const uint *inputs, __global uint *results) {
    const size_t i = get_global_id(0);
    STORE_CALLED(call(LOAD_CALLED(i, inputs)), i, results);
}

#ifdef LANES
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#if LANES == 1
#define V(name) name
#define LOAD(p) (p)[0]
#define STORE(v, p) (p)[0] = (v)
#else
#define V(name) JOIN(name, LANES)
#define LOAD(p) V(vload)(0, p)
#define STORE(v, p) V(vstore)(v, 0, p)
#endif

#if OUTPUT == 0
#define AS_RESULT V(JOIN(as_, RETURNS))
#else
#define AS_RESULT V(JOIN(as_, STORES))
#endif

enum Kind { CONSTANT, POLYNOMIAL, PERIODIC, ROTATION, QUOTIENT };

// Errors are kept as the bits of floats, where a NaN is above every number.
#define INFINITE 0x7f800000
#define LEAST_NORMAL 0x00800000
#define NONE ((V(int))(0))
#define BOUNDLESS ((V(int))(INFINITE))
#define SIZE(bits) ((bits) & 0x7fffffff)
#define WIDE_SIZE(x) (V(as_long)(x) & 0x7fffffffffffffffL)

typedef struct {
    double c[6];
    double slack;
    uint first, kind, row;
    float limit;
} Model;

typedef struct {
    // The result with the largest error, in ULP.
    float error;
    uint input, result;
    uint suspects;
    // Of all the inputs that were compared. It shows the host that none was left out.
    uint sum;
} Summary;

// In ULP, and never too small: near a power of two it takes the smaller ULP of the two values.
INLINE V(int) error_of(V(double) got, V(double) exact, V(double) slack) {
    const V(long) just_below = WIDE_SIZE(exact) - (1L << 20);
    const V(long) least_normal = (V(long))(as_long(0x1p-126));
    V(long) size = WIDE_SIZE(got) < just_below ? WIDE_SIZE(got) : just_below;
    size = size < least_normal ? least_normal : size;
    const V(long) negated_exponent = as_long(1.0) - (size & (0x7ffL << 52));
    const V(double) per_ulp = V(as_double)(as_long(0x1p23) + negated_exponent);
    const V(double) distance = V(as_double)(WIDE_SIZE(got - exact)) + slack;
    return SIZE(V(as_int)(V(convert_float)(distance * per_ulp)));
}

// For a zero, an infinity or a NaN, which must be met exactly. Any NaN matches any other.
INLINE V(int) edge_error(V(int) has, V(int) wants) {
    return SIZE(wants) > INFINITE ? (SIZE(has) > INFINITE ? NONE : BOUNDLESS)
                                  : (has == wants ? NONE : BOUNDLESS);
}

// One work-item takes one block. Where subnormals may `flush`, a subnormal input may also give
// what +0 or -0 gives.
__kernel void screen(__global const Model *models, __global const double *table,
                     __global Summary *summaries, int flush, float at_zero, float at_minus_zero) {
    const Model model = models[get_global_id(0)];
    __global const double *row = table + model.row;
    const V(int) limit = (V(int))(as_int(model.limit));
    const V(int) edge = (V(int))(as_int((float)model.c[0]));
    const bool may_tie = model.slack == 0 && model.limit > 0 && model.limit < 1;

    uint lane[LANES];
    for (int i = 0; i < LANES; i++) lane[i] = i;
    V(uint) input = model.first + LOAD(lane);
    V(double) t = V(convert_double)(LOAD(lane)) * (1.0 / BLOCK);

    V(int) worst = (V(int))(-1), suspects = NONE;
    V(uint) worst_input = input, worst_result = input, sum = (V(uint))(0u);

    for (int j = 0; j < BLOCK; j += LANES) {
#if WIDTH == LANES
        const V(uint) result = call(input);
#else
        uint parts[LANES];
        for (int i = 0; i < LANES / WIDTH; i++) {
            STORE_CALLED(call(model.first + j + LOAD_CALLED(i, lane)), i, parts);
        }
        const V(uint) result = LOAD(parts);
#endif
        const V(int) has = V(as_int)(V(convert_float)(AS_RESULT(result)));
        V(int) error;
        if (model.kind == CONSTANT) {
            error = edge_error(has, edge);
        } else {
            V(double) exact, slack = (V(double))(model.slack);
            if (model.kind >= ROTATION) {
                const V(double) along = LOAD(row + j), across = LOAD(row + BLOCK + j);
                exact = model.c[0] * along + model.c[1] * across;
                if (model.kind == QUOTIENT) {
                    exact /= model.c[1] * along - model.c[0] * across;
                    slack *= 1.0 + exact * exact;
                }
            } else {
                exact = (model.c[5] * t + model.c[4]) * t + model.c[3];
                exact = ((exact * t + model.c[2]) * t + model.c[1]) * t + model.c[0];
                if (model.kind == PERIODIC) exact += LOAD(row + j);
            }
            error = error_of(V(convert_double)(AS_RESULT(result)), exact, slack);

            if (model.kind == PERIODIC || may_tie || flush) {
                const V(int) wants = V(as_int)(V(convert_float)(exact));
                error = SIZE(wants) == 0 || SIZE(wants) >= INFINITE ? edge_error(has, wants) : error;
                if (may_tie) error = has == wants && error > limit ? limit : error;
                if (flush) {
                    const V(int) flushed = SIZE(has) == 0 && SIZE(wants) != 0 ? NONE : error;
                    error = SIZE(wants) < LEAST_NORMAL ? flushed : error;
                }
            }
        }
        if (flush && SIZE(model.first) < LEAST_NORMAL) {
            error = has == as_int(at_zero) || has == as_int(at_minus_zero) ? NONE : error;
        }

        suspects = error > limit ? suspects + 1 : suspects;
        worst_input = error > worst ? input : worst_input;
        worst_result = error > worst ? result : worst_result;
        worst = error > worst ? error : worst;
        sum += input;
        input += (uint)LANES;
        t += (double)LANES / BLOCK;
    }

    int errors[LANES], counts[LANES];
    uint inputs[LANES], results[LANES], sums[LANES];
    STORE(worst, errors);
    STORE(suspects, counts);
    STORE(worst_input, inputs);
    STORE(worst_result, results);
    STORE(sum, sums);
    Summary summary = {0.0f, 0, 0, 0, 0};
    int top = 0;
    for (int i = 0; i < LANES; i++) {
        if (errors[i] > errors[top]) top = i;
        summary.suspects += counts[i];
        summary.sum += sums[i];
    }
    summary.error = as_float(errors[top] > INFINITE ? INFINITE : errors[top]);
    summary.input = inputs[top];
    summary.result = results[top];
    summaries[get_global_id(0)] = summary;
}
#endif
