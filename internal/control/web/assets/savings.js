// The savings, or a market's earnings, by day and by month.

import { axisOf, linear } from "./axis.js";
import { html, redraw, svg } from "./dom.js";
import { date, dayMs, money, number, wallClock, words } from "./format.js";
import { card, figures, note, table } from "./parts.js";

/** @import { History, Live, Money, Nameplate } from "./types.js" */

const height = 200;
const axisWidth = 44;
const labelHeight = 22;

let byMonth = false;
/** The day or month that the user points at. */
let pointed = "";

/**
 * @param {string} key A day or a month.
 * @param {boolean} long
 */
function label(key, long) {
  /** @type {Intl.DateTimeFormatOptions} */
  const month = long ? { month: "long", year: "numeric" } : { month: "short" };
  /** @type {Intl.DateTimeFormatOptions} */
  const day = { weekday: long ? "short" : undefined, day: "numeric", month: "short" };
  return date(key, { timeZone: "UTC", ...(key.length === 7 ? month : day) });
}

/**
 * Returns the days or months to draw, up to today, and no further back than the sums go.
 * @param {string} today
 * @param {Record<string, Money>} sums
 */
function periods(today, sums) {
  const [year, month] = today.split("-").map(Number);
  const all = byMonth
    ? Array.from({ length: 12 }, (_, i) => new Date(Date.UTC(year, month - 12 + i)).toISOString().slice(0, 7))
    : Array.from({ length: 30 }, (_, i) => new Date(Date.parse(today) - (29 - i) * dayMs).toISOString().slice(0, 10));
  const first = all.findIndex((key) => key in sums);
  return all.slice(Math.min(Math.max(first, 0), all.length - 7));
}

/**
 * @param {string[]} keys
 * @param {Record<string, Money>} sums
 * @param {string} chosen
 * @param {number} width
 */
function drawBars(keys, sums, chosen, width) {
  const values = keys.map((key) => sums[key]?.saved ?? 0);
  const axis = axisOf([0, 0.05, ...values], 6);
  const y = linear(axis.low, axis.high, height - labelHeight, 8);
  const pitch = (width - axisWidth) / keys.length;
  const barWidth = Math.min(36, 0.68 * pitch);
  const labelEvery = Math.ceil(54 / pitch);
  const bars = keys.map((key, i) => {
    const centre = axisWidth + pitch * (i + 0.5);
    const choose = () => {
      pointed = key;
      redraw();
    };
    return svg("g", { class: key === chosen ? "bar chosen" : "bar", pointerenter: choose },
      svg("rect", { class: "target", x: centre - pitch / 2, width: pitch, height }),
      svg("rect", {
        class: values[i] < 0 ? "loss" : "gain", x: centre - barWidth / 2, width: barWidth, rx: Math.min(4, barWidth / 3),
        y: Math.min(y(0), y(values[i])), height: Math.abs(y(0) - y(values[i])),
      }),
      (keys.length - 1 - i) % labelEvery === 0 && svg("text", { x: Math.min(centre, width - 20), y: height - 4 }, label(key, false)));
  });
  return svg("svg", { class: "bars", width, height, "aria-hidden": "true" },
    axis.ticks.map((value) => svg("g", {},
      svg("line", { class: value === 0 ? "gridline zero" : "gridline", x1: axisWidth, x2: width, y1: y(value), y2: y(value) }),
      svg("text", { class: "tick", x: axisWidth - 7, y: y(value) + 4 }, Math.abs(value) < 10_000 ? number(value) : `${number(value / 1000)}k`))),
    bars);
}

/**
 * @param {string} text
 * @param {boolean} months
 */
function switchButton(text, months) {
  const click = () => {
    byMonth = months;
    redraw();
  };
  return html("button", { type: "button", "aria-pressed": String(byMonth === months), click }, text);
}

/**
 * Returns what is left of a sum without its parts: the first battery's saving, or a market's trading.
 * @param {Money} sum
 */
