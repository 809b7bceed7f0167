"""Print the seconds that PyTorch takes for one ALM-SGDA step on the paper's newsvendor networks.

A step is the multipliers' pass, a descent on the rule, the rule's pass again, and an ascent on the
multipliers, each update with fused AdamW and Gaussian noise. The result is a median after a warm-up.
"""

import argparse
import statistics
import time

import torch

FEATURES = 100
UNITS = 6000
RESOURCES = 3
SHORTAGE_COST = 15.0
HOLDING_COST = 5.0
PENALTY = 1000.0
NOISE = 3e-5
WARM_UP_STEPS = 10
TIMED_STEPS = 50


class Player:
    """A one-hidden-layer network with its optimiser."""

    def __init__(self, activation: torch.nn.Module, outputs: int, rate: float, *, ascends: bool) -> None:
        self.network = torch.nn.Sequential(
            torch.nn.Linear(FEATURES, UNITS), activation, torch.nn.Linear(UNITS, outputs)
        )
        self.weights = list(self.network.parameters())
        self.optimizer = torch.optim.AdamW(self.weights, lr=rate, maximize=ascends, fused=True)

    def move(self, objective: torch.Tensor) -> None:
        gradients = torch.autograd.grad(objective, self.weights)
        for weight, gradient in zip(self.weights, gradients, strict=True):
            weight.grad = gradient
        self.optimizer.step()
        with torch.no_grad():
            for weight in self.weights:
                weight.grad = None
                weight.add_(torch.randn_like(weight), alpha=NOISE)


class Newsvendor:
    """One batch of a made-up newsvendor, and the two players that learn from it."""

    def __init__(self, items: int, batch: int) -> None:
        self.contexts = torch.randn(batch, FEATURES)
        self.demands = torch.randn(batch, items) + 10
        self.usage = torch.rand(items, RESOURCES)
        self.capacity = 4.0 * items
        self.rule = Player(torch.nn.Sigmoid(), items, 1e-5, ascends=False)
        self.multipliers = Player(torch.nn.ReLU(), RESOURCES, 5e-5, ascends=True)

    def lagrangian(self, orders: torch.Tensor, prices: torch.Tensor) -> torch.Tensor:
        short = self.demands - orders
        cost = (SHORTAGE_COST * short.relu() + HOLDING_COST * (-short).relu()).square().mean()
        shifted = (prices + PENALTY * (orders @ self.usage - self.capacity)).relu()
        return cost + (shifted.square() - prices.square()).sum() / (2 * PENALTY * len(orders))

    def step(self) -> None:
        prices = self.multipliers.network(self.contexts)
        self.rule.move(self.lagrangian(self.rule.network(self.contexts), prices.detach()))
        with torch.no_grad():
            orders = self.rule.network(self.contexts)
        self.multipliers.move(self.lagrangian(orders, prices))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("items", type=int)
    parser.add_argument("batch", type=int)
    parser.add_argument("device", nargs="?", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(arguments.threads)
    torch.set_default_device(arguments.device)

    problem = Newsvendor(arguments.items, arguments.batch)
    seconds = []
    for _ in range(WARM_UP_STEPS + TIMED_STEPS):
        began = time.perf_counter()
        problem.step()
        if arguments.device == "cuda":
            torch.cuda.synchronize()
        seconds.append(time.perf_counter() - began)
    print(statistics.median(seconds[WARM_UP_STEPS:]))


if __name__ == "__main__":
    main()
