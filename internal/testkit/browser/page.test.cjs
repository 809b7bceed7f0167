// The live page in a real browser, on the built programs. .ci/page runs this.

const assert = require("node:assert/strict");
const { once } = require("node:events");
const fs = require("node:fs");
const http = require("node:http");
const path = require("node:path");
const { test } = require("node:test");
const { confirm, inspect, launch, open, press, shows } = require("./browser.cjs");
const { Workplace, dayFromNow, root } = require("./programs.cjs");

const markup = "<img src=x onerror=alert(1)>";

const marketSpec = `kind = "battery"
[data]
timezone = "Europe/Berlin"
[series.price]
column = "price_eur_mwh"
unit = "EUR/MWh"
known = "day-ahead"
published_at = "13:00"
[battery]
capacity_kwh = 2000
charge_kw = 1000
discharge_kw = 1000
`;

/** @param {Workplace} place */
function trainMarket(place) {
  place.write("spec.toml", marketSpec);
  place.write("data.csv", place.edgerule("sample", "market", "--start", dayFromNow(-30), "--rows", String(33 * 24)));
  place.edgerule("train", "spec.toml", "--data", "data.csv", "-o", "model.edgerule");
}

test("the demo shows a home, obeys its controls, and cleans up", async (t) => {
  const place = new Workplace(t);
  const demo = await place.demo("--days", "4", "--speed", "10");
  const page = await open(t, demo.url);
  await shows(page, "Savings", /saved: battery .*, car .*, tank /);
  assert.doesNotMatch(page.url(), /token/);
  assert.equal(await page.locator(".notice, #connections details").count(), 0, "an alarm, or refused input");
  await inspect(page, "home");

  await press(page, "Battery", "Reserve");
  await page.getByRole("slider").fill("30");
  await inspect(page, "dialog");
  await confirm(page, "Set reserve");
  await shows(page, "Battery", /Reserve 30/);

  await press(page, "Battery", "Hold");
  await page.getByRole("radio", { name: "2 h", exact: true }).check();
  await confirm(page, "Start");
  await shows(page, "Battery", /By hand until 1[56]:/);
  await shows(page, "Latest decisions", "Set by hand");
  await press(page, "Battery", "Back to the plan");
  await page.getByText("By hand until").waitFor({ state: "detached" });

  await press(page, "Car", "Next trip");
  await page.getByLabel("Amount").fill("95");
  await page.getByLabel("Leaves at").fill("2026-06-01T06:15");
  await confirm(page, "Set trip");
  await page.getByRole("alert").getByText(/leave/i).waitFor();
  await page.getByLabel("Leaves at").fill("2026-06-04T06:15");
  await inspect(page, "trip");
  await confirm(page, "Set trip");
  await shows(page, "Car", /by Thu.06:15/);
  await press(page, "Car", "Charge now");
  await shows(page, "Car", /Charging 7\.4/);
  await press(page, "Car", "Next trip");
  await confirm(page, "Clear the trip");
  await shows(page, "Car", /by Thu.07:30/);
  await press(page, "Tank", "Hold");
  await confirm(page, "Start");
  await shows(page, "Tank", "By hand until");

  await page.locator(".chart").hover();
  await page.locator(".legend b").first().waitFor();
  await page.locator("#plan summary").click();
  await shows(page, "Plan", "Price: Import");
  await press(page, "Savings", "Months");
  await shows(page, "Savings", "June 2026");

  assert.equal(await demo.stop(), 0);
  assert.deepEqual(fs.readdirSync(place.dir), []);
});

