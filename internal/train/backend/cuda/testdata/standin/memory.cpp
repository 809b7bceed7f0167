#include "memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <algorithm>
#include <map>

namespace {

constexpr size_t PAGE = 4096, FENCE = 1 << 20;
constexpr unsigned char POISON = 0xff;  // NaN as a float, -1 as an index

struct Allocation {
    size_t bytes;
    Place place;
    unsigned char* pages;
    size_t pageBytes;
};

std::map<uintptr_t, Allocation> live;

size_t roundUp(size_t n, size_t unit) { return (n + unit - 1) / unit * unit; }

bool fits(size_t bytes) {
    for (auto& [address, allocation] : live) {
        if (allocation.place == Place::device) bytes += allocation.bytes;
    }
    const char* limit = getenv("STANDIN_MEMORY");
    return bytes <= (limit ? strtoull(limit, nullptr, 10) : 4ull << 30);
}

}  // namespace

uintptr_t allocate(size_t bytes, Place place) {
    if (place == Place::device && !fits(bytes)) return 0;
    size_t pageBytes = roundUp(bytes, PAGE);
    void* fenced = mmap(nullptr, pageBytes + 2 * FENCE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (fenced == MAP_FAILED) return 0;
    auto pages = static_cast<unsigned char*>(fenced) + FENCE;
    mprotect(pages, pageBytes, PROT_READ | PROT_WRITE);
    memset(pages, POISON, pageBytes);
    // It ends at the fence, so one word too far faults.
    auto address = reinterpret_cast<uintptr_t>(pages + pageBytes - bytes);
    live[address] = {bytes, place, pages, pageBytes};
    return address;
}

bool release(uintptr_t address, Place place) {
    auto found = live.find(address);
    if (found == live.end() || found->second.place != place) return false;
    Allocation allocation = found->second;
    live.erase(found);
    bool untouchedBefore = std::all_of(allocation.pages, reinterpret_cast<unsigned char*>(address),
                                       [](unsigned char byte) { return byte == POISON; });
    // The addresses stay reserved, so a use after free faults.
    mmap(allocation.pages, allocation.pageBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    return untouchedBefore;
}

bool holds(uintptr_t address, size_t bytes, Place place) {
    auto after = live.upper_bound(address);
    if (after == live.begin()) return false;
    auto& [start, allocation] = *--after;
    return allocation.place == place && address + bytes <= start + allocation.bytes;
}

size_t liveAllocations() { return live.size(); }
