// The kernels of one network's forward pass and step. After a change, run `make gpu-kernels`.
//
// A row of features ends in a 1, so biases are rows of the weight matrices:
//
//   features     rows × inputWidth          [x, 1]
//   activations  batch × depth              [act(features · first), x, 1]
//   first        inputWidth × hiddenWidth   [HiddenWeights; HiddenBias]
//   second       depth × outputWidth        [OutputWeights; LinearWeights; OutputBias]
//
// The weights are first followed by second. Each part is padded to a multiple
// of four, and the padding of weights, features and gradients stays zero.
// layout.go is the host's view of the same.
#include "tile.cuh"
#include "update.cuh"

struct Layout {
    int inputWidth, hiddenWidth, outputWidth, depth;

    __device__ __forceinline__ Layout(int inputs, int hidden, int outputs)
        : inputWidth((inputs + 4) & ~3),
          hiddenWidth((hidden + 3) & ~3),
          outputWidth((outputs + 3) & ~3),
          depth(hiddenWidth + inputWidth) {}

    __device__ __forceinline__ size_t second() const { return offset(inputWidth, hiddenWidth, 0); }
};

// Corner is where a block's tile starts. Blocks run down the rows first, so neighbours share weights.
struct Corner {
    int row, column;

    __device__ __forceinline__ Corner(int block, int rows)
        : row(block % tiles(rows) * TILE), column(block / tiles(rows) * TILE) {}
};

// Two blocks on a multiprocessor hide each other's waits for memory.
#define KERNEL extern "C" __global__ void __launch_bounds__(THREADS, 2)

// Fills the activations for the picked rows. One more column of blocks copies the features.
KERNEL activate(const float* features, const int* picks, const float* weights, float* activations, int sigmoid,
                int batch, int inputs, int hidden, int outputs) {
    __shared__ Scratch scratch;
    __shared__ int picked[TILE];
    Layout layout(inputs, hidden, outputs);
    Corner corner(blockIdx.x, batch);
    int rowsLeft = batch - corner.row;
    // The picks lie in host memory: read them once a block.
    int thread = threadIdx.x;
    if (thread < TILE && thread < rowsLeft) picked[thread] = picks[corner.row + thread];
    __syncthreads();

    if (corner.column >= layout.hiddenWidth) {
        for (int i = 0; i < QUADS && Product::row(i) < rowsLeft; i++) {
            const float* from = features + offset(picked[Product::row(i)], layout.inputWidth, 0);
            float* to = activations + offset(corner.row + Product::row(i), layout.depth, layout.hiddenWidth);
            for (int at = Product::column(); at < layout.inputWidth; at += TILE) store(to + at, load(from + at));
        }
        return;
    }
    Product product = multiply(scratch, Rows(features, layout.inputWidth, 0, rowsLeft, picked),
                               Columns(weights, layout.hiddenWidth, corner.column, layout.hiddenWidth),
                               layout.inputWidth, rowsLeft);
    int column = corner.column + Product::column();
#pragma unroll
    for (int i = 0; i < QUADS; i++) {
        if (Product::row(i) >= rowsLeft || column >= layout.hiddenWidth) continue;
        Quad unit = product.quad[i];
#pragma unroll
        for (int j = 0; j < 4; j++) {
            unit.at[j] = sigmoid ? __fdividef(1.0f, 1.0f + expf(-unit.at[j])) : fmaxf(unit.at[j], 0.0f);
        }
        store(activations + offset(corner.row + Product::row(i), layout.depth, column), unit);
    }
}

// Multiplies activations by second, one span of the depth to a block: a few
// outputs of thousands of units would otherwise occupy one multiprocessor.
KERNEL sum_spans(const float* activations, const float* weights, float* partials, int span, int batch, int inputs,
                 int hidden, int outputs) {
    __shared__ Scratch scratch;
    Layout layout(inputs, hidden, outputs);
    int blocksPerSpan = tiles(batch) * tiles(layout.outputWidth);
    int part = blockIdx.x / blocksPerSpan;
    Corner corner(blockIdx.x % blocksPerSpan, batch);
    int begin = part * span;
    const float* second = weights + layout.second() + offset(begin, layout.outputWidth, 0);
    Product product = multiply(scratch, Rows(activations + begin, layout.depth, corner.row, batch),
                               Columns(second, layout.outputWidth, corner.column, layout.outputWidth),
                               lesser(span, layout.depth - begin), batch - corner.row);
    int column = corner.column + Product::column();
#pragma unroll
    for (int i = 0; i < QUADS; i++) {
        int row = corner.row + Product::row(i);
        if (row >= batch || column >= layout.outputWidth) continue;
        store(partials + offset(part * batch + row, layout.outputWidth, column), product.quad[i]);
    }
}

