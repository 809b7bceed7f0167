// Turns the past and the plans into the panels of a chart.

import { hourMs, number, percent, power, price, words } from "./format.js";

/** @import { History, Live, Nameplate, PlanSlot, Slot } from "./types.js" */

/** @typedef {{from: number, to: number, value: number}} Span */

/**
 * @typedef {object} Trace
 * @property {string} label
 * @property {string} colour A class of the style sheet.
 * @property {"area" | "steps" | "curve"} shape A curve goes through each span's end.
 * @property {Span[]} past What happened.
 * @property {Span[]} expected What was or is planned or forecast.
 */

/**
 * @typedef {object} Panel
 * @property {string} title
 * @property {string} unit
 * @property {number} scale Values are divided by it for the axis.
 * @property {number} height
 * @property {number[]} [holds] Values that the axis always holds; 0 if left out.
 * @property {boolean} [stacked] Each trace is drawn on top of those before it.
 * @property {(value: number) => string} format
 * @property {Trace[]} traces
 */

/**
 * @template {{start: string, end: string}} S
 * @param {S[]} slots
 * @param {(slot: S) => number | undefined} read
 * @returns {Span[]}
 */
function spans(slots, read) {
  return slots.flatMap((slot) => {
    const value = read(slot);
    return value !== undefined && Number.isFinite(value) ? { from: Date.parse(slot.start), to: Date.parse(slot.end), value } : [];
  });
}

/**
 * @param {Span[]} list
 * @param {number} from
 * @param {number} to
 */
function within(list, from, to) {
  return list.map((span) => ({ ...span, from: Math.max(span.from, from), to: Math.min(span.to, to) })).filter((span) => span.from < span.to);
}

/**
 * @param {Span[]} list
 * @param {number} time
 */
export function valueAt(list, time) {
  return list.find((span) => span.from <= time && time < span.to)?.value;
}

/**
 * @param {Live} live
 * @param {Nameplate} battery
 * @param {History} history
 * @returns {Panel[]}
 */
