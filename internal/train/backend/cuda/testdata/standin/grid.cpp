// Threads are coroutines. They switch by _longjmp because swapcontext makes a
// system call each time, and a fortified _longjmp refuses to change stacks.
#undef _FORTIFY_SOURCE

#include "grid.h"

#include <setjmp.h>
#include <string.h>
#include <ucontext.h>

Index threadIdx, blockIdx;

extern char __start_shared_memory[], __stop_shared_memory[];

namespace {

constexpr int FINISHED = 0;

struct Thread {
    jmp_buf resume;
    bool started;
    int waitsAt;
    char stack[64 << 10];
};

Thread pool[1024];
jmp_buf scheduler;
const std::function<void()>* running;

void threadMain() {
    for (;;) {
        (*running)();
        barrier(FINISHED);
    }
}

[[gnu::noinline]] void advance(Thread& thread) {
    if (_setjmp(scheduler)) return;
    if (thread.started) _longjmp(thread.resume, 1);
    thread.started = true;
    ucontext_t start;
    getcontext(&start);
    start.uc_stack = {thread.stack, 0, sizeof thread.stack};
    start.uc_link = nullptr;
    makecontext(&start, threadMain, 0);
    setcontext(&start);
}

bool runBlock(unsigned threads, bool backwards) {
    memset(__start_shared_memory, 0xff, __stop_shared_memory - __start_shared_memory);
    do {
        for (unsigned i = 0; i < threads; i++) {
            threadIdx.x = backwards ? threads - 1 - i : i;
            advance(pool[threadIdx.x]);
        }
        for (unsigned i = 1; i < threads; i++) {
            if (pool[i].waitsAt != pool[0].waitsAt) return false;
        }
    } while (pool[0].waitsAt != FINISHED);
    return true;
}

}  // namespace

void barrier(int line) {
    Thread& thread = pool[threadIdx.x];
    thread.waitsAt = line;
    if (!_setjmp(thread.resume)) _longjmp(scheduler, 1);
}

bool runGrid(unsigned blocks, unsigned threads, bool backwards, const std::function<void()>& kernel) {
    running = &kernel;
    for (unsigned i = 0; i < blocks; i++) {
        blockIdx.x = backwards ? blocks - 1 - i : i;
        if (!runBlock(threads, backwards)) return false;
    }
    return true;
}
