"""Print the lowest cost of each site that arrives as a line of JSON, by a mixed-integer program in HiGHS.

A site is a joint.Program whose kinks have no spread. The tests of internal/kind/energy/joint keep the results.
"""

import json
import sys
from typing import Any

import highspy
from highspy.highs import highs_linear_expression as Expression  # noqa: N812
from highspy.highs import highs_var as Variable  # noqa: N812

# No site's power comes near this.
LARGE_KW = 200


def lowest_cost(site: dict[str, Any]) -> float:
    solver = highspy.Highs()
    solver.silent()
    solver.setOptionValue("mip_rel_gap", 1e-7)
    solver.setOptionValue("mip_feasibility_tolerance", 1e-9)
    solver.setOptionValue("threads", 1)
    stores = site["Stores"] or []
    levels = [store["StartKWh"] for store in stores]
    cost = solver.expr()
    for t, slot in enumerate(site["Slots"]):
        hours = slot["Hours"]
        limit = slot["InverterKW"]
        # An inverter does not clip solar power to make way for a battery's.
        curtailed = solver.addVariable(0, max(slot["CurtailableKW"], slot["SolarKW"] - limit))
        flow = slot["SolarKW"] - curtailed
        grid = slot["LoadKW"] - flow
        for k, store in enumerate(stores):
            step = store["Steps"][t]
            drawn, levels[k], own_cost = add_step(solver, step, hours, levels[k])
            cost += own_cost
            grid = grid + drawn
            if store["BehindInverter"]:
                flow = flow - drawn
        solver.addConstr(-limit <= flow <= limit)
        if slot["CurtailableKW"] < slot["SolarKW"]:
            clips = solver.addBinary()
            solver.addConstr(curtailed <= slot["CurtailableKW"] + slot["SolarKW"] * clips)
            solver.addConstr(flow >= limit - 2 * limit * (1 - clips))
        cost += hours * slot["LowestPrice"] * grid
        for kink in slot["Kinks"]:
            cost += hours * kink["Rise"] * add_excess(solver, kink, grid)
    solver.minimize(cost)
    if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        sys.exit(f"HiGHS found no optimum: {solver.getModelStatus()}")
    return float(solver.getObjectiveValue())


def add_step(
    solver: highspy.Highs, step: dict[str, float], hours: float, last_level: Variable | float
) -> tuple[Expression, Variable, Expression]:
    """Return a store's power, its level and its own cost in one slot."""
    charge = solver.addVariable(0, step["MaxKW"])
    discharge = solver.addVariable(0, -step["MinKW"])
    short = solver.addVariable(0, LARGE_KW if step["ShortPrice"] else 0)
    level = solver.addVariable(step["MinKWh"], step["MaxKWh"])
    gain = step["InGain"] * charge
    if step["MinKW"] < 0:
        charges = solver.addBinary()
        solver.addConstr(charge <= step["MaxKW"] * charges)
        solver.addConstr(discharge <= -step["MinKW"] * (1 - charges))
        gain = gain - discharge * (1 / step["OutGain"])
    solver.addConstr(level == step["Retention"] * last_level + hours * gain - step["DrawKWh"] + short)
    flows = hours * (step["InPrice"] * charge + step["OutPrice"] * discharge)
    return charge - discharge, level, flows + step["LevelPrice"] * level + step["ShortPrice"] * short


def add_excess(solver: highspy.Highs, kink: dict[str, float], grid: Expression) -> Expression:
    """Return the grid power above a kink, less what that is at 0 kW."""
    above = solver.addVariable(0, LARGE_KW)
    below = solver.addVariable(0, LARGE_KW)
    solver.addConstr(above - below == grid - kink["AtKW"])
    if kink["Rise"] < 0:
        is_above = solver.addBinary()
        solver.addConstr(above <= LARGE_KW * is_above)
        solver.addConstr(below <= LARGE_KW * (1 - is_above))
    excess: Expression = above - max(0, -kink["AtKW"])
    return excess


if __name__ == "__main__":
    for line in sys.stdin:
        print(f"{lowest_cost(json.loads(line)):.6f}", flush=True)
