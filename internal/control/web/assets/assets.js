// What each asset is doing, and why.

import { assetButtons, batteryButtons, targetOf } from "./controls.js";
import { html, svg } from "./dom.js";
import { capital, energy, moment, number, percent, power, sentence, words } from "./format.js";
import { marketFacts } from "./market.js";
import { icon } from "./parts.js";

/** @import { Child } from "./dom.js" */
/** @import { Asset, History, Live, Nameplate, Plan } from "./types.js" */

/**
 * A power below this is a sensor's noise.
 * @param {Nameplate} battery
 */
export function noiseW(battery) {
  return Math.max(20, 0.004 * Math.max(battery.charge_w, battery.discharge_w));
}

/**
 * Names what an asset does at a power.
 * @param {string} sort
 * @param {number} powerW
 * @param {number} noise
 */
export function activity(sort, powerW, noise) {
  const idle = Math.abs(powerW) < noise;
  switch (sort) {
    case "battery":
      if (idle) return "Holding";
      return powerW < 0 ? "Charging" : "Discharging";
    case "car":
      return idle ? "Waiting" : "Charging";
    case "tank":
      return idle ? "Off" : "Heating";
    default:
      return idle ? "Resting" : "Producing";
  }
}

/**
 * @param {string} sort
 * @param {number} powerW
 * @param {number} noise
 */
function headline(sort, powerW, noise) {
  return activity(sort, powerW, noise) + (Math.abs(powerW) < noise ? "" : ` ${power(Math.abs(powerW))}`);
}

/**
 * Returns the coming times at which the plan has an asset do something else for more than one slot.
 * @param {string} sort
 * @param {Plan | undefined} plan
 * @param {number} ratingW
 */
function phasesOf(sort, plan, ratingW) {
  const slots = plan?.active && sort !== "solar" ? plan.slots ?? [] : [];
  const doing = slots.map((slot) => activity(sort, slot.power_w, 0.02 * ratingW));
  /** @type {{doing: string, start: string, socPercent?: number}[]} */
  const phases = [];
  slots.forEach((slot, i) => {
    const lasts = doing[i] === doing[i + 1] || Math.abs(slot.power_w) > ratingW / 2;
    if (i === 0 || (lasts && doing[i] !== phases[phases.length - 1].doing)) phases.push({ doing: doing[i], start: slot.start });
    phases[phases.length - 1].socPercent = slot.soc_percent;
  });
  return phases.slice(1);
}

/**
 * @param {ReturnType<typeof phasesOf>} phases
 * @param {string} doing What the asset does now.
 * @param {string} now
 */
function nextChange([next], doing, now) {
  if (!next || doing.startsWith(next.doing)) return undefined;
  return ["Waiting", "Off"].includes(next.doing) ? `Stops at ${moment(next.start, now)}` : `${next.doing} from ${moment(next.start, now)}`;
}

/**
 * @param {ReturnType<typeof phasesOf>} phases
 * @param {string} now
 */
function phaseList(phases, now) {
  return phases.length > 0 && html("ol", { class: "coming", "aria-label": "What comes next" }, phases.slice(0, 4).map(({ doing, start, socPercent }) =>
    html("li", {}, html("time", { datetime: start }, moment(start, now)), doing,
      html("span", {}, socPercent !== undefined && `${doing === "Holding" ? "at" : "to"} ${percent(socPercent)}`))));
}

/**
 * @param {number} level
 * @param {number} [mark] A reserve or a target.
 */
function gauge(level, mark) {
  return svg("svg", { class: "gauge", "aria-hidden": "true" },
    svg("rect", { class: "track", y: 3, width: "100%", height: 8, rx: 4 }),
    svg("rect", { class: "level", y: 3, width: `${Math.min(Math.max(level, 0), 100)}%`, height: 8, rx: 4 }),
    !!mark && svg("line", { x1: `${mark}%`, x2: `${mark}%`, y1: 1, y2: 13 }));
}

/**
 * @typedef {object} Shown
 * @property {string} name
 * @property {string} sort
 * @property {string} doing
 * @property {string} reason
 * @property {string} [level]
 * @property {Child} gauge
 * @property {(string | false | undefined)[]} facts
 * @property {(string | false | undefined)[]} cautions
 * @property {Child} buttons
 * @property {Child} [coming]
 */

/** @param {Shown} shown */
function assetCard(shown) {
  const chips = [
    shown.cautions.map((text) => text && html("li", { class: "caution" }, text)),
    shown.facts.map((text) => text && html("li", {}, text)),
  ];
  return html("section", { class: `card asset ${shown.sort}`, "aria-label": words(shown.name) },
    html("div", { class: "asset-head" },
      html("span", { class: "badge" }, icon(shown.sort)),
      html("div", {}, html("h2", {}, words(shown.name)), html("p", { class: "doing" }, shown.doing)),
      html("p", { class: "level" }, shown.level)),
    html("div", {}, shown.gauge),
    html("p", { class: "reason" }, capital(shown.reason) !== shown.doing && sentence(shown.reason)),
    html("div", { class: "asset-foot" }, html("ul", { class: "chips" }, chips), html("div", { class: "buttons" }, shown.buttons)),
    shown.coming);
}

/** @param {{source: string, reason: string} | undefined} setpoint */
export function reasonOf(setpoint) {
  if (!setpoint) return "waiting for the first decision";
  return setpoint.source === "override" ? setpoint.reason.replace(/^override/, "set by hand") : setpoint.reason.replace(/^(holding|waiting): /, "");
}

/**
 * @param {Live} live
 * @param {Nameplate} battery
 * @param {History | undefined} history
 */
