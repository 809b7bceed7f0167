// A shop's latest order with its reasons, or the latest answer of another model that decides on request.

import { download } from "./api.js";
import { showFailure } from "./dialog.js";
import { html, redraw } from "./dom.js";
import { date, moment, number, sentence, wallClock, words } from "./format.js";
import { button, card, figures, note, table } from "./parts.js";

/** @import { Live, Order } from "./types.js" */

const shownRows = 200;
const shownNotes = 8;

/** @type {Record<string, string>} */
const headings = { date: "Delivery", binding: "Held by" };

let filter = "";

/**
 * @param {string[]} header
 * @param {(string | number | null)[][]} rows
 */
function orderTable(header, rows) {
  const oneDate = header[0] === "date" && rows.every((row) => row[0] === rows[0][0]);
  const columns = header.map((_, i) => i).filter((i) => !(oneDate && i === 0) && rows.some((row) => row[i] !== null && row[i] !== ""));
  const wanted = filter.trim().toLowerCase();
  const matches = rows.filter((row) => row.some((cell) => typeof cell === "string" && cell.toLowerCase().includes(wanted)));
  const cells = matches.slice(0, shownRows).map((row) => columns.map((i) => {
    const cell = row[i];
    return typeof cell === "number" ? number(cell, Math.abs(cell) < 1 ? 4 : 2) : cell ?? "";
  }));
  /** @param {Event} event */
  const input = (event) => {
    filter = /** @type {HTMLInputElement} */ (event.currentTarget).value;
    redraw();
  };
  return html("div", {},
    (rows.length > 12 || filter !== "") && html("input", { type: "search", placeholder: "Find an item", "aria-label": "Find an item", input }),
    table("The latest order", columns.map((i) => headings[header[i]] ?? words(header[i])), cells, (column) => rows.some((row) => typeof row[columns[column]] === "number")),
    matches.length > shownRows && note(`These are the first ${shownRows} of ${number(matches.length)} rows. The download has all of them.`));
}

/**
 * @param {Live} live
 * @param {Order} order
 */
export function orderCards(live, { answers, table: { header, rows } }) {
  const shop = live.status.kind === "inventory";
  const title = shop ? "Latest order" : "Latest decision";
  const latest = answers[0];
  if (!latest || !header || !rows) {
    return [card("order", title, null, note("No request has been answered yet. Publish one on the topic “request”, and its answer appears here."))];
  }
  const now = live.status.time;
  const orders = rows.map((row) => row[header.indexOf("order")]);
  const days = [...new Set(rows.map((row) => (header[0] === "date" ? row[0] : null)))].filter((day) => typeof day === "string").sort();
  /** @type {[string, string, string?][]} */
  const summary = shop
    ? [["To order", number(latest.total, 0), "units"], ["Items", number(orders.filter(Boolean).length), `of ${number(rows.length)}`]]
    : Object.entries(latest.measures ?? {}).map(([name, value]) => [words(name), number(value, 4)]);
  /** @param {Intl.DateTimeFormatOptions} options */
  const day = (options) => date(days[0], { timeZone: "UTC", ...options });
  if (days.length > 0) summary.unshift([days.length > 1 ? "First delivery" : "Delivery", day({ day: "numeric", month: "short" }), day({ weekday: "short" })]);
  const reasons = [...(latest.notes ?? []), ...(header.includes("binding") ? [] : (latest.binding ?? []).map((name) => `the limit ${name} binds`))];
  const fileName = `${shop ? "order" : "decision"}-${days[0] ?? wallClock(latest.time).slice(0, 10)}.csv`;

  const earlier = answers.map((answer) => html("li", { class: "battery" },
    html("time", { datetime: answer.time }, moment(answer.time, now)),
    html("div", {}, html("b", {}, shop ? `${number(answer.total, 0)} units` : "Answered"), html("p", {}, `Request ${answer.id}`))));
  return [
    card("order", title, button("Download CSV", () => download("order.csv", fileName).catch(showFailure), "primary"),
      figures(summary),
      html("ul", { class: "reasons" }, reasons.slice(0, shownNotes).map((text) => html("li", {}, sentence(text)))),
      orderTable(header, rows),
      html("div", { class: "card-foot" }, note(`Decided at ${moment(latest.time, now)}, for the request ${latest.id}.${reasons.length > shownNotes ? ` The log has ${reasons.length - shownNotes} more notes.` : ""}`))),
    card("answers", shop ? "Recent orders" : "Recent decisions", null, html("ol", { class: "events" }, earlier)),
  ];
}
