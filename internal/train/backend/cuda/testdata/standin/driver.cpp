// A stand-in for libcuda.so.1, for tests only. It refuses what the driver refuses,
// and what the driver leaves undefined. Queued work runs as late as CUDA allows,
// when its stream is waited for, so a missing wait gives a wrong result.
//
// Tests steer it through the environment:
//
//   STANDIN_BACKWARDS   run blocks and threads in reverse order
//   STANDIN_MEMORY      bytes of device memory
//   STANDIN_VERSION     the driver's CUDA version, as 12090
//   STANDIN_CAPABILITY  the compute capability, as 90
//   STANDIN_FAIL        "cuInit 100" makes that function return that code
#include <cuda.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <map>
#include <mutex>
#include <set>

#include "grid.h"
#include "kernels.h"
#include "memory.h"

struct CUctx_st {
    int users;
    CUresult fault;  // a kernel's fault spoils its context for good
};

struct CUmod_st {
    std::string ptx;
};

struct CUstream_st {
    std::vector<std::function<void()>> queue;
};

namespace {

std::mutex lock;
bool initialised;
CUctx_st primary;
thread_local CUcontext current;
std::set<CUmodule> modules;
std::set<CUstream> streams;
CUstream_st defaultStream;

int setting(const char* name, int otherwise) { return getenv(name) ? atoi(getenv(name)) : otherwise; }

CUresult injected(const char* function) {
    char name[64];
    int code;
    const char* failure = getenv("STANDIN_FAIL");
    if (!failure || sscanf(failure, "%63s %d", name, &code) != 2) return CUDA_SUCCESS;
    return strcmp(name, function) == 0 ? static_cast<CUresult>(code) : CUDA_SUCCESS;
}

void drain(CUstream stream) {
    for (auto& work : stream->queue) work();
    stream->queue.clear();
}

void drainAll() {
    for (CUstream stream : streams) drain(stream);
    drain(&defaultStream);
}

uintptr_t address(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }
void* pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

// declared returns the sizes of an entry's parameters in the PTX.
std::vector<size_t> declared(const std::string& ptx, const std::string& name) {
    std::vector<size_t> sizes;
    size_t at = ptx.find(".entry " + name + "("), end = ptx.find(')', at);
    while (at != std::string::npos && (at = ptx.find(".param .", at + 1)) < end) {
        sizes.push_back(atoi(&ptx[at + strlen(".param .u")]) / 8);
    }
    return sizes;
}

}  // namespace

#define REQUIRE(condition, error) \
    if (!(condition)) return CUDA_ERROR_##error

#define NEEDS_DRIVER                                        \
    std::lock_guard guard(lock);                            \
    if (CUresult error = injected(__func__)) return error;  \
    REQUIRE(initialised, NOT_INITIALIZED)

#define NEEDS_CONTEXT                                 \
    NEEDS_DRIVER;                                     \
    REQUIRE(current, INVALID_CONTEXT);                \
    REQUIRE(primary.users > 0, CONTEXT_IS_DESTROYED); \
    if (primary.fault) return primary.fault

