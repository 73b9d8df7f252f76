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

// A job is a list of words, laid out by vectorised.py. An array is its address, then the step from point to point.
INLINE vec load(const int64_t *array, int64_t offset, lanes at) {
    const double *data = (const double *)array[0] + offset;
    vec x;
    if (__builtin_expect(!at.rows && array[1] == 1, 1)) memcpy(&x, data + at.first, sizeof x);
    else if (!array[1]) x = V(*data);
    else EACH_LANE x[k] = data[(at.rows ? at.rows[k] : at.first + k)*array[1]];
    return x;
}

// An output has a third word: the address of its verdicts.
INLINE void store(const int64_t *array, int64_t offset, lanes at, vec x) {
    double *data = (double *)array[0] + offset;
    if (__builtin_expect(!at.rows && array[1] == 1, 1)) memcpy(data + at.first, &x, sizeof x);
    else EACH_LANE data[(at.rows ? at.rows[k] : at.first + k)*array[1]] = x[k];
}

INLINE void record(const int64_t *array, int64_t offset, lanes at, vec verdict) {
    EACH_LANE if (verdict[k]) ((char *)array[2])[at.rows[k]*array[1] + offset] = (char)verdict[k];
}
