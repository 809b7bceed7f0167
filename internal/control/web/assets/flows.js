// The power flows, as a drawing in which each part of the site has a line to the middle.

import { activity, noiseW, powerOf } from "./assets.js";
import { svg } from "./dom.js";
import { dayMs, moment, power, price, words } from "./format.js";
import { card, figures, iconPath } from "./parts.js";

/** @import { History, Live, Nameplate } from "./types.js" */

const width = 420;
const height = 316;
const radius = 27;
const rowY = [76, 240];
const hub = { x: width / 2, y: (rowY[0] + rowY[1]) / 2 };

/**
 * @typedef {object} Part
 * @property {string} label
 * @property {string} sort
 * @property {number | undefined} givesW What it gives to the site; undefined if that is not known.
 * @property {boolean} [assumed] The power is a command, or what the others leave over.
 * @property {number} [socPercent]
 */

/**
 * Returns the assets that store or use power, which leaves out solar panels.
 * @param {Live} live
 * @returns {Part[]}
 */
function assetParts(live) {
  return Object.entries(live.status.assets ?? {}).filter(([, asset]) => asset.setpoint.sort !== "solar").map(([name, asset]) => {
    const { sort, measured } = asset.setpoint;
    const watts = powerOf(asset, live);
    const givesW = sort === "battery" ? watts : watts && -watts;
    return { label: words(name), sort, givesW, assumed: measured?.power_w === undefined, socPercent: measured?.soc_percent };
  });
}

/** @param {Part[]} parts */
function totalW(parts) {
  return parts.reduce((sum, part) => sum + (part.givesW ?? 0), 0);
}

/**
 * @param {Live} live
 * @param {Nameplate} battery
 * @returns {Part[]}
 */
function partsOf(live, battery) {
  const { setpoint, inputs, shadow, assets = {} } = live.status;
  const measured = setpoint?.measured ?? {};
  const others = assetParts(live);
  /** @type {Part} */
  const grid = { label: "Grid", sort: "grid", givesW: battery.metered ? measured.grid_w : undefined };
  const parts = [grid];
  if (measured.solar_w !== undefined) {
    // While panels are held back, the status has what they could give.
    const panels = Object.values(assets).filter((asset) => asset.setpoint.sort === "solar");
    const held = !shadow && panels.some((asset) => asset.controlled && asset.setpoint.on);
    const heldW = panels.reduce((sum, asset) => sum + (powerOf(asset, live) ?? 0), 0);
    parts.unshift({ label: "Solar", sort: "solar", givesW: held ? heldW : measured.solar_w });
  }
  if (!battery.absent) {
    const holdsPower = !shadow && setpoint?.mode !== "follow_load";
    const givesW = measured.battery_w ?? (holdsPower ? setpoint?.power_w : undefined);
    parts.push({ label: "Battery", sort: "battery", givesW, assumed: measured.battery_w === undefined, socPercent: inputs?.soc_percent });
  }
  if (measured.load_w !== undefined) {
    parts.push({ label: "Load", sort: "home", givesW: -measured.load_w });
  } else if (battery.metered) {
    // The status' net load includes the assets.
    parts.push({ label: "Net load", sort: "home", givesW: measured.net_load_w === undefined ? undefined : -measured.net_load_w - totalW(others) });
  }
  parts.push(...others);

  const unknown = parts.filter((part) => part.givesW === undefined);
  if (unknown.length === 1) Object.assign(unknown[0], { givesW: -totalW(parts), assumed: true });
  const gridW = grid.givesW ?? 0;
  if (Math.abs(gridW) >= noiseW(battery)) grid.label = gridW > 0 ? "From the grid" : "To the grid";
  return parts;
}

/**
 * @typedef {object} Place
 * @property {number} x
 * @property {number} y
 * @property {string} line The path from the part to the middle.
 * @property {boolean} textAbove
 */

/**
 * Puts the solar panels and the grid above the middle, and the rest below it. Two parts stand side by side.
 * @param {Part[]} parts
 * @returns {Place[]}
 */
function placesOf(parts) {
  const clearance = radius + 5;
  if (parts.length === 2) {
    return [-1, 1].map((side) => {
      const x = hub.x + side * 130;
      return { x, y: hub.y, line: `M${x - side * clearance} ${hub.y}H${hub.x}`, textAbove: false };
    });
  }
  const above = Math.max(parts.findIndex((part) => part.sort === "grid") + 1, parts.length - 4);
  return [above, parts.length - above].flatMap((count, row) => Array.from({ length: count }, (_, i) => {
    const x = hub.x + Math.min(170, width / count) * (i - (count - 1) / 2);
    const edge = rowY[row] + (row === 0 ? clearance : -clearance);
    const bend = (edge + 3 * hub.y) / 4;
    return { x, y: rowY[row], line: `M${x} ${edge}C${x} ${bend} ${(x + hub.x) / 2} ${bend} ${hub.x} ${hub.y}`, textAbove: row === 0 };
  }));
}