test("a whole site shows each of its assets", async (t) => {
  const place = new Workplace(t);
  place.write("data.csv", place.edgerule("sample", "site", "--start", dayFromNow(-10), "--rows", String(13 * 24)));
  place.edgerule("train", path.join(root, "examples/whole-site.toml"), "-o", "model.edgerule");
  await place.broker();
  const controller = await place.controller();
  place.send();
  const readings = { soc: 64, load: 0.8, solar: 4.2, battery_power: -1400, grid_power: -2000, "car/plugged": true, "tank/temperature": 52 };
  for (const [name, value] of Object.entries(readings)) place.publish(`in/${name}`, value);
  const page = await open(t, `${controller.url}#token=${place.read("state/web-token").trim()}`);
  await shows(page, "Solar", "Producing");
  await press(page, "Car", "Next trip");
  await page.getByLabel("Amount").fill("900");
  await confirm(page, "Set trip");
  await shows(page, "Car", /Will be .* short/);
  await page.getByText("Leave later, ask for less").waitFor();
  await shows(page, "Plan", "Hot water");
  await inspect(page, "site");
  await press(page, "Tank", "Heat now");
  await confirm(page, "Start");
  await shows(page, "Tank", /Heating 3\.0/);
});

test("a home with a car and no battery shows no battery", async (t) => {
  const place = new Workplace(t);
  place.write("spec.toml", `kind = "battery"
data.timezone = "America/New_York"
series.load = { unit = "kW", known = "live" }
car = { max_kw = 7.4, in_load = false, schedule = [{ leave = "07:30", energy_kwh = 10 }] }
[tariff]
currency = "USD"
import.time_of_use = [{ from = "06:00", to = "00:00", price_per_kwh = 0.4 }, { from = "00:00", to = "06:00", price_per_kwh = 0.1 }]
export.fixed_per_kwh = 0`);
  place.edgerule("train", "spec.toml", "-o", "model.edgerule");
  await place.broker();
  const controller = await place.controller();
  const page = await open(t, controller.url);
  await shows(page, "Connections", "Online");
  place.publish("in/load", 0.6);
  place.publish("in/car/plugged", true);
  await shows(page, "Car", /Needs .* by .*07:30/);
  await shows(page, "Right now", "0.400");
  await inspect(page, "car");
  assert.doesNotMatch(await page.locator("main").innerText(), /battery/i);
});

test("without a broker it gives advice, and notices when the controller goes and comes", async (t) => {
  const place = new Workplace(t);
  trainMarket(place);
  const controller = await place.controller("--shadow");
  const page = await open(t, controller.url);
  await page.getByRole("heading", { name: "The state of charge cannot be used" }).waitFor();
  await page.getByText("Check that the inverter").waitFor();
  await page.getByRole("heading", { name: "Shadow mode" }).waitFor();
  await shows(page, "Plan", "There is no plan yet");
  await inspect(page, "alarm");

  await controller.stop();
  const lost = page.getByRole("heading", { name: "The page has lost the controller" });
  await lost.waitFor();
  await inspect(page, "lost");
  await place.controller("--web", new URL(controller.url).host);
  await lost.waitFor({ state: "detached" });
});

test("a market's battery asks for the token before a change", async (t) => {
  const place = new Workplace(t);
  trainMarket(place);
  await place.broker();
  const controller = await place.controller();
  place.send();
  place.publish("in/soc", 50);
  place.publish("limit/charge_w", markup);
  const page = await open(t, controller.url);
  await shows(page, "Plan", "EUR/MWh");
  await shows(page, "Connections", "Online");
  await page.getByText("Refused input").click();
  await shows(page, "Connections", markup);
  await inspect(page, "market");

  await press(page, "Battery", "Charge now");
  await page.getByLabel("Token").fill("a guess");
  await confirm(page, "Sign in");
  await page.getByText("That is not the token").waitFor();
  const token = place.read("state/web-token").trim();
  await page.getByLabel("Token").fill(token);
  await confirm(page, "Sign in");
  await confirm(page, "Start");
  await shows(page, "Battery", "By hand until");
  await shows(page, "Battery", /^Charging \d/);
  assert.ok(!controller.output().includes(token), "the token was logged");
});

