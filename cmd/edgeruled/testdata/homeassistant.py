"""Stands in for Home Assistant: renders templates and runs a blueprint's steps with the real Jinja.

Each line of standard input is a request in JSON, and gets one line in answer.
"""

import ast
import json
import math
import sys
from contextlib import suppress
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Any

import yaml
from jinja2 import StrictUndefined
from jinja2.sandbox import ImmutableSandboxedEnvironment

Json = dict[str, Any]


def is_number(value: object) -> bool:
    try:
        return math.isfinite(float(str(value)))
    except ValueError:
        return False


def as_datetime(value: datetime | str) -> datetime:
    return value if isinstance(value, datetime) else datetime.fromisoformat(value)


def with_times(attribute: object) -> object:
    """Some sensors hold their times as datetimes, which to_json refuses."""
    if not isinstance(attribute, list):
        return attribute
    times = ("start", "end", "hour", "period_start")
    return [{key: as_datetime(value) if key in times else value for key, value in slot.items()} for slot in attribute]


class Home:
    """The entities of one request, and the actions that it leads to."""

    def __init__(self, request: Json) -> None:
        self.request = request
        self.calls: list[Json] = []
        self.events: list[str] = []
        self.jinja = ImmutableSandboxedEnvironment(undefined=StrictUndefined)
        self.jinja.filters["to_json"] = json.dumps
        self.jinja.globals.update(
            states=lambda entity: request["states"].get(entity, "unknown"),
            state_attr=lambda entity, key: with_times(request["attributes"].get(entity, {}).get(key)),
            now=lambda: as_datetime(request["now"]),
            is_number=is_number,
            as_datetime=as_datetime,
            as_local=lambda moment: moment.replace(tzinfo=as_datetime(request["now"]).tzinfo),
            today_at=self.today_at,
            timedelta=timedelta,
        )

    def today_at(self, clock: str) -> datetime:
        now = as_datetime(self.request["now"])
        return datetime.combine(now, time.fromisoformat(clock), now.tzinfo)

    def text(self, template: object, variables: Json) -> str:
        return str(self.jinja.from_string(str(template)).render(variables)).strip()

    def value(self, template: object, variables: Json) -> object:
        if not isinstance(template, str):
            return template
        text = self.text(template, variables)
        try:
            return ast.literal_eval(text)
        except (SyntaxError, ValueError):
            return text

    def run(self, steps: list[Json], outer: Json) -> None:
        variables = dict(outer)
        for step in steps:
            if "variables" in step:
                for name, template in step["variables"].items():
                    variables[name] = self.value(template, variables)
            elif "if" in step:
                self.run(step["then"] if self.value(step["if"], variables) is True else step.get("else", []), variables)
            elif "parallel" in step:
                # The first branch waits for the second.
                for branch in reversed(step["parallel"]):
                    with suppress(ConnectionError):
                        self.run(branch.get("sequence", [branch]), variables)
            elif "wait_for_trigger" in step:
                heard = [t for t in step["wait_for_trigger"] if t.get("event_type") in self.events]
                variables["wait"] = {"trigger": heard[0] if heard else None}
            elif "event" in step:
                self.events.append(step["event"])
            elif "choose" in step:
                chosen = [c["sequence"] for c in step["choose"] if self.value(c["conditions"], variables) is True]
                self.run([*chosen, step["default"]][0], variables)
            elif "repeat" in step:
                items = self.value(step["repeat"]["for_each"], variables)
                assert isinstance(items, list)
                for item in items:
                    self.run(step["repeat"]["sequence"], {**variables, "repeat": {"item": item}})
            elif "delay" not in step:
                self.call(step, variables)

    def call(self, step: Json, variables: Json) -> None:
        data = {key: self.text(template, variables) for key, template in step["data"].items()}
        if step["action"] == self.request.get("failing"):
            raise ConnectionError("the inverter does not answer")
        if step["action"] != "nordpool.get_prices_for_date":
            self.calls.append({"action": step["action"], **data})
        elif data["date"] in self.request["nordpool"]:
            variables[step["response_variable"]] = self.request["nordpool"][data["date"]]
        elif not step.get("continue_on_error"):
            raise ConnectionError("Nord Pool does not answer")


def automation(path: str, given: Json) -> Json:
    """Returns a blueprint with its inputs put in."""
    source = Path(path).read_text(encoding="utf-8")
    inputs: Json = {}
    yaml.SafeLoader.add_constructor("!input", lambda _, node: inputs[node.value] if inputs else None)
    declared: Json = {}
    for name, entry in yaml.safe_load(source)["blueprint"]["input"].items():
        declared.update(entry.get("input", {name: entry}))
    assert set(given) <= set(declared), "an input is not declared"
    inputs.update({name: given[name] if name in given else entry["default"] for name, entry in declared.items()})
    filled: Json = yaml.safe_load(source)
    return filled


def answer(request: Json) -> Json:
    home = Home(request)
    if "template" in request:
        return {"text": home.text(request["template"], {"value_json": json.loads(request["payload"])})}
    blueprint = automation(request["blueprint"], request["inputs"])
    assert request["trigger"] in [trigger["id"] for trigger in blueprint["triggers"]]
    trigger = {"id": request["trigger"], "from_state": {"state": request.get("from_state")}}
    home.run([{"variables": blueprint["variables"]}, *blueprint["actions"]], {"trigger": trigger})
    return {
        "calls": home.calls,
        "again": [t["id"] for t in blueprint["triggers"] if t.get("event_type") in home.events],
    }


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line))), flush=True)
