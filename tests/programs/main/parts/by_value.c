#include <complex.h>
#include <stdint.h>

typedef struct { char a, b, c; } tiny;
typedef struct { float x, y, z; } reals;
typedef struct { int32_t n; float x; double y; } mixed;
typedef struct { int64_t i, j; } pair;
typedef struct { double v[4]; } quad;
typedef struct { char id[130]; mixed inner; } large;

tiny next_tiny(tiny t) { return (tiny){t.c, t.a + 1, t.b}; }
reals scaled(float by, reals r) { return (reals){by * r.x, by * r.y, by * r.z}; }
mixed swapped(mixed m) { return (mixed){(int32_t)m.y, 2 * m.x, m.n}; }
quad reversed(quad q) { return (quad){{q.v[3], q.v[2], q.v[1], q.v[0]}}; }
float complex product_of(float complex a, double complex b) { return a * b; }

/* The result's address takes a register, so that `p` no longer fits and `e` does. */
large crowded(int a, int b, int c, int d, pair p, int e, large l) {
    l.id[129] += a + b + c + d;
    l.inner.n += 100 * p.i + 10 * p.j + e;
    return l;
}

/* Likewise for the registers of reals. */
double late(double complex a, double complex b, double complex c, double d, double complex e, double f) {
    return creal(a) + 2 * cimag(b) + 3 * creal(c) + 4 * d + 5 * creal(e) + 6 * cimag(e) + 7 * f;
}

/* By gfortran's convention. */
mixed named_(const char *name, mixed m, unsigned long length) { return (mixed){m.n + name[0], m.x, length}; }

void *address_of_scaled(void) { return scaled; }

reals turned(reals, float complex);
large packed(int, int, int, int, pair, int, tiny, quad, mixed);

double calls_back(void) {
    reals r = turned((reals){1, 2, 3}, 4 + 5 * I);
    large l = packed(1, 2, 3, 4, (pair){5, 6}, 7, (tiny){8, 9, 10}, (quad){{1, 2, 3, 4}}, (mixed){11, 12, 13});
    return r.x + 10 * r.y + 100 * r.z + 1000 * l.id[129] + 1e6 * l.inner.n + l.inner.x / 100 + l.inner.y * 1e9;
}
