// Runs a function on blocks of consecutive floats, and compares each result with a model from the
// host (kernelgate/numerics/sweep_models.py). The comparison calls no math function.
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
#define EXPONENT (0x7ffL << 52)
#define NONE ((V(int))(0))
#define BOUNDLESS ((V(int))(INFINITE))
#define SIZE(bits) ((bits) & 0x7fffffff)
#define FLOAT_BITS(x) V(as_int)(V(convert_float)(x))
#define WIDE_SIZE(x) (V(as_long)(x) & 0x7fffffffffffffffL)

typedef struct {
    double c[6];
    double slack, per_ulp;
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

typedef struct {
    int allowed, at_zero, at_minus_zero;
} Flushing;

// An exact model of a correctly rounded function: half a ULP is then right for the even neighbour.
INLINE bool may_tie(const Model *model) {
    return model->slack == 0 && model->limit > 0 && model->limit < 1;
}

// In ULP, and never too small: near a power of two it takes the smaller ULP of the two values.
INLINE V(int) error_of(V(double) got, V(double) exact, V(double) slack) {
    const V(long) just_below = WIDE_SIZE(exact) - (1L << 20);
    V(long) size = WIDE_SIZE(got) < just_below ? WIDE_SIZE(got) : just_below;
    size = size < as_long(0x1p-126) ? (V(long))(as_long(0x1p-126)) : size;
    const V(long) negated_exponent = as_long(1.0) - (size & EXPONENT);
    const V(double) per_ulp = V(as_double)(as_long(0x1p23) + negated_exponent);
    const V(double) distance = V(as_double)(WIDE_SIZE(got - exact)) + slack;
    return SIZE(V(as_int)(V(convert_float)(distance * per_ulp)));
}

// For a zero, an infinity or a NaN, which must be met exactly. Any NaN matches any other.
INLINE V(int) edge_error(V(int) has, V(int) wants) {
    return SIZE(wants) > INFINITE ? (SIZE(has) > INFINITE ? NONE : BOUNDLESS)
                                  : (has == wants ? NONE : BOUNDLESS);
}

INLINE V(double) polynomial(const Model *model, V(double) t) {
    const V(double) high = (model->c[5] * t + model->c[4]) * t + model->c[3];
    return ((high * t + model->c[2]) * t + model->c[1]) * t + model->c[0];
}

// The errors of results in a block of any kind. `row` is their place in the table.
INLINE V(int) any_error(const Model *model, __global const double *row, V(double) t,
                        V(uint) result, const Flushing *flushing) {
    V(double) exact, slack = (V(double))(model->slack);
    if (model->kind == CONSTANT) {
        exact = (V(double))(model->c[0]);
    } else if (model->kind >= ROTATION) {
        const V(double) along = LOAD(row), across = LOAD(row + BLOCK);
        exact = model->c[0] * along + model->c[1] * across;
        if (model->kind == QUOTIENT) {
            exact /= model->c[1] * along - model->c[0] * across;
            slack *= 1.0 + exact * exact;
        }
    } else {
        exact = polynomial(model, t);
        if (model->kind == PERIODIC) exact += LOAD(row);
    }
    V(int) error = error_of(V(convert_double)(AS_RESULT(result)), exact, slack);

    const V(int) has = FLOAT_BITS(AS_RESULT(result)), wants = FLOAT_BITS(exact);
    error = SIZE(wants) == 0 || SIZE(wants) >= INFINITE ? edge_error(has, wants) : error;
    if (may_tie(model)) {
        const V(int) limit = (V(int))(as_int(model->limit));
        error = has == wants && error > limit ? limit : error;
    }
    if (flushing->allowed) {
        error = SIZE(has) == 0 && SIZE(wants) != 0 && SIZE(wants) < LEAST_NORMAL ? NONE : error;
        if (SIZE(model->first) < LEAST_NORMAL) {
            error = has == flushing->at_zero || has == flushing->at_minus_zero ? NONE : error;
        }
    }
    return error;
}

// What each lane has seen.
typedef struct {
    V(int) worst, suspects;
    V(uint) worst_input, worst_result, input, sum;
} Tally;

INLINE void count(Tally *tally, V(uint) result, V(int) error, float limit) {
    tally->suspects = error > as_int(limit) ? tally->suspects + 1 : tally->suspects;
    tally->worst_input = error > tally->worst ? tally->input : tally->worst_input;
    tally->worst_result = error > tally->worst ? result : tally->worst_result;
    tally->worst = error > tally->worst ? error : tally->worst;
    tally->sum += tally->input;
    tally->input += (uint)LANES;
}

INLINE Summary summarise(const Tally *tally) {
    int errors[LANES], suspects[LANES];
    uint inputs[LANES], results[LANES], sums[LANES];
    STORE(tally->worst, errors);
    STORE(tally->suspects, suspects);
    STORE(tally->worst_input, inputs);
    STORE(tally->worst_result, results);
    STORE(tally->sum, sums);
    Summary summary = {0.0f, 0, 0, 0, 0};
    int top = 0;
    for (int i = 0; i < LANES; i++) {
        if (errors[i] > errors[top]) top = i;
        summary.suspects += suspects[i];
        summary.sum += sums[i];
    }
    summary.error = as_float(errors[top] > INFINITE ? INFINITE : errors[top]);
    summary.input = inputs[top];
    summary.result = results[top];
    return summary;
}

// Results are made in runs and then compared, because on a CPU each call spills the tally.
#define RUN (LANES * LANES)

// One work-item takes one block. Where subnormals may `flush`, a subnormal input may also give
// what +0 or -0 gives.
__kernel void screen(uint blocks, __global const Model *models, __global const double *table,
                     __global Summary *summaries, int flush, float at_zero, float at_minus_zero) {
    if (get_global_id(0) >= blocks) return;
    const Model model = models[get_global_id(0)];
    const Flushing flushing = {flush, as_int(at_zero), as_int(at_minus_zero)};

    uint lane[LANES];
    for (int i = 0; i < LANES; i++) lane[i] = i;
    const V(uint) first = model.first + LOAD(lane);
    const V(double) first_t = V(convert_double)(LOAD(lane)) * (1.0 / BLOCK);
    Tally tally = {(V(int))(-1), NONE, first, first, first, (V(uint))(0u)};

    for (int start = 0; start < BLOCK; start += RUN) {
        uint results[RUN];
        for (int i = 0; i < RUN / WIDTH; i++) {
            STORE_CALLED(call(model.first + start + i * WIDTH + LOAD_CALLED(0, lane)), i, results);
        }
        V(double) t = first_t + start * (1.0 / BLOCK);

        // The first two cases are short cuts, which most blocks can take.
        if (model.kind == CONSTANT && !flush) {
            const V(int) wants = (V(int))(as_int((float)model.c[0]));
            for (int j = 0; j < RUN; j += LANES) {
                const V(uint) result = LOAD(results + j);
                const V(int) error = edge_error(FLOAT_BITS(AS_RESULT(result)), wants);
                count(&tally, result, error, model.limit);
            }
        } else if (model.per_ulp != 0 && !flush && !may_tie(&model)) {
            const float slack = (float)(model.slack * model.per_ulp);
            for (int j = 0; j < RUN; j += LANES, t += (double)LANES / BLOCK) {
                const V(uint) result = LOAD(results + j);
                const V(double) gap = V(convert_double)(AS_RESULT(result)) - polynomial(&model, t);
                const V(float) size = V(as_float)(SIZE(FLOAT_BITS(gap * model.per_ulp)));
                count(&tally, result, SIZE(V(as_int)(size + slack)), model.limit);
            }
        } else {
            __global const double *row = table + model.row + start;
            for (int j = 0; j < RUN; j += LANES, t += (double)LANES / BLOCK) {
                const V(uint) result = LOAD(results + j);
                const V(int) error = any_error(&model, row + j, t, result, &flushing);
                count(&tally, result, error, model.limit);
            }
        }
    }
    summaries[get_global_id(0)] = summarise(&tally);
}
#endif
