// What CUDA gives a kernel, for a host compiler.
#pragma once

#include <math.h>
#include <string.h>

#include "grid.h"

#define __global__
#define __device__
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(...)
// One block runs at a time. The section lets the grid poison it between blocks.
#define __shared__ static __attribute__((section("shared_memory")))
#define __syncthreads() barrier(__LINE__)

struct alignas(16) float4 {
    float x, y, z, w;
};

inline float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }

inline unsigned __dp4a(unsigned a, unsigned b, unsigned sum) {
    for (int shift = 0; shift < 32; shift += 8) sum += (a >> shift & 0xff) * (b >> shift & 0xff);
    return sum;
}

inline float __fdividef(float a, float b) { return a / b; }
