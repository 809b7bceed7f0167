// Small pieces that several views use.

import { html, svg } from "./dom.js";

/** @import { Child } from "./dom.js" */

/** @type {Record<string, string>} */
const icons = {
  solar: "M12 8a4 4 0 1 0 0 8a4 4 0 0 0 0-8M12 2.5v2M12 19.5v2M2.5 12h2M19.5 12h2M5.3 5.3l1.4 1.4M17.3 17.3l1.4 1.4M5.3 18.7l1.4-1.4M17.3 6.7l1.4-1.4",
  grid: "M7 21l4-18h2l4 18M5 7h14M4 12h16M5 7v2M19 7v2M4 12v2M20 12v2M9 12l7.5 7M15 12l-7.5 7",
  home: "M3 11.5L12 4l9 7.5M5.5 9.5V20h13V9.5M10 20v-5.5h4V20",
  battery: "M8.5 5h7A1.5 1.5 0 0 1 17 6.5v13a1.5 1.5 0 0 1-1.5 1.5h-7A1.5 1.5 0 0 1 7 19.5v-13A1.5 1.5 0 0 1 8.5 5M10.5 2.5h3M12.5 9.5l-2 3.5h3l-2 3.5",
  car: "M3 17v-4.5L5.5 6.5h13l2.5 6V17zM3.5 11.5h17M5.5 17v2M18.5 17v2M6.5 14.2h1M16.5 14.2h1",
  tank: "M12 3c3.5 4.5 6 7.5 6 11.5a6 6 0 0 1-12 0c0-4 2.5-7 6-11.5M9 14.5a3 3 0 0 0 3 3",
  alarm: "M12 4L2.5 20h19zM12 10v4.5M12 17.2v.1",
  info: "M12 3a9 9 0 1 0 0 18a9 9 0 0 0 0-18M12 11v5.5M12 7.7v.1",
};

/** @param {string} name */
export function iconPath(name) {
  return icons[name] ?? icons.info;
}

/** @param {string} name */
export function icon(name) {
  return svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: iconPath(name) }));
}

/**
 * @param {string} id
 * @param {string} title
 * @param {Child} aside What stands beside the title.
 * @param {Child[]} body
 */
export function card(id, title, aside, ...body) {
  return html("section", { id, class: "card", "aria-labelledby": `${id}-title` },
    html("div", { class: "card-head" }, html("h2", { id: `${id}-title` }, title), aside),
    ...body);
}

/**
 * @param {string} label
 * @param {() => unknown} click
 * @param {string} [style]
 */
export function button(label, click, style) {
  return html("button", { type: "button", class: style, click }, label);
}

/** @param {string} text */
export function note(text) {
  return html("p", { class: "note" }, text);
}

/** @param {[label: string, value: string, detail?: string][]} list */
export function figures(list) {
  return html("dl", { class: "figures" }, list.map(([label, value, detail]) =>
    html("div", {}, html("dt", {}, label), html("dd", {}, html("b", {}, value), detail && html("span", {}, detail)))));
}

/**
 * @param {string} label
 * @param {string[]} header
 * @param {string[][]} rows
 * @param {(column: number) => boolean} isNumber
 */
export function table(label, header, rows, isNumber = (column) => column > 0) {
  /** @param {number} column */
  const align = (column) => (isNumber(column) ? "number" : undefined);
  return html("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": label },
    html("table", {},
      html("thead", {}, html("tr", {}, header.map((name, i) => html("th", { scope: "col", class: align(i) }, name)))),
      html("tbody", {}, rows.map((row) => html("tr", {}, row.map((cell, i) => html("td", { class: align(i) }, cell)))))));
}