function firstBattery(live, battery, history) {
  const { setpoint, inputs, override, shadow, time, reserve_percent: reserve } = live.status;
  const noise = noiseW(battery);
  const commandedW = setpoint?.power_w ?? 0;
  const measuredW = setpoint?.measured?.battery_w;
  const soc = inputs?.soc_percent;
  const followsLoad = setpoint?.mode === "follow_load";
  let doing = headline("battery", measuredW ?? commandedW, noise);
  if (measuredW === undefined && followsLoad) doing = "Following the load";
  if (measuredW === undefined && shadow) doing = "Not measured";
  const departs = measuredW !== undefined && !followsLoad && Math.abs(measuredW - commandedW) > 0.1 * battery.discharge_w;
  const commanded = followsLoad ? "following the load" : headline("battery", commandedW, noise).replace(/^./, (letter) => letter.toLowerCase());
  const phases = phasesOf("battery", history?.plans.plan, battery.discharge_w);
  const alone = live.status.assets === undefined;
  return assetCard({
    name: "battery", sort: "battery", doing, reason: reasonOf(setpoint),
    level: soc === undefined ? "–" : percent(soc),
    gauge: gauge(soc ?? 0, reserve),
    cautions: [
      override && `By hand until ${moment(override.until, time)}`,
      setpoint?.source === "fallback" && "Fallback",
      shadow && `Would be ${commanded}`,
      !shadow && departs && `Told to be ${commanded}`,
    ],
    facts: [
      !alone && nextChange(phases, doing, time),
      !!reserve && `Reserve ${percent(reserve)}`,
      (inputs?.charge_limit_w ?? Infinity) < battery.charge_w && `Charge limit ${power(inputs?.charge_limit_w ?? 0)}`,
      (inputs?.discharge_limit_w ?? Infinity) < battery.discharge_w && `Discharge limit ${power(inputs?.discharge_limit_w ?? 0)}`,
      ...marketFacts(live, history),
    ],
    buttons: batteryButtons(live, battery),
    coming: alone && phaseList(phases, time),
  });
}

/**
 * @param {Asset} asset
 * @param {string} now
 */
function needOf({ need }, now) {
  if (!need) return undefined;
  const leaves = moment(need.leave, now);
  if (need.soc_percent !== undefined) return `${percent(need.soc_percent)} by ${leaves}`;
  if (need.energy_kwh === undefined) return `Leaves ${leaves}`;
  return need.energy_kwh < 0.05 ? `Ready for ${leaves}` : `Needs ${energy(need.energy_kwh)} by ${leaves}`;
}

/**
 * Returns an asset's measured power, or else what it was told, or nothing if neither says what it does.
 * @param {Asset} asset
 * @param {Live} live
 */
export function powerOf({ setpoint, controlled }, { status }) {
  const measuredW = setpoint.measured?.power_w;
  const obeys = controlled && !status.shadow;
  if (setpoint.measured?.plugged === false) return measuredW ?? 0; // its setpoint is only a standby
  if (setpoint.sort !== "solar") return measuredW ?? (obeys ? setpoint.power_w : undefined);
  if (obeys && setpoint.on) return measuredW ?? setpoint.power_w;
  const onlyPanels = Object.values(status.assets ?? {}).filter((asset) => asset.setpoint.sort === "solar").length === 1;
  return measuredW ?? (onlyPanels ? status.setpoint?.measured?.solar_w : undefined);
}

/**
 * @param {string} name
 * @param {Asset} asset
 * @param {Live} live
 * @param {Nameplate} battery
 * @param {History | undefined} history
 */
function otherAsset(name, asset, live, battery, history) {
  const { sort, measured = {} } = asset.setpoint;
  const { time, shadow } = live.status;
  const powerW = powerOf(asset, live);
  const fullKWh = battery.car_kwh?.[name];
  let doing = powerW === undefined ? "Not measured" : headline(sort, powerW, noiseW(battery));
  if (measured.plugged === false) doing = "Not plugged in";
  let level = measured.soc_percent === undefined ? undefined : percent(measured.soc_percent);
  if (measured.temperature_c !== undefined) level = `${number(measured.temperature_c, 0)}\u00a0°C`;
  const phases = phasesOf(sort, history?.plans[`plan/${name}`], asset.max_power_w);
  const alone = battery.absent && Object.keys(live.status.assets ?? {}).length === 1;
  return assetCard({
    name, sort, doing, level, reason: reasonOf(asset.setpoint),
    gauge: measured.soc_percent !== undefined && gauge(measured.soc_percent, targetOf(asset, fullKWh)),
    cautions: [
      asset.override && `By hand until ${moment(asset.override.until, time)}`,
      asset.charge_now && "Charging now, by hand",
      asset.setpoint.source === "fallback" && "Fallback",
      (asset.short_kwh ?? 0) >= 0.05 && `Will be ${energy(asset.short_kwh ?? 0)} short`,
      sort === "solar" && asset.setpoint.on && `${shadow ? "Would be held" : "Held"} to ${power(asset.setpoint.power_w)}`,
    ],
    facts: [
      needOf(asset, time),
      !alone && nextChange(phases, doing, time),
      !asset.controlled && "Watched only",
    ],
    buttons: assetButtons(name, asset, live, fullKWh),
    coming: alone && phaseList(phases, time),
  });
}

/**
 * @param {Live} live
 * @param {Nameplate} battery
 * @param {History | undefined} history
 */
export function assetCards(live, battery, history) {
  const others = Object.entries(live.status.assets ?? {});
  return html("div", { id: "assets", class: others.length > (battery.absent ? 2 : 1) ? "many" : undefined },
    !battery.absent && firstBattery(live, battery, history),
    others.map(([name, asset]) => otherAsset(name, asset, live, battery, history)));
}