export function panelsOf(live, battery, history) {
  const now = Date.parse(live.status.time);
  const plan = history.plans.plan?.slots ?? [];
  // The plan starts at its decision, so it also stands for the time since then.
  const planned = plan.length > 0 ? Date.parse(plan[0].start) : now;
  /** @param {(slot: Slot) => number | undefined} read */
  const past = (read) => within(spans(history.slots, read), -Infinity, planned);
  /** @param {(slot: PlanSlot) => number | undefined} read */
  const ahead = (read) => spans(plan, read);
  /** @param {string} name */
  const series = (name) => (history.powers[name] ?? []).flatMap((value, i) => {
    const from = Date.parse(history.powers_from) + 1000 * live.model.step_s * i;
    return value === null ? [] : { from, to: from + 1000 * live.model.step_s, value };
  });
  /** @param {string} name */
  const measured = (name) => within(series(name), -Infinity, now);

  /** @type {Trace[]} */
  const prices = battery.metered
    ? [
      { label: "Import", colour: "price", shape: "area", past: past((slot) => slot.price), expected: ahead((slot) => slot.price) },
      { label: "Export", colour: "grid", shape: "steps", past: past((slot) => slot.export_price), expected: ahead((slot) => slot.export_price) },
    ]
    : [{ label: "Price", colour: "price", shape: "area", past: past((slot) => slot.price), expected: [...past((slot) => slot.planned_price), ...ahead((slot) => slot.price)] }];

  // On the chart, charging is up for every asset.
  /** @type {Trace[]} */
  const stores = battery.absent ? [] : [{
    label: "Battery", colour: "battery", shape: "area",
    past: past((slot) => ((slot.charged_wh ?? 0) - (slot.discharged_wh ?? 0)) / slot.hours),
    expected: [...past((slot) => -(slot.planned_wh ?? 0) / slot.hours), ...ahead((slot) => -slot.power_w)],
  }];
  /** @type {Record<"curtailed" | "charges" | "temperatures", Trace[]>} */
  const { curtailed, charges, temperatures } = { curtailed: [], charges: [], temperatures: [] };
  // The plan's net load includes the assets, and the past's does not.
  const netLoad = ahead((slot) => slot.net_load_w);
  for (const [name, { setpoint: { sort } }] of Object.entries(live.status.assets ?? {})) {
    const slots = history.plans[`plan/${name}`]?.slots ?? [];
    const sign = sort === "battery" ? -1 : 1;
    const named = { label: words(name), colour: sort === "battery" ? "grid" : sort };
    /** @type {Trace} */
    const drawn = {
      ...named, shape: "area",
      past: past((slot) => (sign * (slot.assets?.[name]?.energy_wh ?? 0)) / slot.hours),
      expected: spans(slots, (slot) => (sort === "solar" ? slot.curtailed_w : sign * slot.power_w)),
    };
    for (const span of netLoad) span.value -= valueAt(drawn.expected, span.to - 1) ?? 0;
    if (sort !== "solar") stores.push(drawn);
    else if ([...drawn.past, ...drawn.expected].some((span) => span.value > 0)) curtailed.push({ ...drawn, label: `${named.label} curtailed`, colour: "grid" });
    charges.push({ ...named, shape: "curve", past: past((slot) => slot.assets?.[name]?.soc_percent), expected: spans(slots, (slot) => slot.soc_percent) });
    temperatures.push({ ...named, shape: "curve", past: past((slot) => slot.assets?.[name]?.temperature_c), expected: spans(slots, (slot) => slot.temperature_c) });
  }

  /** @type {Trace[]} */
  const site = [
    { label: "Solar", colour: "solar", shape: "area", past: measured("solar"), expected: series("solar_forecast") },
    ...curtailed,
    { label: live.status.setpoint?.measured?.solar_w === undefined ? "Net load" : "Load less solar", colour: "home", shape: "steps", past: past((slot) => slot.net_load_w), expected: netLoad },
  ];

  const socNow = live.status.inputs?.soc_percent;
  const present = socNow === undefined ? [] : [{ from: now - 1, to: now, value: socNow }];
  /** @type {Trace} */
  const charge = {
    label: "Battery", colour: "battery", shape: "curve",
    past: [...past((slot) => slot.soc_percent), ...present.map((span) => ({ ...span, from: Math.min(planned, span.from) }))],
    expected: [...present, ...within(ahead((slot) => slot.soc_percent), now, Infinity)],
  };

  const [unit, scale] = battery.discharge_w >= 1e6 ? ["MW", 1e6] : ["kW", 1e3];
  const priceUnit = history.plans.plan?.price_unit ?? history.slots.at(-1)?.price_unit ?? "";
  /** @type {Panel[]} */
  const panels = [
    { title: "Price", unit: priceUnit, scale: 1, height: battery.metered ? 76 : 120, format: price, traces: prices },
    { title: "Sun and load", unit, scale, height: 92, format: power, traces: battery.metered ? site : [] },
    { title: "Charging", unit: `${unit}, discharging below 0`, scale, height: 104, stacked: true, format: power, traces: stores },
    { title: "State of charge", unit: "%", scale: 1, height: 60, holds: [0, 100], format: percent, traces: battery.absent ? charges : [charge, ...charges] },
    { title: "Hot water", unit: "°C", scale: 1, height: 60, holds: [40, 60], format: (value) => `${number(value, 0)}\u00a0°C`, traces: temperatures },
  ];
  return panels
    .map((panel) => ({ ...panel, traces: panel.traces.filter((trace) => trace.past.length + trace.expected.length > 0) }))
    .filter((panel) => panel.traces.length > 0);
}

/**
 * Returns the chart's first and last time. A narrow one shows less.
 * @param {Live} live
 * @param {History} history
 * @param {boolean} narrow
 * @returns {[number, number]}
 */
export function windowOf(live, history, narrow) {
  const now = Date.parse(live.status.time);
  const planEnd = Date.parse(history.plans.plan?.slots?.at(-1)?.end ?? live.status.time);
  const aheadMs = Math.min(Math.max(planEnd - now, 3 * hourMs), (narrow ? 20 : 36) * hourMs);
  const first = Date.parse(history.slots[0]?.start ?? live.status.time);
  const pastMs = Math.min(Math.max(now - first, 2 * hourMs), (narrow ? 10 : 24) * hourMs);
  return [now - pastMs, now + aheadMs];
}
