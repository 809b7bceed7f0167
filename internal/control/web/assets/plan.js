// The plan beside what happened, as panels over one axis of time.

import { axisOf, linear } from "./axis.js";
import { html, redraw, svg } from "./dom.js";
import { clock, date, hourMs, minuteMs, moment, money, number, wallClock } from "./format.js";
import { card, note, table } from "./parts.js";
import { panelsOf, valueAt, windowOf } from "./timeline.js";

/** @import { History, Live, Nameplate } from "./types.js" */
/** @import { Panel, Span, Trace } from "./timeline.js" */
/** @typedef {(value: number) => number} Scale */

const axisWidth = 38;
const margin = 6;
const narrowWidth = 620;

/** The time that the user points at. @type {number | undefined} */
let pointed;
let tableOpen = false;

/**
 * Splits spans where there is a gap between them.
 * @param {Span[]} spans
 */
function runsOf(spans) {
  /** @type {Span[][]} */
  const runs = [];
  spans.forEach((span, i) => {
    if (i === 0 || span.from > spans[i - 1].to + minuteMs) runs.push([]);
    runs[runs.length - 1].push(span);
  });
  return runs;
}

/**
 * @param {Span[]} spans
 * @param {Trace["shape"]} shape
 * @param {Scale} x
 * @param {Scale} y
 */
function outline(spans, shape, x, y) {
  let line = "";
  let fill = "";
  for (const run of runsOf(spans)) {
    const points = run.flatMap(({ from, to, value }) => (shape === "curve" ? [to] : [from, to]).map((time) => `${x(time)} ${y(value)}`));
    line += `M${points.join("L")}`;
    fill += `M${points[0].split(" ")[0]} ${y(0)}L${points.join("L")}V${y(0)}Z`;
  }
  return { line, fill };
}

/**
 * @param {Trace} trace
 * @param {number} now
 * @param {Scale} x
 * @param {Scale} y
 */
function drawTrace({ colour, shape, past, expected }, now, x, y) {
  const happened = outline(past, shape, x, y);
  const ahead = outline(expected.filter((span) => span.to >= now), shape, x, y);
  const wasExpected = outline(expected.filter((span) => span.to < now), shape, x, y);
  return svg("g", { class: `trace ${colour} ${shape}` },
    svg("path", { class: "fill", d: happened.fill }),
    svg("path", { class: "fill ahead", d: ahead.fill }),
    svg("path", { class: "line", d: happened.line }),
    svg("path", { class: "line ahead", d: ahead.line }),
    svg("path", { class: "line was-expected", d: wasExpected.line }));
}

/**
 * Raises each value by those of the earlier traces of its shape on the same side of 0. The last trace comes first, to be drawn behind.
 * @param {Trace[]} traces
 */
function stack(traces) {
  /**
   * @param {number} index
   * @param {"past" | "expected"} part
   */
  const raised = (index, part) => traces[index][part].map((span) => {
    const below = traces.slice(0, index).filter((trace) => trace.shape === traces[index].shape).map((trace) => valueAt(trace[part], span.to - 1) ?? 0);
    return { ...span, value: below.reduce((sum, value) => (value * span.value > 0 ? sum + value : sum), span.value) };
  });
  return traces.map((trace, i) => ({ ...trace, past: raised(i, "past"), expected: raised(i, "expected") })).toReversed();
}

/**
 * Gives what happened, and what was expected if that was something else.
 * @param {Panel} panel
 * @param {Trace} trace
 * @param {number} time
 */
function reading(panel, trace, time) {
  const [happened, expected] = [trace.past, trace.expected].map((spans) => valueAt(spans, time)).map((value) => (value === undefined ? "" : panel.format(value)));
  return happened && expected && happened !== expected ? `${happened} (expected ${expected})` : happened || expected || "–";
}

/**
 * @typedef {object} Frame
 * @property {number} width
 * @property {number} from
 * @property {number} to
 * @property {number} now
 * @property {number[]} marks The times of the axis' ticks.
 * @property {Scale} x
 */

/**
 * @param {Panel} panel
 * @param {Frame} frame
 */
function drawPanel(panel, { width, from, to, now, marks, x }) {
  /** @param {Span[]} spans */
  const visible = (spans) => spans.filter((span) => span.to > from && span.from < to);
  const traces = panel.traces.map((trace) => ({ ...trace, past: visible(trace.past), expected: visible(trace.expected) }));
  const drawn = panel.stacked ? stack(traces) : traces;
  const values = drawn.flatMap((trace) => [...trace.past, ...trace.expected]).map((span) => span.value / panel.scale);
  const axis = axisOf([...(panel.holds ?? [0]), ...values], panel.height / 23);
  const level = linear(axis.low, axis.high, panel.height - margin, margin);
  /** @type {Scale} */
  const clipped = (time) => x(Math.min(Math.max(time, from), to));
  /** @param {number} time @param {string} style */
  const rule = (time, style) => svg("line", { class: style, x1: x(time), x2: x(time), y2: panel.height });
  const legend = traces.map((trace) => html("li", { class: `${trace.colour} ${trace.shape}` },
    (traces.length > 1 || pointed === undefined) && trace.label, pointed !== undefined && html("b", {}, ` ${reading(panel, trace, pointed)}`)));
  return html("div", { class: "panel" },
    html("div", { class: "panel-head" },
      html("h3", {}, panel.title, html("span", {}, ` ${panel.unit}`)),
      html("ul", { class: "legend" }, (traces.length > 1 || pointed !== undefined) && legend)),
    svg("svg", { width, height: panel.height, "aria-hidden": "true" },
      svg("rect", { class: "future", x: x(now), width: width - x(now), height: panel.height, rx: 4 }),
      marks.filter((time) => clock(time) === "00:00").map((time) => rule(time, "gridline")),
      axis.ticks.map((value) => svg("g", {},
        svg("line", { class: value === 0 ? "gridline zero" : "gridline", x1: axisWidth, x2: width, y1: level(value), y2: level(value) }),
        svg("text", { class: "tick", x: axisWidth - 7, y: level(value) + 4 }, number(value, 3)))),
      drawn.map((trace) => drawTrace(trace, now, clipped, (value) => level(value / panel.scale))),
      rule(now, "now"),
      pointed !== undefined && rule(pointed, "pointer")));
}

