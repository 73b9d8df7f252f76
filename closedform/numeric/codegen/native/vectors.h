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

#define INLINE static inline __attribute__((always_inline))
#define EACH_LANE for (int k = 0; k < LANES; k++)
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
INLINE vec v_fma(vec a, vec b, vec c) { vec y; EACH_LANE y[k] = __builtin_fma(a[k], b[k], c[k]); return y; }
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

// What NumPy gives a ufunc's loop. The first length counts the points, and the first steps go from point to point.
typedef struct { char *data[OPERANDS]; intptr_t lengths[LENGTHS], steps[STEPS]; } job;

INLINE vec load(const job *task, int operand, intptr_t offset, lanes at) {
    const char *data = task->data[operand] + offset;
    const intptr_t step = task->steps[operand];
    vec x;
    if (__builtin_expect(!at.rows && step == 8, 1)) memcpy(&x, data + 8*at.first, sizeof x);
    else if (!step) x = V(*(const double *)data);
    else EACH_LANE x[k] = *(const double *)(data + (at.rows ? at.rows[k] : at.first + k)*step);
    return x;
}

INLINE void store(const job *task, int operand, intptr_t offset, lanes at, vec x) {
    char *data = task->data[operand] + offset;
    const intptr_t step = task->steps[operand];
    if (__builtin_expect(!at.rows && step == 8, 1)) memcpy(data + 8*at.first, &x, sizeof x);
    else EACH_LANE *(double *)(data + (at.rows ? at.rows[k] : at.first + k)*step) = x[k];
}

INLINE vec with_bits(uint64_t pattern) { return (vec)(pattern + (bits){0}); }
INLINE mask is_marked(vec x) { return v_eq((vec)(((bits)x | 1) ^ PERHAPS_OUTSIDE ^ (bits)V(1)), V(1)); }