/**
 * @param {Part} part
 * @param {Place} place
 * @param {number} largestW
 * @param {number} noise
 */
function drawPart(part, { x, y, line, textAbove }, largestW, noise) {
  const watts = Math.abs(part.givesW ?? 0);
  const flowing = watts >= noise;
  const thickness = flowing ? 5 + 11 * Math.sqrt(watts / largestW) : 2;
  const valueY = textAbove ? y - radius - 12 : y + radius + 24;
  const labelY = textAbove ? valueY - 20 : valueY + 18;
  return svg("g", { class: `part ${part.sort}${flowing ? "" : " still"}` },
    svg("path", { class: "wire", d: line, "stroke-width": thickness.toFixed(1) }),
    svg("path", { class: (part.givesW ?? 0) > 0 ? "current" : "current reverse", d: line }),
    svg("circle", { class: "disc", cx: x, cy: y, r: radius }),
    svg("circle", {
      class: "ring", cx: x, cy: y, r: radius, pathLength: 100, transform: `rotate(-90 ${x} ${y})`,
      "stroke-dasharray": `${part.socPercent ?? 100} 100`,
    }),
    svg("path", { class: "symbol", d: iconPath(part.sort), transform: `translate(${x - 15} ${y - 15}) scale(1.25)` }),
    svg("text", { class: "value", x, y: valueY }, part.givesW === undefined ? "–" : `${part.assumed && flowing ? "≈" : ""}${power(flowing ? watts : 0)}`),
    svg("text", { class: "label", x, y: labelY }, part.label.length > 14 ? `${part.label.slice(0, 13)}…` : part.label));
}

/**
 * @param {Part} part
 * @param {number} noise
 */
function describe({ label, sort, givesW, assumed }, noise) {
  if (givesW === undefined) return `${label}: not known`;
  const doing = sort === "battery" ? ` ${activity(sort, givesW, noise).toLowerCase()}` : "";
  return `${label}:${doing} ${power(Math.abs(givesW))}${assumed ? ", not measured" : ""}`;
}

/**
 * Gives the price now, and the lowest and the highest of the next 24 hours.
 * @param {Live} live
 * @param {Nameplate} battery
 * @param {History} history
 */
function priceFigures({ status: { time } }, battery, { plans: { plan } }) {
  const now = Date.parse(time);
  const ahead = (plan?.slots ?? []).flatMap(({ start, end, price: value }) =>
    (value !== undefined && Date.parse(end) > now && Date.parse(start) < now + dayMs ? { start, value } : []));
  if (ahead.length === 0) return null;
  const lowest = ahead.reduce((best, slot) => (slot.value < best.value ? slot : best));
  const highest = ahead.reduce((best, slot) => (slot.value > best.value ? slot : best));
  /** @param {{start: string}} slot */
  const when = (slot) => (slot === ahead[0] ? "now" : moment(slot.start, time));
  /** @type {Parameters<typeof figures>[0]} */
  const list = [[battery.metered ? "Price" : "Expected", price(ahead[0].value), plan.price_unit]];
  if (lowest !== highest) list.push(["Lowest ahead", price(lowest.value), when(lowest)], ["Highest ahead", price(highest.value), when(highest)]);
  return figures(list);
}

/**
 * @param {Live} live
 * @param {Nameplate} battery
 * @param {History | undefined} history
 */
export function flowCard(live, battery, history) {
  const parts = partsOf(live, battery);
  const noise = noiseW(battery);
  const largestW = Math.max(battery.discharge_w, ...parts.map((part) => Math.abs(part.givesW ?? 0)));
  const drawn = placesOf(parts).map((place, i) => drawPart(parts[i], place, largestW, noise));
  const viewBox = parts.length === 2 ? `0 ${hub.y - 45} ${width} 130` : `0 0 ${width} ${height}`;
  return card("flows", "Right now", null,
    svg("svg", { viewBox, role: "img", "aria-label": parts.map((part) => describe(part, noise)).join(". ") },
      drawn, svg("circle", { class: "hub", cx: hub.x, cy: hub.y, r: 11 })),
    history && priceFigures(live, battery, history));
}
