// Turns the past and the plans into the panels of a chart.

import { hourMs, number, percent, power, price, words } from "./format.js";
import { productsOf } from "./market.js";

/** @import { Block, History, Live, Nameplate, PlanSlot, Slot } from "./types.js" */

const productColours = ["car", "home", "tank", "solar"];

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

/** Reads values from the past and the plans as spans. */
class Timeline {
  /**
   * @param {Live} live
   * @param {Nameplate} battery
   * @param {History} history
   */
  constructor(live, battery, history) {
    this.live = live;
    this.battery = battery;
    this.history = history;
    this.now = Date.parse(live.status.time);
    this.plan = history.plans.plan?.slots ?? [];
    // The plan starts at its decision, so it also stands for the time since then.
    this.planned = this.plan.length > 0 ? Date.parse(this.plan[0].start) : this.now;
    this.assets = Object.entries(live.status.assets ?? {}).map(([name, { setpoint: { sort } }]) => ({
      name, sort, plan: history.plans[`plan/${name}`]?.slots ?? [], label: words(name), colour: sort === "battery" ? "grid" : sort,
    }));
  }

  /** @param {(slot: Slot) => number | undefined} read */
  past(read) {
    return within(spans(this.history.slots, read), -Infinity, this.planned);
  }

  /** @param {(slot: PlanSlot) => number | undefined} read */
  ahead(read) {
    return spans(this.plan, read);
  }

  /** @param {string} name */
  series(name) {
    const stepMs = 1000 * this.live.model.step_s;
    return (this.history.powers[name] ?? []).flatMap((value, i) => {
      const from = Date.parse(this.history.powers_from) + stepMs * i;
      return value === null ? [] : { from, to: from + stepMs, value };
    });
  }

  /**
   * Returns what an asset adds to the import: what it draws, or what solar panels give up.
   * @param {Timeline["assets"][number]} asset
   * @returns {Trace}
   */
  drawn({ name, sort, plan, label, colour }) {
    const sign = sort === "battery" ? -1 : 1;
    return {
      label, colour, shape: "area",
      past: this.past((slot) => (sign * (slot.assets?.[name]?.energy_wh ?? 0)) / slot.hours),
      expected: spans(plan, (slot) => (sort === "solar" ? slot.curtailed_w : sign * slot.power_w)),
    };
  }
}

/**
 * @param {Timeline} t
 * @returns {Trace[]}
 */
function prices(t) {
  const past = t.past((slot) => slot.price);
  const ahead = t.ahead((slot) => slot.price);
  if (!t.battery.metered) return [{ label: "Price", colour: "price", shape: "area", past, expected: [...t.past((slot) => slot.planned_price), ...ahead] }];
  return [
    { label: "Import", colour: "price", shape: "area", past, expected: ahead },
    { label: "Export", colour: "grid", shape: "steps", past: t.past((slot) => slot.export_price), expected: t.ahead((slot) => slot.export_price) },
  ];
}

/**
 * @param {Timeline} t
 * @returns {Trace[]}
 */
function sunAndLoad(t) {
  // The plan's net load includes the assets, and the past's does not.
  const netLoad = t.ahead((slot) => slot.net_load_w);
  const curtailed = [];
  for (const asset of t.assets) {
    const drawn = t.drawn(asset);
    for (const span of netLoad) span.value -= valueAt(drawn.expected, span.to - 1) ?? 0;
    const curtails = asset.sort === "solar" && [...drawn.past, ...drawn.expected].some((span) => span.value > 0);
    if (curtails) curtailed.push({ ...drawn, label: `${asset.label} curtailed`, colour: "grid" });
  }
  const solar = within(t.series("solar"), -Infinity, t.now);
  return [
    { label: "Solar", colour: "solar", shape: "area", past: solar, expected: t.series("solar_forecast") },
    ...curtailed,
    { label: solar.length > 0 ? "Load less solar" : "Net load", colour: "home", shape: "steps", past: t.past((slot) => slot.net_load_w), expected: netLoad },
  ];
}

/**
 * Charging is up for every asset.
 * @param {Timeline} t
 * @returns {Trace[]}
 */
function charging(t) {
  const others = t.assets.filter((asset) => asset.sort !== "solar").map((asset) => t.drawn(asset));
  if (t.battery.absent) return others;
  return [{
    label: "Battery", colour: "battery", shape: "area",
    past: t.past((slot) => ((slot.charged_wh ?? 0) - (slot.discharged_wh ?? 0)) / slot.hours),
    expected: [...t.past((slot) => -(slot.planned_wh ?? 0) / slot.hours), ...t.ahead((slot) => -slot.power_w)],
  }, ...others];
}

/**
 * Returns the slots of a car's plan up to its departure, with the charge that their energy brings.
 * @param {Timeline} t
 * @param {string} name
 * @param {PlanSlot[]} plan
 * @returns {PlanSlot[]}
 */