CUresult cuInit(unsigned flags) {
    if (CUresult error = injected(__func__)) return error;
    REQUIRE(flags == 0, INVALID_VALUE);
    initialised = true;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char** name) {
    static const std::map<CUresult, const char*> names = {
        {CUDA_ERROR_OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY"},
        {CUDA_ERROR_NO_DEVICE, "CUDA_ERROR_NO_DEVICE"},
        {CUDA_ERROR_ILLEGAL_ADDRESS, "CUDA_ERROR_ILLEGAL_ADDRESS"},
    };
    *name = names.contains(error) ? names.at(error) : nullptr;
    return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDriverGetVersion(int* version) {
    *version = setting("STANDIN_VERSION", CUDA_VERSION);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
    NEEDS_DRIVER;
    REQUIRE(ordinal == 0, INVALID_DEVICE);
    *device = 0;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int length, CUdevice) {
    NEEDS_DRIVER;
    snprintf(name, length, "stand-in for a GPU");
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
    NEEDS_DRIVER;
    bool major = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
    REQUIRE(major || attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, INVALID_VALUE);
    int capability = setting("STANDIN_CAPABILITY", 90);
    *value = major ? capability / 10 : capability % 10;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) {
    NEEDS_DRIVER;
    primary.users++;
    *context = &primary;
    return CUDA_SUCCESS;
}

// The driver would free what is left. Here a leak is an error.
CUresult cuDevicePrimaryCtxRelease(CUdevice) {
    NEEDS_DRIVER;
    REQUIRE(primary.users > 0, INVALID_CONTEXT);
    if (--primary.users > 0) return CUDA_SUCCESS;
    REQUIRE(liveAllocations() == 0 && streams.empty() && modules.empty(), ILLEGAL_STATE);
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
    NEEDS_DRIVER;
    REQUIRE(!context || context == &primary, INVALID_CONTEXT);
    current = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize() {
    NEEDS_CONTEXT;
    drainAll();
    return primary.fault;
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
    NEEDS_CONTEXT;
    const char* ptx = static_cast<const char*>(image);
    const char* version = strstr(ptx, "\n.version ");
    int major, minor;
    REQUIRE(version && sscanf(version, "\n.version %d.%d", &major, &minor) == 2, INVALID_IMAGE);
    // PTX 8.n came with CUDA 12.n, or the release after it.
    REQUIRE((major + 4) * 1000 + minor * 10 <= setting("STANDIN_VERSION", CUDA_VERSION), UNSUPPORTED_PTX_VERSION);
    modules.insert(*module = new CUmod_st{ptx});
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
    NEEDS_CONTEXT;
    REQUIRE(modules.erase(module), INVALID_HANDLE);
    delete module;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
    NEEDS_CONTEXT;
    REQUIRE(modules.contains(module), INVALID_HANDLE);
    for (const Kernel& kernel : kernels) {
        if (kernel.name != name) continue;
        std::vector<size_t> sizes;
        for (Parameter parameter : kernel.parameters) sizes.push_back(parameter.bytes);
        REQUIRE(sizes == declared(module->ptx, name), INVALID_PTX);
        *function = reinterpret_cast<CUfunction>(const_cast<Kernel*>(&kernel));
        return CUDA_SUCCESS;
    }
    return CUDA_ERROR_NOT_FOUND;
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
    NEEDS_CONTEXT;
    REQUIRE(flags == CU_STREAM_NON_BLOCKING, NOT_SUPPORTED);
    streams.insert(*stream = new CUstream_st);
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
    NEEDS_CONTEXT;
    REQUIRE(!stream || streams.contains(stream), INVALID_HANDLE);
    drain(stream ? stream : &defaultStream);
    return primary.fault;
}

CUresult cuStreamDestroy(CUstream stream) {
    NEEDS_CONTEXT;
    REQUIRE(streams.erase(stream), INVALID_HANDLE);
    drain(stream);
    delete stream;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* memory, size_t bytes) {
    NEEDS_CONTEXT;
    REQUIRE(bytes > 0, INVALID_VALUE);
    REQUIRE(*memory = allocate(bytes, Place::device), OUT_OF_MEMORY);
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr memory) {
    NEEDS_CONTEXT;
    REQUIRE(release(memory, Place::device), INVALID_VALUE);
    return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void** memory, size_t bytes, unsigned flags) {
    NEEDS_CONTEXT;
    REQUIRE(bytes > 0 && flags == CU_MEMHOSTALLOC_DEVICEMAP, INVALID_VALUE);
    REQUIRE(*memory = pointer(allocate(bytes, Place::host)), OUT_OF_MEMORY);
    return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* mapped, void* memory, unsigned flags) {
    NEEDS_CONTEXT;
    REQUIRE(flags == 0 && holds(address(memory), 1, Place::host), INVALID_VALUE);
    *mapped = address(memory);
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void* memory) {
    NEEDS_CONTEXT;
    REQUIRE(release(address(memory), Place::host), INVALID_VALUE);
    return CUDA_SUCCESS;
}

// From pageable memory this returns once the bytes are staged, before they arrive.
CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) {
    NEEDS_CONTEXT;
    REQUIRE(holds(to, bytes, Place::device), INVALID_VALUE);
    drain(&defaultStream);
    std::string staged(static_cast<const char*>(from), bytes);
    defaultStream.queue.push_back([=] { memcpy(pointer(to), staged.data(), bytes); });
    return CUDA_SUCCESS;
}

// This waits for the default stream only, not for non-blocking ones.
CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
    NEEDS_CONTEXT;
    REQUIRE(holds(from, bytes, Place::device), INVALID_VALUE);
    drain(&defaultStream);
    memcpy(to, pointer(from), bytes);
    return CUDA_SUCCESS;
}

// Go's memory may not be kept past the call, so the source must be page-locked.
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
    NEEDS_CONTEXT;
    REQUIRE(streams.contains(stream), INVALID_HANDLE);
    REQUIRE(holds(to, bytes, Place::device) && holds(address(from), bytes, Place::host), INVALID_VALUE);
    stream->queue.push_back([=] { memcpy(pointer(to), from, bytes); });
    return CUDA_SUCCESS;
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t words, CUstream stream) {
    NEEDS_CONTEXT;
    REQUIRE(streams.contains(stream), INVALID_HANDLE);
    REQUIRE(to % 4 == 0 && holds(to, 4 * words, Place::device), INVALID_VALUE);
    stream->queue.push_back([=] { std::fill_n(static_cast<unsigned*>(pointer(to)), words, value); });
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX,
                        unsigned blockY, unsigned blockZ, unsigned sharedBytes, CUstream stream, void** parameters,
                        void** extra) {
    NEEDS_CONTEXT;
    REQUIRE(function && !modules.empty() && streams.contains(stream), INVALID_HANDLE);
    const Kernel& kernel = *reinterpret_cast<Kernel*>(function);
    REQUIRE(gridX >= 1 && gridX <= INT32_MAX && blockX == kernel.threads, INVALID_VALUE);
    REQUIRE(gridY == 1 && gridZ == 1 && blockY == 1 && blockZ == 1 && sharedBytes == 0 && !extra, NOT_SUPPORTED);
    // Package cu passes a malloc'ed list of pointers into an array of 8-byte values.
    REQUIRE(malloc_usable_size(parameters) >= 8 * kernel.parameters.size(), INVALID_VALUE);
    std::vector<uint64_t> arguments;
    for (Parameter parameter : kernel.parameters) {
        auto from = static_cast<uint64_t*>(parameters[0]) + arguments.size();
        REQUIRE(parameters[arguments.size()] == from, INVALID_VALUE);
        REQUIRE(parameter.bytes == 8 || *from <= UINT32_MAX, INVALID_VALUE);
        if (parameter.pointer && *from) {
            REQUIRE(holds(*from, 4, Place::device) || holds(*from, 4, Place::host), ILLEGAL_ADDRESS);
        }
        arguments.push_back(*from);
    }
    bool backwards = setting("STANDIN_BACKWARDS", 0);
    stream->queue.push_back([=, &kernel] {
        if (primary.fault || runGrid(gridX, blockX, backwards, [&] { kernel.run(arguments.data()); })) return;
        primary.fault = CUDA_ERROR_LAUNCH_FAILED;
    });
    return CUDA_SUCCESS;
}
