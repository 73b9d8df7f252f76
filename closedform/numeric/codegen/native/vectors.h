// Arithmetic on as many points as a register holds, and their way in and out of a job's arrays.
#include <stdint.h>
#include <string.h>

#if defined(__AVX512F__)
#define LANES 8
#define GLIBC_NAME(operands, name) _ZGVeN8##operands##_##name
#elif defined(__AVX2__)
#define LANES 4
#define GLIBC_NAME(operands, name) _ZGVdN4##operands##_##name
#else
#define LANES 2
#define GLIBC_NAME(operands, name) _ZGVbN2##operands##_##name
#endif

typedef double vec __attribute__((vector_size(8*LANES)));
typedef uint64_t bits __attribute__((vector_size(8*LANES)));
typedef struct { vec part[2]; } pair;
typedef struct { vec of[REGISTERS]; } vecs;
typedef struct { pair of[REGISTERS]; } pairs;

#define POINTS (LANES*REGISTERS)  // In one call of `evaluate`.
#define INLINE static inline __attribute__((always_inline))
#define EACH_LANE for (int k = 0; k < LANES; k++)
#define EACH_POINT for (int k = 0; k < POINTS; k++)
#define V(number) ((double)(number) - (vec){0})
#define LANEWISE(name) INLINE vec v_##name(vec x) { vec y; EACH_LANE y[k] = __builtin_##name(x[k]); return y; }
#define LANEWISE2(name) INLINE vec v_##name(vec x, vec z) { vec y; EACH_LANE y[k] = __builtin_##name(x[k], z[k]); return y; }
#define GLIBC(name) vec GLIBC_NAME(v, name)(vec) __attribute__((const)); \
    INLINE vec v_##name(vec x) { return GLIBC_NAME(v, name)(x); }
#define GLIBC2(name) vec GLIBC_NAME(vv, name)(vec, vec) __attribute__((const)); \
    INLINE vec v_##name(vec x, vec z) { return GLIBC_NAME(vv, name)(x, z); }

LANEWISE(sqrt)
LANEWISE(floor)
LANEWISE(ceil)

// A mask holds a truth for each lane, and `flags` gives it as a byte for each.
#if defined(__AVX512DQ__) && defined(__BMI2__) && !defined(__clang__)
#define MASK_REGISTERS
typedef unsigned char mask;
#define COMPARISON(name, operator, predicate) \
    INLINE mask name(vec a, vec b) { return __builtin_ia32_cmppd512_mask(a, b, predicate, -1, 4); }
INLINE vec choose(mask test, vec a, vec b) { return __builtin_ia32_blendmpd_512_mask(b, a, test); }
INLINE void flags(mask test, char *to) { uint64_t all = __builtin_ia32_pdep_di(test, 0x0101010101010101); memcpy(to, &all, 8); }
#else
typedef int64_t mask __attribute__((vector_size(8*LANES)));
#define COMPARISON(name, operator, predicate) INLINE mask name(vec a, vec b) { return (mask)(a operator b); }
INLINE vec choose(mask test, vec a, vec b) { return (vec)((test & (mask)a) | (~test & (mask)b)); }
INLINE void flags(mask test, char *to) { EACH_LANE to[k] = test[k] & 1; }
#endif

COMPARISON(v_eq, ==, 0)
COMPARISON(v_lt, <, 17)
COMPARISON(v_le, <=, 18)

INLINE vec v_abs(vec x) { return (vec)((bits)x & INT64_MAX); }
INLINE vec v_max(vec a, vec b) { return choose(v_lt(b, a) | ~v_eq(a, a), a, b); }
INLINE vec v_min(vec a, vec b) { return choose(v_lt(a, b) | ~v_eq(a, a), a, b); }
INLINE vec v_sign(vec x) { return choose(v_lt(V(0), x), V(1), choose(v_lt(x, V(0)), V(-1), x)); }
INLINE vec two_to(vec k) { return (vec)((bits)(k + (0x1p52 + 1023)) << 52); }

