// One weight's update, as backend.Optimizer and backend.StepSize define it.
#pragma once

// noise is kernel.Noise.
__device__ __forceinline__ float noise(unsigned long long key, unsigned index) {
    unsigned x = index + static_cast<unsigned>(key);
    x = (x ^ x >> 16) * 0x21f0aaadu ^ static_cast<unsigned>(key >> 32);
    x = (x ^ x >> 15) * 0x735a2d97u;
    x ^= x >> 15;
    float t = __dp4a(x, 0x01010101u, 0u) - 510.0f;
    return t * (6.4210406e-3f + 5.7739543e-9f * (t * t));
}

struct Adam {
    float beta1, beta2;
    float unbias1, unbias2;  // 1/(1 − β^t)

    __device__ __forceinline__ float direction(float gradient, float& mean, float& square) const {
        mean = beta1 * mean + (1.0f - beta1) * gradient;
        square = beta2 * square + (1.0f - beta2) * gradient * gradient;
        return __fdividef(mean * unbias1, sqrtf(square * unbias2) + 1e-8f);
    }
};

// Pace is how one row of weights moves.
struct Pace {
    bool moves;
    float rate, decay, noise;
    unsigned firstIndex;  // of the row in the noise's order

    __device__ __forceinline__ float moved(float weight, float direction, unsigned long long key, int column) const {
        return weight - rate * (direction + decay * weight) + noise * ::noise(key, firstIndex + column);
    }
};
