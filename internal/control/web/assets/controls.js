// The buttons of each asset, and what they ask.

import * as api from "./api.js";
import { ask, change } from "./dialog.js";
import { html } from "./dom.js";
import { dayMs, energy, foreignZone, fromWallClock, percent, power, wallClock } from "./format.js";
import { button, note } from "./parts.js";

/** @import { Asset, Live, Nameplate } from "./types.js" */

const usualNeedKWh = 20;
const usualNeedPercent = 80;

/**
 * @param {string} legend
 * @param {string} name
 * @param {[value: string | number, label: string][]} options
 * @param {string | number} chosen
 */
function choice(legend, name, options, chosen) {
  return html("fieldset", {}, html("legend", {}, legend), html("div", { class: "segments" }, options.map(([value, label]) =>
    html("label", {}, html("input", { type: "radio", name, value, checked: value === chosen }), label))));
}

/**
 * @param {string} title
 * @param {string} text
 * @param {string} setting
 * @param {number} powerW
 */
function askOverride(title, text, setting, powerW) {
  const hours = choice("For how long", "hours", [[0.5, "30 min"], [1, "1 h"], [2, "2 h"], [4, "4 h"], [8, "8 h"], [24, "24 h"]], 1);
  return ask(title, [html("p", {}, `${text} The plan takes over again afterwards.`), hours], "Start",
    (values) => api.set(setting, { power_w: powerW, duration_s: 3600 * Number(values.get("hours")) }));
}

/**
 * @param {number} present
 * @param {Nameplate} battery
 */
function askReserve(present, battery) {
  /** @param {number} share */
  const describe = (share) => (share === 0 ? "No reserve" : `${percent(share)}, or ${energy((share / 100) * battery.capacity_kwh)}`);
  const shown = html("output", { for: "reserve" }, describe(present));
  const slider = html("input", {
    id: "reserve", type: "range", name: "percent", min: 0, max: 100, value: present, "aria-label": "Reserve in percent",
    input: () => { shown.textContent = describe(slider.valueAsNumber); },
  });
  const text = html("p", {}, "The plan keeps this much in the battery, until you change it. A battery below its reserve is charged at once, at any price.");
  return ask("Keep a reserve", [text, shown, slider], "Set reserve", (values) => api.set("reserve_percent", Number(values.get("percent"))));
}

/**
 * @param {Live} live
 * @param {Nameplate} battery
 */
export function batteryButtons({ status }, battery) {
  return [
    status.override && button("Back to the plan", () => change("override", "none"), "primary"),
    button("Hold", () => askOverride("Hold the battery", "The battery neither charges nor discharges.", "override", 0)),
    button("Charge now", () => askOverride("Charge the battery now", `The battery charges at up to ${power(battery.charge_w)}, at any price.`, "override", -battery.charge_w)),
    button("Reserve", () => askReserve(status.reserve_percent ?? 0, battery)),
  ];
}

/**
 * Returns the charge in percent that a car's need comes to, if that is known.
 * @param {Asset} car
 * @param {number | undefined} fullKWh
 */
export function targetOf({ need, setpoint }, fullKWh) {
  const socPercent = setpoint.measured?.soc_percent;
  if (need?.soc_percent !== undefined) return need.soc_percent;
  return socPercent !== undefined && fullKWh && need?.energy_kwh ? Math.min(100, socPercent + (100 * need.energy_kwh) / fullKWh) : undefined;
}

/**
 * @param {string} name
 * @param {Asset} car
 * @param {string} now
 * @param {number | undefined} fullKWh Without it the controller takes no need in percent.
 */
function askNeed(name, car, now, fullKWh) {
  const inPercent = fullKWh && (car.need?.soc_percent ?? car.setpoint.measured?.soc_percent) !== undefined;
  /** @type {Record<string, number>} */
  const usual = { soc_percent: Math.round(targetOf(car, fullKWh) ?? usualNeedPercent), energy_kwh: Math.ceil(car.need?.energy_kwh || usualNeedKWh) };
  const first = inPercent ? "soc_percent" : "energy_kwh";
  /** @type {[string, string][]} */
  const units = [["soc_percent", "A charge in %"], ["energy_kwh", "More kWh"]];
  const unit = choice("It needs", "unit", fullKWh ? units : units.slice(1), first);
  const field = html("input", { type: "number", name: "amount", required: true, min: 0, step: "any", value: usual[first], "aria-label": "Amount" });
  unit.addEventListener("change", (event) => { field.valueAsNumber = usual[/** @type {HTMLInputElement} */ (event.target).value]; });
  const tomorrow = wallClock(Date.parse(now) + dayMs).slice(0, 10);
  const leave = html("label", {}, "Leaves at",
    html("input", { type: "datetime-local", name: "leave", required: true, value: car.need ? wallClock(car.need.leave) : `${tomorrow}T07:00` }));
  const text = html("p", {}, "The car charges in the cheapest hours before it leaves. This trip takes the place of its usual schedule.");
  const zone = foreignZone() && note(`The time is that of ${foreignZone()}.`);
  const clear = car.need && button("Clear the trip", () => change(`${name}/need`, "none"));
  return ask("Plan the next trip", [text, unit, field, leave, zone, clear], "Set trip", (values) =>
    api.set(`${name}/need`, {
      [String(values.get("unit"))]: Number(values.get("amount")),
      leave: new Date(fromWallClock(String(values.get("leave")))).toISOString(),
    }));
}

/**
 * @param {string} name
 * @param {Asset} asset
 * @param {Live} live
 * @param {number | undefined} fullKWh
 */
export function assetButtons(name, asset, live, fullKWh) {
  const override = `${name}/override`;
  const most = power(asset.max_power_w);
  const resume = asset.override && button("Back to the plan", () => change(override, "none"), "primary");
  const hold = button("Hold", () => askOverride(`Hold ${name}`, "It takes no power.", override, 0));
  if (!asset.controlled) return [];
  switch (asset.setpoint.sort) {
    case "car":
      return [
        resume,
        asset.charge_now && !resume && button("Back to the plan", () => change(`${name}/charge_now`, "false"), "primary"),
        hold,
        !asset.charge_now && button("Charge now", () => change(`${name}/charge_now`, "true")),
        button("Next trip", () => askNeed(name, asset, live.status.time, fullKWh)),
      ];
    case "tank":
      return [resume, hold, button("Heat now", () => askOverride(`Heat ${name} now`, `It heats at up to ${most}, at any price.`, override, asset.max_power_w))];
    case "battery":
      return [resume, hold, button("Charge now", () => askOverride(`Charge ${name} now`, `It charges at up to ${most}, at any price.`, override, -asset.max_power_w))];
    default:
      return [resume];
  }
}
