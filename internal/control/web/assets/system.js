// The model, and the state of each connection.

import { html } from "./dom.js";
import { capital, date, moment, number, sentence, words } from "./format.js";
import { card, note } from "./parts.js";

/** @import { Live } from "./types.js" */

/** @param {Live} live */
export function modelCard({ model, status, version }) {
  const { decisions, fallbacks } = status.counts;
  const trained = model.from && model.to && `${date(model.from)} to ${date(Date.parse(model.to) - 1)}`;
  const rows = [
    ["Id", `${status.model}, ${number(model.bytes / 1024, 1)}\u00a0KiB${status.details?.update?.on_trial ? ", on trial" : ""}`],
    ["Method", capital(model.candidate ?? model.method ?? "")],
    ["Trained on", trained],
    ["Lacks", status.lacks.join(", ")],
    ["Since the start", `${number(decisions)} ${decisions === 1 ? "decision" : "decisions"}, ${number(fallbacks)} of them ${fallbacks === 1 ? "a fallback" : "fallbacks"}`],
    ["Controller", `edgerule ${version}`],
  ];
  return card("model", "Model", null,
    html("dl", { class: "facts" }, rows.map(([name, value]) => value && html("div", {}, html("dt", {}, name), html("dd", {}, value)))));
}

/** @param {Live} live */
export function connectionsCard({ status }) {
  const connections = (status.connections ?? []).map(({ name, online, heard, detail }) => html("li", {},
    html("div", {}, html("b", {}, words(name.replace(".", " · "))), html("p", {}, detail)),
    html("div", {},
      html("span", { class: online ? "state good" : "state bad" }, online ? "Online" : "Offline"),
      html("p", {}, heard && `heard ${moment(heard, status.time)}`))));
  const refusals = status.problems.toReversed().map(({ time, topic, cause }) =>
    html("li", {}, html("time", { datetime: time }, moment(time, status.time)), html("div", {}, html("b", {}, topic), html("p", {}, sentence(cause)))));
  return card("connections", "Connections", null,
    connections.length > 0 ? html("ul", { class: "links" }, connections) : note("No broker, device or source is configured, so no readings can arrive."),
    refusals.length > 0 && html("details", {}, html("summary", {}, `Refused input (${refusals.length})`), html("ol", { class: "events grid" }, refusals)));
}
