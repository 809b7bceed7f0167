// The latest decisions, with those that repeat the one before left out.

import { activity, noiseW, reasonOf } from "./assets.js";
import { html } from "./dom.js";
import { moment, power, sentence, words } from "./format.js";
import { card, note } from "./parts.js";

/** @import { History, Live, Nameplate } from "./types.js" */

const shown = 6;
// A change of power by this share of an asset's rating is listed, even if the reason stays.
const notableShare = 0.4;

/**
 * @param {Live} live
 * @param {Nameplate} battery
 * @param {History} history
 */
export function decisionsCard(live, battery, history) {
  const noise = noiseW(battery);
  /** @type {Map<string, {key: string, powerW: number}>} */
  const last = new Map();
  const changes = [];
  for (const decision of history.decisions.toReversed()) {
    const commands = Object.entries({ ...decision.assets, ...(battery.absent ? {} : { battery: decision }) });
    for (const [name, command] of commands) {
      const negligible = decision.mode !== "follow_load" && command.sort === "battery" && command.power_w !== 0 && Math.abs(command.power_w) < noise;
      if (negligible && command.source === "plan") continue;
      const follows = name === "battery" && decision.mode === "follow_load" && !command.reason.startsWith("holding");
      const plain = follows || command.sort === "solar" || Math.abs(command.power_w) < noise;
      let doing = follows ? "Following the load" : activity(command.sort, command.power_w, noise);
      if (command.sort === "solar") doing = "Producing";
      const key = `${doing} ${command.reason}`;
      const before = last.get(name);
      const ratingW = live.status.assets?.[name]?.max_power_w ?? battery.discharge_w;
      if (before?.key === key && (plain || Math.abs(command.power_w - before.powerW) < notableShare * ratingW)) continue;
      last.set(name, { key, powerW: command.power_w });
      changes.push(html("li", { class: command.sort },
        html("time", { datetime: decision.time }, moment(decision.time, live.status.time)),
        html("div", {},
          html("b", {}, commands.length > 1 && `${words(name)} · `, doing, !plain && ` ${power(Math.abs(command.power_w))}`),
          command.source === "fallback" && html("span", { class: "caution" }, "Fallback"),
          html("p", {}, sentence(reasonOf(command))))));
    }
  }
  const list = changes.length > 0 ? html("ol", { class: "events" }, changes.slice(-shown).toReversed()) : note("Nothing has been decided yet.");
  return card("decisions", "Latest decisions", null, list);
}
