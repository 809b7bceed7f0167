// What needs attention: a lost controller, alarms, and shadow mode.

import { adviceOn } from "./advice.js";
import { html } from "./dom.js";
import { moment, sentence } from "./format.js";
import { icon } from "./parts.js";

/** @import { Child } from "./dom.js" */
/** @import { Live } from "./types.js" */

/**
 * @param {"lost" | "alarm" | "info"} style
 * @param {string} title
 * @param {Child[]} body
 */
export function notice(style, title, ...body) {
  return html("div", { class: `notice ${style}` }, icon(style === "info" ? "info" : "alarm"), html("div", {}, html("h2", {}, title), ...body));
}

/**
 * @param {Live | undefined} live The last that was heard.
 * @param {string} cause
 */
export function lostNotice(live, cause) {
  const age = live ? `What you see is from ${moment(live.status.time, Date.now())}.` : "";
  return notice("lost", "The page has lost the controller",
    html("p", {}, `${sentence(cause)} ${age}`),
    html("p", {}, html("b", {}, "What to do: "), "Check your network, and that the controller runs. The page keeps trying."));
}

/** @param {Live} live */
export function statusNotices({ status }) {
  const alarms = Object.entries(status.alarms).map(([key, cause]) => {
    const { title, advice } = adviceOn(key);
    return notice("alarm", title, html("p", {}, `${sentence(cause)} `, html("code", {}, key)), html("p", {}, html("b", {}, "What to do: "), advice));
  });
  const shadow = status.shadow && notice("info", "Shadow mode", html("p", {}, "The controller plans and logs, and sends no commands. That goes for your changes here too."));
  return [...alarms, shadow];
}
