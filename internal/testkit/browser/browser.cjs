// Opens pages in Chromium, and checks what must hold for every one of them.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const axe = require("axe-core");
const { chromium } = require("playwright-core");

/** @typedef {import("node:test").TestContext} Test */
/** @typedef {import("playwright-core").Page} Page */

const offline = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"];
const screens = { desktop: { width: 1280, height: 900 }, phone: { width: 360, height: 760 } };

/** @param {Test} t */
async function launch(t) {
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: offline });
  t.after(() => browser.close());
  // The zone is none of the sites', so a time that is shown or sent in the browser's is wrong.
  const page = await browser.newPage({ viewport: screens.desktop, locale: "en-GB", timezoneId: "Asia/Kolkata" });
  page.setDefaultTimeout(60_000);
  return page;
}

/**
 * The test fails if the page throws, breaks its content policy, or asks another server for anything.
 * @param {Test} t
 * @param {string} url
 */
async function open(t, url) {
  const page = await launch(t);
  /** @type {string[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(String(error.stack)));
  page.on("console", (line) => line.text().startsWith("Failed to load resource") || faults.push(line.text()));
  page.on("request", (request) => request.url().includes(new URL(url).origin) || faults.push(request.url()));
  t.after(() => assert.deepEqual(faults, []));
  await page.goto(url);
  return page;
}

/**
 * Checks the page on a phone and a desktop, in light and dark. With SCREENSHOTS set to a folder, it keeps pictures.
 * @param {Page} page
 * @param {string} name
 */
async function inspect(page, name) {
  await page.evaluate(axe.source);
  for (const [screen, size] of Object.entries(screens).toReversed()) {
    for (const colorScheme of /** @type {const} */ (["dark", "light"])) {
      await page.setViewportSize(size);
      await page.emulateMedia({ colorScheme });
      await page.evaluate(() => new Promise(requestAnimationFrame));
      const where = `${name}-${screen}-${colorScheme}`;
      const folder = process.env.SCREENSHOTS;
      if (folder) {
        fs.mkdirSync(folder, { recursive: true });
        await page.screenshot({ path: path.join(folder, `${where}.png`), fullPage: true });
      }
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), size.width, `${where} scrolls sideways`);
      assert.doesNotMatch(await page.locator("body").innerHTML(), /NaN|undefined|Infinity|\[object/, where);
      /** @type {axe.AxeResults} */
      const { violations } = await page.evaluate("axe.run({ preload: false })");
      assert.deepEqual(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}: ${nodes[0].failureSummary}`), [], where);
    }
  }
}

/**
 * Waits until a card shows a text.
 * @param {Page} page
 * @param {string} card
 * @param {string | RegExp} text
 */
function shows(page, card, text) {
  return page.getByRole("region", { name: card, exact: true }).getByText(text).first().waitFor();
}

/**
 * @param {Page} page
 * @param {string} card
 * @param {string} label
 */
function press(page, card, label) {
  return page.getByRole("region", { name: card, exact: true }).getByRole("button", { name: label }).click();
}

/**
 * @param {Page} page
 * @param {string} label
 */
function confirm(page, label) {
  return page.getByRole("dialog").getByRole("button", { name: label }).click();
}

module.exports = { confirm, inspect, launch, open, press, shows };
