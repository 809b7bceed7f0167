// Compiles the GPU's own source for the CPU.
#include "kernels.h"

#include <type_traits>
#include <utility>

#include "builtins.h"
// The builtins come first.
#include "../../kernels/kernels.cu"

namespace {

template <class T>
T argument(uint64_t bits) {
    T value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

template <class... T>
Kernel describe(const char* name, void (*kernel)(T...)) {
    auto run = [kernel](const uint64_t* arguments) {
        [&]<size_t... i>(std::index_sequence<i...>) {
            kernel(argument<T>(arguments[i])...);
        }(std::index_sequence_for<T...>{});
    };
    return {name, {{sizeof(T), std::is_pointer_v<T>}...}, THREADS, run};
}

}  // namespace

const std::vector<Kernel> kernels = {
    describe("activate", activate),   describe("sum_spans", sum_spans), describe("add_spans", add_spans),
    describe("propagate", propagate), describe("descend", descend),
};
