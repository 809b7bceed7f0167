// Allocations that show misuse: poisoned at first, and fenced on both sides.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum class Place { device, host };

// allocate returns 0 when the device is full.
uintptr_t allocate(size_t bytes, Place place);
// release returns false if no allocation starts there.
bool release(uintptr_t address, Place place);
// holds says whether one allocation covers the range.
bool holds(uintptr_t address, size_t bytes, Place place);
size_t liveAllocations();
