// Keeps the page up to date with the controller.

import * as api from "./api.js";
import { assetCards } from "./assets.js";
import { decisionsCard } from "./decisions.js";
import { refresh, showFailure, signInForm, whenSignedIn } from "./dialog.js";
import { byId, html, patch } from "./dom.js";
import { flowCard } from "./flows.js";
import { clock, date, foreignZone, sentence, setZone } from "./format.js";
import { lostNotice, notice, statusNotices } from "./notices.js";
import { orderCards } from "./order.js";
import { button, card } from "./parts.js";
import { planCard } from "./plan.js";
import { savingsCard } from "./savings.js";
import { connectionsCard, modelCard } from "./system.js";

/** @import { Access, History, Live, Order } from "./types.js" */

const pollMs = 2000;
// Readings can change a plan every second, and the details are too large to follow that on a phone.
const detailsMinAgeMs = 5000;
const detailsMaxAgeMs = 60_000;

/** @type {{access?: Access, live?: Live, history?: History, order?: Order, locked: boolean, lost: string, unread: string}} */
const state = { locked: false, lost: "", unread: "" };
const details = { revision: "", fetched: 0, busy: false };
let timer = 0;

/**
 * Returns the width that a card has for a chart.
 * @param {string} id
 */
function innerWidth(id) {
  return document.querySelector(`#${id} > .card-head`)?.clientWidth || 300;
}

function signOut() {
  api.signOut();
  refresh();
}

function header() {
  const { live, lost, access, locked } = state;
  const time = live && `${date(live.status.time, { weekday: "short" })} ${clock(live.status.time)}`;
  const session = access?.signed_in ? button("Sign out", signOut, "quiet") : live?.battery && button("Sign in", () => whenSignedIn(refresh), "quiet");
  return [
    html("img", { src: "icon.svg", alt: "", width: 30, height: 30 }),
    html("h1", {}, live?.name || "edgerule"),
    html("p", { class: "clock" },
      !locked && (live || lost) && html("span", { class: lost ? "state bad" : "state good" }, lost ? "Offline" : "Live"),
      html("span", {}, time), html("span", { class: "zone" }, live && foreignZone())),
    session,
  ];
}

function cards() {
  const { live, history, order, access, locked } = state;
  if (locked && access) return [card("sign-in", "Sign in", null, signInForm(access, null, refresh))];
  if (!live) return [];
  const system = [connectionsCard(live), modelCard(live)];
  const battery = live.battery;
  if (!battery) return [...(order ? orderCards(live, order) : []), ...system];
  const past = history
    ? [planCard(live, battery, history, innerWidth("plan")), savingsCard(live, battery, history, innerWidth("savings")), decisionsCard(live, battery, history)]
    : [];
  return [flowCard(live, battery, history), assetCards(live, battery, history), ...past, ...system];
}

function draw() {
  const { live, lost, unread } = state;
  const alarms = Object.keys(live?.status.alarms ?? {}).length;
  document.title = [lost ? "Offline" : alarms > 0 && `(${alarms})`, live?.name, "edgerule"].filter(Boolean).join(" · ");
  document.body.classList.toggle("stale", lost !== "");
  patch(byId("top"), header());
  patch(byId("notices"),
    lost && lostNotice(live, lost),
    live && statusNotices(live),
    !lost && unread && notice("alarm", "The log cannot be read", html("p", {}, sentence(unread))));
  // A chart can measure its card only once that is on the page.
  const widths = () => `${innerWidth("plan")} ${innerWidth("savings")}`;
  const before = widths();
  patch(byId("cards"), cards());
  if (widths() !== before) patch(byId("cards"), cards());
}

/**
 * Fetches the larger part of the page when it has changed. It may be slow, and the status does not wait for it.
 * @param {Live} live
 * @param {boolean} atOnce
 */
async function fetchDetails(live, atOnce) {
  const ageMs = Math.abs(Date.now() - details.fetched);
  const changed = live.revision !== details.revision && (atOnce || ageMs > detailsMinAgeMs);
  if (details.busy || !(changed || ageMs > detailsMaxAgeMs)) return;
  details.busy = true;
  try {
    if (live.battery) state.history = await api.get("history");
    else state.order = await api.get("order");
    details.revision = live.revision;
    details.fetched = Date.now();
    state.unread = "";
  } catch (error) {
    state.unread = error instanceof api.Refusal && !api.needsSignIn(error) ? error.message : "";
  }
  details.busy = false;
  draw();
}

/** @param {boolean} thorough Also asks whether this browser is signed in. */
async function poll(thorough) {
  try {
    if (thorough || !state.access || state.lost) state.access = await api.get("access");
    /** @type {Live} */
    const live = await api.get("live");
    setZone(live.zone);
    Object.assign(state, { live, locked: false, lost: "" });
    fetchDetails(live, thorough);
  } catch (error) {
    if (api.needsSignIn(error)) {
      Object.assign(state, { live: undefined, history: undefined, order: undefined, lost: "", access: { ...state.access, signed_in: false } });
      details.revision = "";
      if (state.locked) return; // drawing again would clear the form's message
      state.locked = true;
    } else {
      state.lost = error instanceof api.Refusal ? error.message : "there is no answer";
    }
  }
  draw();
}

async function keepPolling(thorough = true) {
  clearTimeout(timer);
  await poll(thorough);
  clearTimeout(timer);
  if (!document.hidden) timer = window.setTimeout(() => keepPolling(false), pollMs);
}

/** A link may carry the token. It is taken out of the address, so that it is not bookmarked or shared. */
async function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null) return;
  history.replaceState(null, "", location.pathname);
  await api.signIn(token).catch(showFailure);
}

const start = () => takeToken().then(refresh);

document.addEventListener("redraw", draw);
document.addEventListener("refresh", () => keepPolling());
document.addEventListener("visibilitychange", () => document.hidden || refresh());
addEventListener("resize", draw);
addEventListener("hashchange", start);
start();
