// The kernels as the stand-in's driver sees them.
#pragma once

#include <stdint.h>

#include <functional>
#include <string>
#include <vector>

struct Parameter {
    size_t bytes;
    bool pointer;
};

struct Kernel {
    std::string name;
    std::vector<Parameter> parameters;
    unsigned threads;
    std::function<void(const uint64_t* arguments)> run;
};

extern const std::vector<Kernel> kernels;