// Adds the spans in order, and writes the outputs, unpadded, straight to host memory.
KERNEL add_spans(const float* partials, float* results, int spans, int batch, int inputs, int hidden, int outputs) {
    Layout layout(inputs, hidden, outputs);
    int index = blockIdx.x * THREADS + threadIdx.x;
    if (index >= batch * outputs) return;
    const float* first = partials + offset(index / outputs, layout.outputWidth, index % outputs);
    size_t stride = offset(batch, layout.outputWidth, 0);
    float sum = 0.0f;
#pragma unroll 16
    for (int part = 0; part < spans; part++) sum += first[part * stride];
    results[index] = sum;
}

// Carries the outputs' gradients back to the hidden units' sums: the deltas, batch × hiddenWidth.
KERNEL propagate(const float* gradients, const float* weights, const float* activations, float* deltas, int sigmoid,
                 int batch, int inputs, int hidden, int outputs) {
    __shared__ Scratch scratch;
    Layout layout(inputs, hidden, outputs);
    Corner corner(blockIdx.x, batch);
    Product product = multiply(scratch, Rows(gradients, layout.outputWidth, corner.row, batch),
                               Rows(weights + layout.second(), layout.outputWidth, corner.column, layout.hiddenWidth),
                               layout.outputWidth, batch - corner.row);
    int column = corner.column + Product::column();
#pragma unroll
    for (int i = 0; i < QUADS; i++) {
        int row = corner.row + Product::row(i);
        if (row >= batch || column >= layout.hiddenWidth) continue;
        Quad unit = load(activations + offset(row, layout.depth, column));
        Quad delta = product.quad[i];
#pragma unroll
        for (int j = 0; j < 4; j++) {
            float a = unit.at[j];
            delta.at[j] = sigmoid ? delta.at[j] * (a * (1.0f - a)) : a > 0.0f ? delta.at[j] : 0.0f;
        }
        store(deltas + offset(row, layout.hiddenWidth, column), delta);
    }
}

// Takes the gradient of every weight and applies it at once, so that it never
// reaches memory. The first blocks do first, and the rest second. Without Adam,
// means and squares are null; linearRate is 0 for a frozen or absent path.
KERNEL descend(const float* activations, const float* deltas, const float* gradients, float* weights, float* means,
               float* squares, float rate, float linearRate, float decay, float noise, unsigned long long key,
               float beta1, float beta2, float unbias1, float unbias2, int batch, int inputs, int hidden,
               int outputs) {
    __shared__ Scratch scratch;
    Layout layout(inputs, hidden, outputs);
    int block = blockIdx.x, blocksOfFirst = tiles(layout.inputWidth) * tiles(layout.hiddenWidth);
    bool first = block < blocksOfFirst;
    int rows = first ? layout.inputWidth : layout.depth;
    int columns = first ? hidden : outputs, width = first ? layout.hiddenWidth : layout.outputWidth;
    Corner corner(first ? block : block - blocksOfFirst, rows);
    Product product =
        multiply(scratch, Columns(activations + (layout.depth - rows), layout.depth, corner.row, rows),
                 Columns(first ? deltas : gradients, width, corner.column, width), batch, rows - corner.row);

    auto paceOf = [&](int row) -> Pace {
        if (first) return {row <= inputs, rate, decay, noise, 1u * row * hidden};
        unsigned ahead = 1u * (inputs + 1) * hidden;
        int input = row - layout.hiddenWidth;
        if (input < 0) return {row < hidden, rate, decay, noise, ahead + 1u * row * outputs};
        if (input < inputs) return {linearRate != 0.0f, linearRate, decay, noise, ahead + 1u * (hidden + input) * outputs};
        return {input == inputs, rate, 0.0f, 0.0f, 0};
    };
    int column = corner.column + Product::column();
    if (column >= columns) return;
    auto placeOf = [&](int row) { return (first ? 0 : layout.second()) + offset(row, width, column); };

    // All loads come before any store, so that their waits overlap.
    Quad weight[QUADS] = {}, mean[QUADS] = {}, square[QUADS] = {};
#pragma unroll
    for (int i = 0; i < QUADS; i++) {
        int row = corner.row + Product::row(i);
        if (!paceOf(row).moves) continue;
        weight[i] = load(weights + placeOf(row));
        if (!means) continue;
        mean[i] = load(means + placeOf(row));
        square[i] = load(squares + placeOf(row));
    }
    Adam adam{beta1, beta2, unbias1, unbias2};
#pragma unroll
    for (int i = 0; i < QUADS; i++) {
        int row = corner.row + Product::row(i);
        Pace pace = paceOf(row);
        if (!pace.moves) continue;
#pragma unroll
        for (int j = 0; j < 4; j++) {
            float direction = product.quad[i].at[j];
            if (means) direction = adam.direction(direction, mean[i].at[j], square[i].at[j]);
            weight[i].at[j] = column + j < columns ? pace.moved(weight[i].at[j], direction, key, column + j) : 0.0f;
        }
        store(weights + placeOf(row), weight[i]);
        if (!means) continue;
        store(means + placeOf(row), mean[i]);
        store(squares + placeOf(row), square[i]);
    }
}