function withCarCharge(t, name, plan) {
  const car = t.live.status.assets?.[name];
  const socNow = car?.setpoint.measured?.soc_percent;
  const fullKWh = t.battery.car_kwh?.[name];
  const { leave, energy_kwh: needKWh } = car?.need ?? {};
  if (socNow === undefined || !fullKWh || !leave || needKWh === undefined) return [];
  return plan
    .filter((slot) => Date.parse(slot.end) <= Date.parse(leave))
    .map((slot) => ({ ...slot, soc_percent: Math.min(100, socNow + (100 * (needKWh - (slot.need_kwh ?? NaN))) / fullKWh) }));
}

/**
 * Returns a level's past and plan, joined at its present reading.
 * @param {Timeline} t
 * @param {Span[]} past
 * @param {number | undefined} value
 * @param {Span[]} planned
 * @returns {Pick<Trace, "shape" | "past" | "expected">}
 */
function level(t, past, value, planned) {
  const ahead = within(planned, t.now, Infinity);
  if (value === undefined) return { shape: "curve", past, expected: ahead };
  return {
    shape: "curve",
    past: [...past, { from: Math.min(t.planned, t.now - 1), to: t.now, value }],
    expected: [{ from: t.now - 1, to: t.now, value }, ...ahead],
  };
}

/**
 * @param {Timeline} t
 * @param {"soc_percent" | "temperature_c"} key
 * @returns {Trace[]}
 */
function assetLevels(t, key) {
  return t.assets.map(({ name, sort, plan, label, colour }) => {
    const past = t.past((slot) => slot.assets?.[name]?.[key]);
    const planned = spans(sort === "car" ? withCarCharge(t, name, plan) : plan, (slot) => slot[key]);
    return { label, colour, ...level(t, past, t.live.status.assets?.[name].setpoint.measured?.[key], planned) };
  });
}

/**
 * @param {Timeline} t
 * @returns {Trace[]}
 */
function charges(t) {
  const others = assetLevels(t, "soc_percent");
  if (t.battery.absent) return others;
  const own = level(t, t.past((slot) => slot.soc_percent), t.live.status.inputs?.soc_percent, t.ahead((slot) => slot.soc_percent));
  return [{ label: "Battery", colour: "battery", ...own }, ...others];
}

/**
 * @param {Timeline} t
 * @returns {Trace[]}
 */
function reserves(t) {
  /** @param {Block[]} blocks */
  const powers = (blocks) => within(spans(blocks, (block) => block.power_w), t.planned, Infinity);
  return productsOf(t.live, t.history).flatMap(({ name, awarded, offered }, i) => {
    const colour = productColours[i % productColours.length];
    const past = t.past((slot) => (slot.held_wh?.[name] ?? NaN) / slot.hours);
    return [
      { label: `${name} awarded`, colour, shape: "area", past, expected: powers(awarded) },
      { label: `${name} offered`, colour, shape: "steps", past: [], expected: powers(offered) },
    ];
  });
}

/**
 * @param {Live} live
 * @param {Nameplate} battery
 * @param {History} history
 * @returns {Panel[]}
 */
export function panelsOf(live, battery, history) {
  const t = new Timeline(live, battery, history);
  const [unit, scale] = battery.discharge_w >= 1e6 ? ["MW", 1e6] : ["kW", 1e3];
  const priceUnit = history.plans.plan?.price_unit ?? history.slots.at(-1)?.price_unit ?? "";
  const chargingUnit = battery.absent ? unit : `${unit}, discharging below 0`;
  /** @type {Panel[]} */
  const panels = [
    { title: "Price", unit: priceUnit, scale: 1, height: battery.metered ? 76 : 120, format: price, traces: prices(t) },
    { title: "solar" in history.powers ? "Sun and load" : "Load", unit, scale, height: 92, format: power, traces: battery.metered ? sunAndLoad(t) : [] },
    { title: "Reserve for the grid", unit, scale, height: 76, stacked: true, format: power, traces: reserves(t) },
    { title: "Charging", unit: chargingUnit, scale, height: 104, stacked: true, format: power, traces: charging(t) },
    { title: "State of charge", unit: "%", scale: 1, height: 60, holds: [0, 100], format: percent, traces: charges(t) },
    { title: "Hot water", unit: "°C", scale: 1, height: 60, holds: [40, 60], format: (value) => `${number(value, 0)}\u00a0°C`, traces: assetLevels(t, "temperature_c") },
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
  const blocks = productsOf(live, history).flatMap(({ awarded, offered }) => [...awarded, ...offered]);
  const planEnd = Math.max(now, ...[...blocks, ...(history.plans.plan?.slots ?? [])].map(({ end }) => Date.parse(end)));
  const aheadMs = Math.min(Math.max(planEnd - now, 3 * hourMs), (narrow ? 20 : 36) * hourMs);
  const first = Date.parse(history.slots[0]?.start ?? live.status.time);
  const pastMs = Math.min(Math.max(now - first, 2 * hourMs), (narrow ? 10 : 24) * hourMs);
  return [now - pastMs, now + aheadMs];
}
