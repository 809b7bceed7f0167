// What a market's battery has bid, offered and been awarded.

import { date, moment, number, power, price } from "./format.js";

/** @import { Block, History, Live } from "./types.js" */

/**
 * @typedef {object} Product
 * @property {string} name
 * @property {Block[]} awarded Those that have not ended, in order.
 * @property {Block[]} offered Those of the latest offer that are still ahead.
 * @property {string} [gate]
 */

/**
 * Returns each reserve product that was held, is awarded or is offered.
 * @param {Live} live
 * @param {History | undefined} history
 * @returns {Product[]}
 */
export function productsOf({ status: { awards = [], time } }, history) {
  const offers = history?.plans.offer?.products ?? [];
  const held = (history?.slots ?? []).flatMap((slot) => Object.keys(slot.held_wh ?? {}));
  const names = new Set([...held, ...[...awards, ...offers].map(({ product }) => product)]);
  return [...names].sort().map((name) => {
    const offer = offers.find(({ product }) => product === name);
    return {
      name, gate: offer?.gate,
      awarded: awards.filter(({ product }) => product === name).sort((a, b) => Date.parse(a.start) - Date.parse(b.start)),
      offered: (offer?.blocks ?? []).filter((block) => Date.parse(block.start) > Date.parse(time)),
    };
  });
}

/**
 * @param {Product} product
 * @param {string} now
 */
function awardFact({ name, awarded }, now) {
  const [first] = awarded;
  if (!first) return undefined;
  if (Date.parse(first.start) > Date.parse(now)) return `Owes ${power(first.power_w)} of ${name} from ${moment(first.start, now)}`;
  let end = first.end;
  for (const block of awarded) {
    if (Date.parse(block.start) === Date.parse(end) && block.power_w === first.power_w) end = block.end;
  }
  return `Owes ${power(first.power_w)} of ${name} until ${moment(end, now)}`;
}

/**
 * An offer is news until its day has an award.
 * @param {Product} product
 * @param {string} now
 */
function offerFact({ name, awarded, offered, gate }, now) {
  if (!gate || offered.length === 0 || awarded.some((block) => Date.parse(block.end) > Date.parse(offered[0].start))) return undefined;
  const mostW = Math.max(...offered.map((block) => block.power_w));
  const offer = `${mostW > 0 ? `up to ${power(mostW)} of` : "no"} ${name} for ${date(offered[0].start, { weekday: "short" })}`;
  return Date.parse(gate) > Date.parse(now) ? `Offers ${offer}, final at ${moment(gate, now)}` : `Offered ${offer}, with no award`;
}

/**
 * Returns what a market's battery has bid, what it owes and offers, and how many cycles it has left.
 * @param {Live} live
 * @param {History | undefined} history
 */
export function marketFacts(live, history) {
  const { cycles, time } = live.status;
  const bid = history?.plans.bid;
  const buys = bid?.bands?.findLast((band) => band.power_w < 0);
  const sells = bid?.bands?.find((band) => band.power_w > 0);
  const terms = [buys && `charges below ${price(buys.price)}`, sells && `discharges above ${price(sells.price)}`].filter(Boolean);
  return [
    bid && terms.length > 0 && `Bid for ${moment(bid.start, time)}: ${terms.join(", ")} ${bid.price_unit}`,
    ...productsOf(live, history).flatMap((product) => [awardFact(product, time), offerFact(product, time)]),
    cycles && `${number(cycles.left, 0)} cycles left until ${date(cycles.until)}`,
  ];
}