test("a battery that sells reserve shows its offers and awards", async (t) => {
  const place = new Workplace(t);
  place.write("data.csv", place.edgerule("sample", "reserve", "--start", dayFromNow(-20), "--rows", String(23 * 24)));
  place.edgerule("train", path.join(root, "examples/reserve-battery.toml"), "--set", "reserve.fcr.offer_at=00:00", "-o", "model.edgerule");
  await place.broker();
  const controller = await place.controller();
  place.send();
  place.publish("in/soc", 50);
  place.publish("award", [{ product: "fcr", start: `${dayFromNow(0)}T00:00:00Z`, end: `${dayFromNow(1)}T00:00:00Z`, power_w: 600_000 }]);
  const page = await open(t, controller.url);
  await shows(page, "Battery", /Owes 600.kW of fcr until/);
  await shows(page, "Battery", /Offers .* fcr for/);
  await shows(page, "Plan", "fcr awarded");
  await inspect(page, "reserve");
  place.publish("limit/discharge_w", 100_000);
  await page.getByRole("heading", { name: "An awarded reserve cannot be kept" }).waitFor();
});

test("another site cannot read, change or frame the page, even with its token", async (t) => {
  const place = new Workplace(t);
  trainMarket(place);
  const controller = await place.controller();
  const token = place.read("state/web-token").trim();
  const other = http.createServer((_, reply) => reply.end("<!doctype html>")).listen(0, "127.0.0.1");
  t.after(() => other.close().closeAllConnections());
  await once(other, "listening");
  const page = await launch(t);
  await page.goto(`http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (other.address()).port}`);
  const outcomes = await page.evaluate(async ([url, secret]) => {
    const frame = Object.assign(document.createElement("iframe"), { src: url });
    await new Promise((resolve) => document.body.appendChild(frame).addEventListener("load", resolve));
    const tries = await Promise.allSettled([
      fetch(`${url}api/live`),
      fetch(`${url}api/set/reserve_percent`, { method: "POST", body: "40", headers: { Authorization: `Bearer ${secret}` } }),
    ]);
    return tries.map(({ status }) => status);
  }, [controller.url, token]);
  assert.deepEqual(outcomes, ["rejected", "rejected"]);
  assert.equal(await page.frameLocator("iframe").locator("#cards").count(), 0);
  const { status } = await (await fetch(`${controller.url}api/live`)).json();
  assert.equal(status.reserve_percent, undefined);
});

test("a shop's order is behind its password, and its names stay text", async (t) => {
  const place = new Workplace(t);
  const items = ["Rye bread", "Croissant", markup, "=1+1"];
  const rows = Array.from({ length: 40 }, (_, day) => items.map((item, i) => `${dayFromNow(day - 40)},${item},${12 * (i + 1) + (day % 7)}`));
  place.write("data.csv", ["date,product,sold", ...rows.flat()].join("\n"));
  place.write("spec.toml", `kind = "inventory"
data.timezone = "UTC"
inventory = { keys = ["product"], demand = "sold", shortage_cost = 2, holding_cost = 1, case_pack = 2 }
resource = [{ name = "oven", limit = 100 }]`);
  place.edgerule("train", "spec.toml", "--data", "data.csv", "-o", "model.edgerule");
  place.write("password", "correct horse\n");
  await place.broker();
  const controller = await place.controller("--web-password-file", "password");
  place.send();
  const page = await open(t, controller.url);
  await page.getByLabel("Password").fill("correct horse");
  await inspect(page, "sign-in");
  await page.keyboard.press("Enter");
  await shows(page, "Latest order", "No request has been answered yet");

  place.publish("request", { id: markup, context: { date: dayFromNow(0) } });
  await page.getByRole("row", { name: markup }).getByText("oven").waitFor();
  assert.equal(await page.locator("main img").count(), 0);
  await inspect(page, "shop");
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Latest order", "Download CSV")]);
  assert.equal(download.suggestedFilename(), `order-${dayFromNow(0)}.csv`);
  assert.match(fs.readFileSync(await download.path(), "utf8"), /,'=1\+1,\d+,/);

  await page.getByRole("button", { name: "Sign out" }).click();
  await page.getByLabel("Password").waitFor();
  assert.equal(await page.getByText("Rye bread").count(), 0);
});
