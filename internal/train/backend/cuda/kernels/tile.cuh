// One block's share of a matrix product: a 64 × 64 tile, summed in a fixed order.
//
// The block's 256 threads form four slices. Each slice multiplies a quarter of
// the depth, 8 × 8 results a thread, and the slices are added at the end. Large
// shares keep the multipliers fed, and small tiles still fill a large GPU.
//
// Every matrix has a width that is a multiple of four, so memory is read and
// written in aligned quads.
#pragma once

constexpr int THREADS = 256;
constexpr int TILE = 64;
constexpr int HALF = TILE / 2;
constexpr int STAGE = 32;  // depth held in shared memory at a time
constexpr int SLICES = 4;
static_assert(STAGE / SLICES == 8, "a slice accumulates four depths, twice");
constexpr int QUADS = 4;  // of the finished tile, for each thread

using Panel = float[STAGE][TILE];

union alignas(16) Scratch {
    struct {
        Panel left, right;
    } stages[2];
    float sums[SLICES][HALF][TILE];
};

struct alignas(16) Quad {
    float at[4];
};

__device__ __forceinline__ Quad load(const float* from) {
    float4 v = *reinterpret_cast<const float4*>(from);
    return {{v.x, v.y, v.z, v.w}};
}

__device__ __forceinline__ void store(float* to, Quad q) {
    *reinterpret_cast<float4*>(to) = make_float4(q.at[0], q.at[1], q.at[2], q.at[3]);
}

__device__ __forceinline__ void add(Quad& sum, Quad term) {
#pragma unroll
    for (int i = 0; i < 4; i++) sum.at[i] += term.at[i];
}

__device__ __forceinline__ size_t offset(int row, int stride, int column) {
    return static_cast<size_t>(row) * stride + column;
}

__device__ __forceinline__ int lesser(int a, int b) { return a < b ? a : b; }

__device__ __forceinline__ int tiles(int size) { return (size + TILE - 1) / TILE; }

// Shuffles a panel's quads by depth, so that a transposing store meets no bank conflict.
__device__ __forceinline__ int shuffled(int depth, int position) { return position ^ (depth & 28); }

// Past an operand's edge an earlier row or quad repeats: those results are never stored.
// Past the depth's end it reads as zero.

// Rows is an operand whose rows lie along the tile's edge: the depth runs along a row.
struct Rows {
    const float* next[2];

    // With picks, row r of the operand is row picks[r] of the matrix.
    __device__ __forceinline__ Rows(const float* matrix, int stride, int first, int count,
                                    const int* picks = nullptr) {
#pragma unroll
        for (int i = 0; i < 2; i++) {
            int row = lesser(first + position(i), count - 1);
            next[i] = matrix + offset(picks ? picks[row] : row, stride, depth());
        }
    }

    __device__ __forceinline__ static int depth() { return threadIdx.x % 8 * 4; }
    __device__ __forceinline__ static int position(int i) { return threadIdx.x / 8 + i * HALF; }

    __device__ __forceinline__ void fetch(Quad (&quads)[2], int depthLeft) {
#pragma unroll
        for (int i = 0; i < 2; i++) {
            quads[i] = depth() < depthLeft ? load(next[i]) : Quad{};
            next[i] += STAGE;
        }
    }

    __device__ __forceinline__ static void stash(Panel& panel, int i, Quad q) {
#pragma unroll
        for (int j = 0; j < 4; j++) panel[depth() + j][shuffled(depth(), position(0)) + i * HALF] = q.at[j];
    }
};

// Columns is an operand whose columns lie along the tile's edge: the depth runs down a column.
// A thread's two quads share a row, which saves the registers for a second address.
struct Columns {
    const float* next;
    int stride, apart;

    __device__ __forceinline__ Columns(const float* matrix, int stride, int first, int count)
        : next(matrix + offset(depth(), stride, lesser(first + position(), count - 4))),
          stride(stride),
          apart(first + position() + HALF < count ? HALF : 0) {}

    __device__ __forceinline__ static int depth() { return threadIdx.x / 8; }
    __device__ __forceinline__ static int position() { return threadIdx.x % 8 * 4; }

    __device__ __forceinline__ void fetch(Quad (&quads)[2], int depthLeft) {
#pragma unroll
        for (int i = 0; i < 2; i++) quads[i] = depth() < depthLeft ? load(next + i * apart) : Quad{};
        next += offset(STAGE, stride, 0);
    }

    __device__ __forceinline__ static void stash(Panel& panel, int i, Quad q) {
        store(&panel[depth()][shuffled(depth(), position()) + i * HALF], q);
    }
};

