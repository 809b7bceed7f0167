"""Print the seconds that stock parts take for one battery decision: ONNX Runtime, then DAQP's projection.

The network has the paper's 173 features, 256 ReLU units and an output for each slot. It runs on one
thread, timed through its Python call, and the best round counts. DAQP is timed by its own clock,
which leaves its set-up out, and the median counts. Nothing is charged for computing the features.
"""

import argparse
import statistics
import time

import daqp
import numpy as np
import onnx
import onnxruntime

FEATURES = 173
UNITS = 256
ROUNDS = 7
CALLS_PER_ROUND = 2000
PROJECTIONS = 200

# The battery, in shares of its capacity. It starts half full, and must end so.
CHARGE_PER_HOUR = 0.45
DISCHARGE_PER_HOUR = 0.2
ROOM = 0.5


def open_network(slots: int, random: np.random.Generator) -> onnxruntime.InferenceSession:
    def layer(name: str, inputs: int, outputs: int) -> list[onnx.TensorProto]:
        return [
            onnx.numpy_helper.from_array(random.standard_normal(shape, dtype=np.float32), f"{name}_{part}")
            for part, shape in (("weights", (inputs, outputs)), ("bias", (outputs,)))
        ]

    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : 17]>
        rule (float[1, {FEATURES}] features) => (float[1, {slots}] changes) {{
            sums = Gemm(features, hidden_weights, hidden_bias)
            units = Relu(sums)
            changes = Gemm(units, output_weights, output_bias)
        }}""")
    model.graph.initializer.extend(layer("hidden", FEATURES, UNITS) + layer("output", UNITS, slots))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def time_forward_pass(slots: int, random: np.random.Generator) -> float:
    session = open_network(slots, random)
    wanted, given = ["changes"], {"features": random.standard_normal((1, FEATURES), dtype=np.float32)}
    rounds = []
    for _ in range(ROUNDS):
        began = time.perf_counter()
        for _ in range(CALLS_PER_ROUND):
            session.run(wanted, given)
        rounds.append(time.perf_counter() - began)
    return min(rounds) / CALLS_PER_ROUND


def time_projection(slots: int, random: np.random.Generator) -> float:
    """Project noisy plans of two cycles a day. DAQP takes the variables' bounds first, then the rows'."""
    slot_hours = 24 / slots
    room = np.full(slots, ROOM)
    room[-1] = 0
    upper = np.concatenate([np.full(slots, CHARGE_PER_HOUR * slot_hours), room])
    lower = np.concatenate([np.full(slots, -DISCHARGE_PER_HOUR * slot_hours), -room])
    distance, stored_so_far = np.identity(slots), np.tri(slots)
    cycles = np.sin(np.linspace(0, 4 * np.pi, slots))
    seconds: list[float] = []
    for _ in range(PROJECTIONS):
        plan = slot_hours * random.normal(0.4 * cycles, 0.1)
        _, _, status, details = daqp.solve(distance, -plan, stored_so_far, upper, lower)
        if status < 1:
            raise RuntimeError(f"DAQP ended with status {status}")
        seconds.append(details["solve_time"])
    return statistics.median(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slots", type=int)
    slots = parser.parse_args().slots
    random = np.random.default_rng(0)
    print(time_forward_pass(slots, random) + time_projection(slots, random))


if __name__ == "__main__":
    main()
