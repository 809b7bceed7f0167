"""Solve each day's offers of reserve in HiGHS, for the battery and the product of examples/reserve-battery.toml.

A day arrives as a line of JSON: its scenarios, each block's price, and edgerule's offers. Each line of the
output holds the best expected earnings, those of edgerule's offers, and the CPU seconds that the best took.
"""

import json
import sys
import time
from typing import Any

import highspy

CAPACITY_MWH = 2
RATING_MW = 1
EFFICIENCY = 0.95
WEAR = 2
POWER_FACTOR = 1.25
ENERGY_HOURS = 0.5
BLOCK_HOURS = 4


def earnings(day: dict[str, Any], bounds: list[tuple[float, float]]) -> tuple[float, float]:
    """Return the most that offers within bounds can earn, and the time of the solve alone."""
    solver = highspy.Highs()
    solver.silent()
    solver.setOptionValue("threads", 1)
    offers = [
        solver.addVariable(low, high, -BLOCK_HOURS * price)
        for (low, high), price in zip(bounds, day["Prices"], strict=True)
    ]
    weights = sum(scenario["Weight"] for scenario in day["Scenarios"])
    for scenario in day["Scenarios"]:
        share = scenario["Weight"] / weights
        level = solver.addVariable(CAPACITY_MWH / 2, CAPACITY_MWH / 2)
        for hour, price in enumerate(scenario["Prices"]):
            offer = offers[hour // BLOCK_HOURS]
            # No hour may gain by charging and discharging at once.
            sale = min(price - WEAR, price / EFFICIENCY**2)
            charge = solver.addVariable(0, RATING_MW, share * price)
            discharge = solver.addVariable(0, RATING_MW, -share * sale)
            after = solver.addVariable(0, CAPACITY_MWH)
            solver.addConstr(after == level + EFFICIENCY * charge - discharge * (1 / EFFICIENCY))
            for power in (charge, discharge):
                solver.addConstr(power + POWER_FACTOR * offer <= RATING_MW)
            for edge in (level, after) if hour % BLOCK_HOURS == 0 else (after,):
                solver.addConstr(edge - ENERGY_HOURS * offer >= 0)
                solver.addConstr(edge + ENERGY_HOURS * offer <= CAPACITY_MWH)
            level = after
        solver.addConstr(level == CAPACITY_MWH / 2)
    start = time.process_time()
    solver.run()
    seconds = time.process_time() - start
    if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        sys.exit(f"HiGHS found no optimum: {solver.getModelStatus()}")
    return -float(solver.getObjectiveValue()), seconds


if __name__ == "__main__":
    for line in sys.stdin:
        day = json.loads(line)
        best, seconds = earnings(day, [(0, RATING_MW)] * len(day["Prices"]))
        offered, _ = earnings(day, [(megawatts, megawatts) for megawatts in day["OffersMW"]])
        print(best, offered, seconds)