// Share is a thread's running sums: a quad of rows by a quad of columns, in each quarter of the tile.
struct Share {
    Quad sums[2][4][2] = {};
    int slice = threadIdx.x / 64;
    // Neighbouring threads read the same quads, which shared memory serves at once.
    int row = (threadIdx.x % 2 + threadIdx.x % 64 / 16 * 2) * 4;
    int column = threadIdx.x / 2 % 8 * 4;

    __device__ __forceinline__ int firstDepth() const { return slice * (STAGE / SLICES); }

    // accumulate adds four depths, which share one shuffle.
    template <int halves>
    __device__ __forceinline__ void accumulate(const Panel& left, const Panel& right, int depth) {
        int l = shuffled(depth, row), r = shuffled(depth, column);
#pragma unroll
        for (int step = 0; step < 4; step++) {
            Quad b[2] = {load(&right[depth + step][r]), load(&right[depth + step][r + HALF])};
#pragma unroll
            for (int half = 0; half < halves; half++) {
                Quad a = load(&left[depth + step][l + half * HALF]);
#pragma unroll
                for (int i = 0; i < 4; i++) {
#pragma unroll
                    for (int side = 0; side < 2; side++) {
#pragma unroll
                        for (int j = 0; j < 4; j++) sums[half][i][side].at[j] += a.at[i] * b[side].at[j];
                    }
                }
            }
        }
    }
};

// Product is a thread's part of the finished tile. Quad i starts at row(i), column().
struct Product {
    Quad quad[QUADS] = {};

    __device__ __forceinline__ static int row(int i) { return threadIdx.x / 16 + i * 16; }
    __device__ __forceinline__ static int column() { return threadIdx.x % 16 * 4; }
};

__device__ __forceinline__ float* sumAt(Scratch& scratch, int slice, int row, int column) {
    return &scratch.sums[slice][row][column ^ (row & 4) * 4];
}

template <int halves>
__device__ __forceinline__ Product addSlices(Scratch& scratch, const Share& share) {
    Product product;
#pragma unroll
    for (int half = 0; half < halves; half++) {
        __syncthreads();
#pragma unroll
        for (int i = 0; i < 4; i++) {
            float* to = sumAt(scratch, share.slice, share.row + i, share.column);
            store(to, share.sums[half][i][0]);
            store(to + HALF, share.sums[half][i][1]);
        }
        __syncthreads();
#pragma unroll
        for (int i = 0; i < 2; i++) {
#pragma unroll
            for (int slice = 0; slice < SLICES; slice++) {
                add(product.quad[2 * half + i], load(sumAt(scratch, slice, Product::row(i), Product::column())));
            }
        }
    }
    return product;
}

template <class Operand>
__device__ __forceinline__ void stash(Panel& panel, const Quad (&quads)[2]) {
#pragma unroll
    for (int i = 0; i < 2; i++) Operand::stash(panel, i, quads[i]);
}

template <int halves, class Left, class Right>
__device__ __forceinline__ Product multiplyHalves(Scratch& scratch, Left left, Right right, int depth) {
    Quad nextLeft[2], nextRight[2];
    left.fetch(nextLeft, depth);
    right.fetch(nextRight, depth);
    stash<Left>(scratch.stages[0].left, nextLeft);
    stash<Right>(scratch.stages[0].right, nextRight);
    Share share;
    // Two buffers need one barrier a stage: nobody refills a buffer until all have moved on to the other.
    for (int buffer = 0; depth > 0; depth -= STAGE, buffer ^= 1) {
        auto& stage = scratch.stages[buffer];
        auto& next = scratch.stages[buffer ^ 1];
        __syncthreads();
        if (share.firstDepth() >= depth) continue;
        // The operands are fetched in turn, since the registers cannot hold both.
        left.fetch(nextLeft, depth - STAGE);
        share.accumulate<halves>(stage.left, stage.right, share.firstDepth());
        stash<Left>(next.left, nextLeft);
        right.fetch(nextRight, depth - STAGE);
        share.accumulate<halves>(stage.left, stage.right, share.firstDepth() + 4);
        stash<Right>(next.right, nextRight);
    }
    return addSlices<halves>(scratch, share);
}

// multiply sums left × right over the depth. Every thread of
// the block calls it, once. It skips the tile's lower half if rowsLeft ends above it.
template <class Left, class Right>
__device__ __forceinline__ Product multiply(Scratch& scratch, Left left, Right right, int depth, int rowsLeft) {
    return rowsLeft > HALF ? multiplyHalves<2>(scratch, left, right, depth)
                           : multiplyHalves<1>(scratch, left, right, depth);
}
