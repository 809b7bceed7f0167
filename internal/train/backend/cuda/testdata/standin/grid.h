// Runs a kernel's threads on the CPU, one at a time.
#pragma once

#include <functional>

struct Index {
    unsigned x;
};

extern Index threadIdx, blockIdx;

// barrier suspends the running thread until its whole block has reached the same line.
void barrier(int line);

// runGrid runs kernel for every thread of every block, and returns false if the
// threads of a block disagree about a barrier.
//
// A thread runs on to its next barrier before another starts, so a missing
// barrier shows as a result that depends on backwards, or as poison.
bool runGrid(unsigned blocks, unsigned threads, bool backwards, const std::function<void()>& kernel);
