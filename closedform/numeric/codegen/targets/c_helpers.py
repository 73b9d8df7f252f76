"""C for what math.h lacks, included in exported code that calls it. A helper comes after those that it calls."""

HELPERS = {
    "signum": "static double signum(double x) { return x > 0 ? 1 : x < 0 ? -1 : x; }",
    "maximum": "static double maximum(double a, double b) { return a > b || a != a ? a : b; }",
    "minimum": "static double minimum(double a, double b) { return a < b || a != a ? a : b; }",
    "reciprocal_gamma": """
static double reciprocal_gamma(double x) { return x <= 0 && x == floor(x) ? 0 : 1/tgamma(x); }""",
    "is_index": "static int is_index(double i, long length) { return 1 <= i && i <= length && i == floor(i); }",
    "scaled_besseli": """
// exp(-x)*besseli(nu, x) for nu > -1 and x >= 0: Hankel's expansion, or the power series.
static double scaled_besseli(double nu, double x) {
    if (!(nu > -1 && x >= 0)) return NAN;
    int large = x > 25 + nu*nu;
    long double sum = 1, term = 1;
    for (double k = 1; fabsl(term) > 1e-17*fabsl(sum); k++) {
        term *= large ? ((2*k - 1)*(2*k - 1) - 4*nu*nu)/(8*k*x) : x*x/(4*k*(k + nu));
        sum += term;
    }
    return large ? sum/sqrt(6.283185307179586*x) : sum*powl(x/2, nu)*expl(-x - lgammal(nu + 1));
}""",
    "bessel_k": """
// besselk(nu, x) for x > 0: the trapezoid rule on the integral of exp(-x*cosh(t))*cosh(nu*t).
static double bessel_k(double nu, double x) {
    if (!(x > 0)) return NAN;
    if (x > 800 + 2*fabs(nu)) return 0;
    long double step = 0.2L/sqrtl(1 + hypot(nu, x)/6), sum = 0.5L, term = 1, peak = asinhl(fabsl(nu)/x);
    for (long k = 1; k*step < peak || term > 1e-18L*sum; k++) {
        if (k > 100000) return NAN;
        long double t = k*step, half = sinhl(t/2);
        sum += term = expl(fabsl(nu)*t - 2*x*half*half)*(1 + expl(-2*fabsl(nu)*t))/2;
    }
    return sum*step*expl(-x);
}""",
    "gamma_tail": """
// The regularised incomplete gamma function below x, or above it: the power series, or Legendre's continued fraction.
static double gamma_tail(double a, double x, int upper) {
    if (!(a > 0 && x >= 0)) return NAN;
    if (x == 0 || isinf(x)) return upper == (x == 0);
    long double front = expl(a*logl(x) - x - lgammal(a + 1.0L)), b = x + 1.0L - a, c = INFINITY, d = 1/b, sum = d;
    int series = x < a + 1;
    if (series) sum = d = 1;
    for (long k = 1; k < 100000 && front > 0; k++) {
        long double before = sum, top = k*(a - (long double)k);
        if (series) sum += d *= x/(a + (long double)k);
        else b += 2, d = 1/(top*d + b), c = b + top/c, sum *= c*d;
        if (fabsl(sum - before) > 1e-18L*sum) continue;
        long double tail = front*sum*(series ? 1 : a);
        return upper == series ? 1 - tail : tail;
    }
    return front > 0 ? NAN : upper == series;
}""",
    "beta_fraction": """
// The regularised incomplete beta function at x, given y = 1 - x too: its continued fraction (DLMF 8.17.22).
static double beta_fraction(long double a, long double b, long double x, long double y) {
    if (!(a > 0 && b > 0 && x >= 0 && y >= 0)) return NAN;
    int flipped = x*(b + 1) > y*(a + 1);
    if (flipped) { long double t = a; a = b; b = t; t = x; x = y; y = t; }
    long double log_y = x < 0.5 ? log1pl(-x) : logl(y), log_x = y < 0.5 ? log1pl(-y) : logl(x), c = 1, d = 0;
    long double tail = expl(a*log_x + b*log_y + lgammal(a + b) - lgammal(a + 1) - lgammal(b));
    for (long k = 1; k < 100000; k++) {
        long double m = k/2, top = (k % 2 ? -(a + m)*(a + b + m) : m*(b - m))*x/((a + k - 1)*(a + k));
        d = 1/(1 + top*d), c = 1 + top/c, tail /= c*d;
        if (tail == 0 || (k % 2 && fabsl(c*d - 1) < 1e-18L)) return flipped ? 1 - tail : tail;
    }
    return NAN;
}""",
    "student_cdf": """
static double student_cdf(long double x, long double df) {
    double tail = isinf(x) ? 0 : beta_fraction(df/2, 0.5, df/(df + x*x), x*x/(df + x*x))/2;
    return x < 0 ? tail : 1 - tail;
}""",
    "inverse_erf": """
// The x with erf(x) = y, given c = 1 - |y| too: Newton's method, on the logarithm of erfc in the tail.
static double inverse_erf(double y, double c) {
    if (!(c > 0)) return c == 0 ? y*INFINITY : NAN;
    long double x = c > 0.5 ? fabs(y) : sqrtl(-logl(c));
    for (int k = 0; k < 8; k++) {
        long double slope = 1.1283791670955126L*expl(-x*x);
        x += (c > 0.5 ? fabs(y) - erfl(x) : logl(erfcl(x)/c)*erfcl(x))/slope;
    }
    return y < 0 ? -x : x;
}""",
}
