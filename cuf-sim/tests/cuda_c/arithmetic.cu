// Computes the same things on the device and, built as C++, on the host, where it prints them.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#ifndef __CUDACC__
#define __device__
#define __noinline__
#endif

struct Mixed { char c; double d; short s[3]; };

template <class To, class From> __device__ To bits(From from) { To to; memcpy(&to, &from, sizeof to); return to; }
__device__ uint64_t bits_of(float x) { return x != x ? 1 : bits<uint32_t>(x); }
__device__ uint64_t bits_of(double x) { return x != x ? 1 : bits<uint64_t>(x); }
__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ __noinline__ Mixed turn(Mixed m, int by) { m.c ^= by; m.d *= by; m.s[by % 3] = by; return m; }

template <class T> __device__ void integers(T a, T b, uint64_t *&out) {
    int by = b & (8 * sizeof(T) - 1);
    uint64_t all[] = {
        (uint64_t)T(a + (uint64_t)b), (uint64_t)T(a * (uint64_t)b), uint64_t(a / T(b | 2) ), uint64_t(a % T(b | 2)), uint64_t(a / 7),
        uint64_t(a >> by), (uint64_t)T((uint64_t)a << by), uint64_t(a < b ? a : b), uint64_t(a >= b), uint64_t(a >> 3 & 21),
        (uint64_t)T(~a & b), bits_of((float)a), bits_of((double)a), uint64_t((__int128)a * (int64_t)b >> 40),
        uint64_t(((unsigned __int128)a * 0x123456789abcdefull + ((unsigned __int128)b << 63)) >> 64),
    };
    for (uint64_t value : all) *out++ = value;
}

template <class T> __device__ void reals(T a, T b, uint64_t *&out) {
    T all[] = {
        a + b, a - b, a * b, a / b, fma(a, b, a), sqrt(a), fabs(a), -a, fmin(a, b), fmax(a, b), copysign(a, b), floor(a), ceil(a),
        trunc(a), rint(a), round(a), fmod(a, b), ldexp(a, 5), (T)(float)a, T(a < b), T(!(a >= b)), (T)(int)a, (T)(int64_t)(a * 999),
    };
    for (T value : all) *out++ = bits_of(value);
}

__device__ int compute(uint64_t seed, uint64_t *start) {
    uint64_t *out = start, a = (seed + 1) * 0x9e3779b97f4a7c15, b = (a ^ a >> 29) * 0xbf58476d1ce4e5b9;
    a = (int64_t)a >> seed % 61;
    integers<int8_t>(a, b, out), integers<uint8_t>(a, b, out), integers<int16_t>(a, b, out), integers<uint16_t>(a, b, out);
    integers<int32_t>(a, b, out), integers<uint32_t>(a, b, out), integers<int64_t>(a, b, out), integers<uint64_t>(a, b, out);
    reals<float>((int16_t)a / 8.0f, (int32_t)b / 7e5f, out), reals<double>((int16_t)b / 8.0, (int32_t)a / 7e5, out);
    *out++ = fibonacci(seed % 9);
    Mixed m = turn({char(a & 63), 1.5, {1, 2, 3}}, seed % 50);
    *out++ = m.c + m.s[0] + m.s[2] + (int)m.d;
    *out++ = (uint32_t)a << 7 | (uint32_t)a >> 25;
    *out++ = (uint32_t)a >> 24 | (a >> 8 & 0xff00) | (a << 8 & 0xff0000) | (uint32_t)a << 24;
    switch (seed % 7) {
        case 0: *out++ = a; break;
        case 1: *out++ = b / 3; break;
        case 2: *out++ = a ^ b; break;
        case 3: *out++ = fibonacci(3); break;
        case 5: *out++ = a % 11; break;
        default: *out++ = 9;
    }
    return out - start;
}

#define FORMAT "%5d|%-4u|%#x|%lld|%+.3f|%10.2e|%g|%g|%s|%c|%%\n"
#define VALUES -12, 7u, 255, -5000000000ll, 2.0005, -12345.678, 0.0001, 1e20, "text", 'c'

#ifdef __CUDACC__
extern "C" __global__ void arithmetic(uint64_t *out) {
    uint64_t values[256];
    int count = compute(threadIdx.x, values);
    if (threadIdx.x == 0) printf(FORMAT, VALUES);
    for (int i = 0; i < count; i++) printf("%d %d %llx\n", threadIdx.x, i, (unsigned long long)values[i]);
}
#else
int main() {
    printf(FORMAT, VALUES);
    for (int seed = 0; seed < 128; seed++) {
        uint64_t values[256];
        int count = compute(seed, values);
        for (int i = 0; i < count; i++) printf("%d %d %llx\n", seed, i, (unsigned long long)values[i]);
    }
}
#endif