/**
 * Returns the local times that are whole multiples of so many hours.
 * @param {number} from
 * @param {number} to
 * @param {number} hours
 */
function wholeHours(from, to, hours) {
  const quarter = 15 * minuteMs;
  const times = [];
  for (let time = Math.ceil(from / quarter) * quarter; time < to; time += quarter) {
    const [hour, minute] = wallClock(time).slice(11).split(":").map(Number);
    if (minute === 0 && hour % hours === 0) times.push(time);
  }
  return times;
}

/** @param {Frame} frame */
function drawTimes({ width, now, marks, x }) {
  const marked = pointed ?? now;
  const text = pointed === undefined ? "Now" : moment(pointed, now);
  const half = 10 + 3.6 * text.length;
  const centre = Math.min(Math.max(x(marked), half), width - half);
  const clear = marks.filter((time) => Math.abs(x(time) - centre) > half + 18 && x(time) < width - 16);
  return svg("svg", { class: "times", width, height: 26, "aria-hidden": "true" },
    svg("rect", { class: "flag", x: centre - half, y: 4, width: 2 * half, height: 20, rx: 10 }),
    svg("text", { class: "flag", x: centre, y: 18 }, text),
    clear.map((time) => (clock(time) === "00:00"
      ? svg("text", { class: "day", x: x(time), y: 18 }, date(time, { weekday: "short" }))
      : svg("text", { x: x(time), y: 18 }, clock(time)))));
}

/**
 * @param {Panel[]} panels
 * @param {Frame} frame
 * @param {number} stepMs
 */
function asTable(panels, { from, to, now }, stepMs) {
  const columns = panels.flatMap((panel) => panel.traces.map((trace) => ({ panel, trace })));
  const rows = [];
  for (let time = Math.ceil(from / stepMs) * stepMs; tableOpen && time < to; time += stepMs) {
    rows.push([moment(time, now), ...columns.map(({ panel, trace }) => reading(panel, trace, time))]);
  }
  /** @param {Event} event */
  const toggle = (event) => {
    tableOpen = /** @type {HTMLDetailsElement} */ (event.currentTarget).open;
    redraw();
  };
  const header = ["Time", ...columns.map(({ panel, trace }) => (panel.traces.length > 1 ? `${panel.title}: ${trace.label}` : panel.title))];
  return html("details", { toggle }, html("summary", {}, "Show as a table"), tableOpen && table("The plan and the past", header, rows));
}

/**
 * @param {Live} live
 * @param {Nameplate} battery
 * @param {History} history
 * @param {number} width
 */
export function planCard(live, battery, history, width) {
  const plan = history.plans.plan;
  const panels = panelsOf(live, battery, history);
  if (history.slots.every((slot) => slot.soc_percent === undefined) && !plan?.slots?.length) {
    return card("plan", "Plan", null, note("There is no plan yet. It appears when the controller has a state of charge and prices."));
  }
  const [from, to] = windowOf(live, history, width < narrowWidth);
  const now = Date.parse(live.status.time);
  const hours = [1, 2, 3, 6, 12].find((every) => (every * hourMs * (width - axisWidth)) / (to - from) > 52) ?? 12;
  const frame = { width, from, to, now, marks: wholeHours(from, to, hours), x: linear(from, to, axisWidth, width) };
  const stepMs = 1000 * live.model.step_s;

  /** @param {number | undefined} time */
  const pointAt = (time) => {
    const slot = time === undefined || time < from || time > to ? undefined : Math.floor(time / stepMs) * stepMs;
    if (slot === pointed) return;
    pointed = slot;
    redraw();
  };
  /** @param {Event} event */
  const point = (event) => {
    const left = /** @type {Element} */ (event.currentTarget).getBoundingClientRect().left;
    pointAt(linear(axisWidth, width, from, to)(/** @type {PointerEvent} */ (event).clientX - left));
  };
  // A finger leaves as it lifts, and then the reading should stay.
  /** @param {Event} event */
  const leave = (event) => /** @type {PointerEvent} */ (event).pointerType === "mouse" && pointAt(undefined);

  const gain = battery.absent ? undefined : plan?.expected_gain;
  const aside = gain !== undefined && html("p", { class: "aside" }, live.status.assets ? "The battery expects to gain " : "Expected gain ", html("b", {}, money(gain, battery.currency)));
  return card("plan", "Plan", aside,
    html("div", { class: "chart", pointermove: point, pointerdown: point, pointerleave: leave }, panels.map((panel) => drawPanel(panel, frame)), drawTimes(frame)),
    html("div", { class: "card-foot" },
      note(`Strong is what happened, pale is what lies ahead, and dotted is what was expected.${plan?.active === false && !battery.absent ? " The battery is not following this plan now." : ""}`),
      asTable(panels, frame, stepMs)));
}