// |x| is v_significand(x)*2**binary_exponent(x), with 1 <= significand < 2, and nan for x < 0. scaled(x, k) is x*2**k.
#ifdef MASK_REGISTERS
INLINE vec v_significand(vec x) { return __builtin_ia32_getmantpd512_mask(x, 12, x, -1, 4); }
INLINE vec binary_exponent(vec x) { return __builtin_ia32_getexppd512_mask(x, x, -1, 4); }
INLINE vec scaled(vec x, vec k) { return __builtin_ia32_scalefpd512_mask(x, k, x, -1, 4); }
#else
INLINE bits normal(vec x) { return (bits)choose(v_lt(x, V(0x1p-1022)), x*0x1p54, x); }
INLINE vec v_significand(vec x) { return choose(v_le(V(0), x), (vec)(normal(x) << 12 >> 12 | (bits)V(1)), V(__builtin_nan(""))); }
INLINE vec binary_exponent(vec x) {
    vec k = (vec)(normal(x) >> 52 | (bits)V(0x1p52)) - choose(v_lt(x, V(0x1p-1022)), V(0x1p52 + 1077), V(0x1p52 + 1023));
    return choose(v_eq(x, V(0)), V(-__builtin_inf()), choose(v_lt(x, V(__builtin_inf())), k, x));
}
INLINE vec scaled(vec x, vec k) { vec half = (k*0.5 + 0x3p51) - 0x3p51; return x*two_to(half)*two_to(k - half); }
#endif

// The compiler would find the first two by itself, but that doubles its time.
#if defined(MASK_REGISTERS)
INLINE vec v_fma(vec a, vec b, vec c) { return __builtin_ia32_vfmaddpd512_mask(a, b, c, -1, 4); }
#elif LANES == 4 && defined(__FMA__) && !defined(__clang__)
INLINE vec v_fma(vec a, vec b, vec c) { return __builtin_ia32_vfmaddpd256(a, b, c); }
#else
INLINE vec v_fma(vec a, vec b, vec c) { vec y; EACH_LANE y[k] = __builtin_fma(a[k], b[k], c[k]); return y; }
#endif
INLINE vec product_error(vec a, vec b) { return v_fma(a, b, -(a*b)); }
#if defined(__FMA__) || defined(__aarch64__)
#define fused v_fma
#else
INLINE vec fused(vec a, vec b, vec c) { return a*b + c; }
#endif

// A compensated sum: its error does not grow with the number of terms.
INLINE void accumulate(pair *sum, vec term) {
    vec total = sum->part[0] + term, kept = total - sum->part[0];
    sum->part[1] += (sum->part[0] - (total - kept)) + (term - kept);
    sum->part[0] = total;
}

// The points in the lanes: those that `rows` lists, or without it the ones from `first` on.
typedef struct { int64_t first; const int64_t *rows; } lanes;
INLINE lanes part(lanes at, int r) { return (lanes){at.first + r*LANES, at.rows ? at.rows + r*LANES : 0}; }

// What NumPy gives a ufunc's loop. The first length counts the points, and the first steps go from point to point.
typedef struct { char *data[OPERANDS]; intptr_t lengths[LENGTHS], steps[STEPS]; } job;

// Inlining these two takes most of the compiler's time, and pays only in a sum, whose entries are seldom adjacent.
#define UNROLLED _Pragma("GCC unroll 8")  // Left as a loop, the lanes go through memory.
#if LENGTHS > 1
#define SPARSE INLINE
#else
#define SPARSE static __attribute__((noinline))
#endif

SPARSE vec gather(const char *data, intptr_t step, lanes at) {
    vec x = {0};
    if (at.rows) UNROLLED EACH_LANE x[k] = *(const double *)(data + at.rows[k]*step);
    else UNROLLED EACH_LANE x[k] = *(const double *)(data + (at.first + k)*step);
    return x;
}

SPARSE void scatter(char *data, intptr_t step, lanes at, vec x) {
    if (at.rows) UNROLLED EACH_LANE *(double *)(data + at.rows[k]*step) = x[k];
    else UNROLLED EACH_LANE *(double *)(data + (at.first + k)*step) = x[k];
}

INLINE vec load(const job *task, int operand, intptr_t offset, lanes at) {
    const char *data = task->data[operand] + offset;
    const intptr_t step = task->steps[operand];
    vec x;
    if (__builtin_expect(!at.rows && step == 8, 1)) memcpy(&x, data + 8*at.first, sizeof x);
    else x = step ? gather(data, step, at) : V(*(const double *)data);
    return x;
}

INLINE void store(const job *task, int operand, intptr_t offset, lanes at, vec x) {
    char *data = task->data[operand] + offset;
    const intptr_t step = task->steps[operand];
    if (__builtin_expect(!at.rows && step == 8, 1)) memcpy(data + 8*at.first, &x, sizeof x);
    else if (step) scatter(data, step, at, x);
    else *(double *)data = x[0];
}

INLINE vec with_bits(uint64_t pattern) { return (vec)(pattern + (bits){0}); }
INLINE mask is_marked(vec x) { return v_eq((vec)(((bits)x | 1) ^ PERHAPS_OUTSIDE ^ (bits)V(1)), V(1)); }
