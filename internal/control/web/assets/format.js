// Numbers and times as text. Times are in the site's zone, wherever the browser is.

export const minuteMs = 60_000;
export const hourMs = 60 * minuteMs;
export const dayMs = 24 * hourMs;

// The page is in English, so it takes only an English browser's conventions.
const locale = navigator.language.match(/^en(-[A-Z]{2})?\b/)?.[0] ?? "en-GB";
let zone = "UTC";

/** @type {Map<string, Intl.DateTimeFormat>} */
const dateFormats = new Map();
/** @type {Map<string, Intl.NumberFormat>} */
const numberFormats = new Map();

/** @param {string} name */
export function setZone(name) {
  try {
    zone = new Intl.DateTimeFormat(locale, { timeZone: name }).resolvedOptions().timeZone;
  } catch {
    zone = "UTC";
  }
}

/** Returns the site's zone if it is not the browser's. */
export function foreignZone() {
  return zone === new Intl.DateTimeFormat().resolvedOptions().timeZone ? "" : zone;
}

/**
 * @param {number} value
 * @param {Intl.NumberFormatOptions} options
 */
function formatNumber(value, options) {
  const key = JSON.stringify(options);
  const format = numberFormats.get(key) ?? new Intl.NumberFormat(locale, { signDisplay: "negative", ...options });
  numberFormats.set(key, format);
  return format.format(value).replace("-", "−\u2060"); // a line must not break after the sign
}

/**
 * @param {number} value
 * @param {number} most The most decimals.
 * @param {number} least
 */
export function number(value, most = 2, least = 0) {
  return formatNumber(value, { maximumFractionDigits: most, minimumFractionDigits: least });
}

/** @param {number} watts */
export function power(watts) {
  const size = Math.abs(watts);
  if (size < 995) return `${number(Math.round(watts / 10) * 10, 0)}\u00a0W`;
  if (size < 99_950) return `${number(watts / 1e3, 1, 1)}\u00a0kW`;
  if (size < 999_500) return `${number(watts / 1e3, 0)}\u00a0kW`;
  return `${number(watts / 1e6, 2, 1)}\u00a0MW`;
}

/** @param {number} kWh */
export function energy(kWh) {
  return kWh < 1000 ? `${number(kWh, 1)}\u00a0kWh` : `${number(kWh / 1000, 1)}\u00a0MWh`;
}

/** @param {number} value */
export function percent(value) {
  return `${number(value, 0)}\u00a0%`;
}

/** @param {number} value */
export function price(value) {
  const decimals = Math.abs(value) < 1 ? 3 : 2;
  return number(value, decimals, decimals);
}

/**
 * @param {number} amount
 * @param {string} currency A code such as EUR, or anything else, such as "p".
 */
export function money(amount, currency) {
  const decimals = Math.abs(amount) < 1000 ? 2 : 0;
  if (!/^[A-Z]{3}$/.test(currency)) return `${number(amount, decimals, decimals)}\u00a0${currency}`;
  return formatNumber(amount, { style: "currency", currency, maximumFractionDigits: decimals, minimumFractionDigits: decimals });
}

/** @param {Intl.DateTimeFormatOptions} options */
function dateFormat(options) {
  const key = zone + JSON.stringify(options);
  const format = dateFormats.get(key) ?? new Intl.DateTimeFormat(locale, { timeZone: zone, hourCycle: "h23", ...options });
  dateFormats.set(key, format);
  return format;
}

/**
 * @param {number | string} time
 * @param {Intl.DateTimeFormatOptions} options
 */
export function date(time, options = { day: "numeric", month: "short", year: "numeric" }) {
  return dateFormat(options).format(new Date(time));
}

/** @param {number | string} time */
export function clock(time) {
  return date(time, { hour: "2-digit", minute: "2-digit" });
}

/**
 * Returns what the site's clocks read at a time, as "2026-06-10T07:30".
 * @param {number | string} time
 */
export function wallClock(time) {
  const format = dateFormat({ year: "numeric", month: "2-digit", day: "2-digit", hour: "2-digit", minute: "2-digit" });
  const part = Object.fromEntries(format.formatToParts(new Date(time)).map(({ type, value }) => [type, value]));
  return `${part.year}-${part.month}-${part.day}T${part.hour}:${part.minute}`;
}

/**
 * The inverse of wallClock. The second step is for a change of the clocks between the guess and the time.
 * @param {string} text
 */
export function fromWallClock(text) {
  const asUTC = Date.parse(`${text}Z`);
  /** @param {number} guess */
  const improve = (guess) => guess + asUTC - Date.parse(`${wallClock(guess)}Z`);
  return improve(improve(asUTC));
}

/**
 * Gives the day too, unless it is today.
 * @param {number | string} time
 * @param {number | string} now
 */
export function moment(time, now) {
  if (wallClock(time).slice(0, 10) === wallClock(now).slice(0, 10)) return clock(time);
  const near = Math.abs(new Date(time).getTime() - new Date(now).getTime()) < 5 * dayMs;
  return `${date(time, near ? { weekday: "short" } : { day: "numeric", month: "short" })}\u00a0${clock(time)}`;
}

/** @param {string} text */
export function capital(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {string} text */
export function sentence(text) {
  return capital(text) + (text === "" || /[.!?]$/.test(text) ? "" : ".");
}

/**
 * Turns a key such as "hot_water" into words.
 * @param {string} key
 */
export function words(key) {
  return capital(key.replaceAll("_", " "));
}