function rest({ saved, parts = {} }) {
  return Object.values(parts).reduce((left, part) => left - part, saved);
}

/**
 * @param {Nameplate} battery
 * @param {string[]} parts
 * @returns {[string, (sum: Money) => number | undefined][]}
 */
function columnsOf({ metered, absent }, parts) {
  /** @type {ReturnType<typeof columnsOf>} */
  const columns = [[metered ? "Saved" : "Earned", (sum) => sum.saved]];
  if (parts.length > 0 && !absent) columns.push([metered ? "Battery" : "Trading", rest]);
  for (const name of parts) columns.push([metered ? words(name) : name, (sum) => sum.parts?.[name]]);
  if (metered && !absent) columns.push(["Battery over self-consumption", (sum) => sum.over_self_consumption]);
  if (metered) columns.push(["Bill", (sum) => sum.bill]);
  return columns;
}

/**
 * @param {Money} sum
 * @param {Nameplate} battery
 */
function inWords(sum, { currency, metered, absent }) {
  const parts = Object.entries(sum.parts ?? {}).map(([name, saved]) => `${name} ${money(saved, currency)}`);
  if (parts.length > 0 && !absent) parts.unshift(`${metered ? "battery" : "trading"} ${money(rest(sum), currency)}`);
  const total = `${money(sum.saved, currency)} ${metered ? "saved" : "earned"}${parts.length > 0 ? `: ${parts.join(", ")}` : ""}.`;
  if (!metered) return total;
  const gain = sum.over_self_consumption ?? 0;
  const lead = absent ? "" : ` The battery did ${money(Math.abs(gain), currency)} ${gain < 0 ? "worse" : "better"} than self-consumption.`;
  return `${total}${lead} The bill is ${money(sum.bill ?? 0, currency)}.`;
}

/**
 * @param {Live} live
 * @param {Nameplate} battery
 * @param {History} history
 * @param {number} width
 */
export function savingsCard(live, battery, { savings }, width) {
  const title = battery.metered ? "Savings" : "Earnings";
  if (Object.keys(savings.months).length === 0) {
    return card("savings", title, null, note(`${title} appear when the first slot has ended with its prices known.`));
  }
  /** @param {number | undefined} amount */
  const inMoney = (amount) => money(amount ?? 0, battery.currency);
  const today = wallClock(live.status.time).slice(0, 10);
  const total = Object.values(savings.months).reduce((sum, month) => sum + month.saved, 0);
  const sums = byMonth ? savings.months : savings.days;
  const keys = periods(today, sums);
  const chosen = keys.includes(pointed) ? pointed : keys[keys.length - 1];

  const names = [...new Set(keys.flatMap((key) => Object.keys(sums[key]?.parts ?? {})))];
  const columns = columnsOf(battery, names);
  /** @param {string} key */
  const row = (key) => [label(key, true), ...columns.map(([, read]) => inMoney(read(sums[key])))];
  const header = [byMonth ? "Month" : "Day", ...columns.map(([name]) => name)];
  let baseline = `Earnings are after wear and fees.${names.length > 0 ? " Reserve counts at its listed price." : ""}`;
  if (battery.metered) baseline = `Savings are against this site without ${live.status.assets ? "a battery or a controller" : "a battery"}.`;
  return card("savings", title, html("div", { class: "segments" }, switchButton("Days", false), switchButton("Months", true)),
    figures([["Today", inMoney(savings.days[today]?.saved)], ["This month", inMoney(savings.months[today.slice(0, 7)]?.saved)], ["In all", inMoney(total)]]),
    drawBars(keys, sums, chosen, width),
    html("p", { class: "readout" }, html("b", {}, label(chosen, true)), ` · ${inWords(sums[chosen] ?? { saved: 0 }, battery)}`),
    html("div", { class: "card-foot" },
      note(baseline + (live.status.shadow ? " In shadow mode they are what the battery does by itself." : "")),
      html("details", {}, html("summary", {}, "Show as a table"), table(title, header, keys.filter((key) => key in sums).toReversed().map(row)))));
}
