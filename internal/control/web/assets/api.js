// Requests to the controller.

const sessionKey = "edgerule-session";
const patienceMs = 6000;

/** The controller has answered, and said no. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} cause
   */
  constructor(status, cause) {
    super(cause);
    this.status = status;
  }
}

/** @param {unknown} error */
export function needsSignIn(error) {
  return error instanceof Refusal && error.status === 401;
}

// A browser that blocks storage throws at any use of it. The session then lasts as long as the page.
let session = "";
try {
  session = localStorage.getItem(sessionKey) ?? "";
} catch { /* see above */ }

/** @param {string} value */
function keepSession(value) {
  session = value;
  try {
    localStorage.setItem(sessionKey, value);
  } catch { /* see above */ }
}

/**
 * @param {string} path
 * @param {string} [body] Makes it a POST.
 */
async function request(path, body) {
  const response = await fetch(`api/${path}`, {
    method: body === undefined ? "GET" : "POST",
    body,
    headers: session ? { Authorization: `Bearer ${session}` } : {},
    signal: AbortSignal.timeout(path === "live" ? patienceMs : 4 * patienceMs),
  });
  if (!response.ok) throw new Refusal(response.status, (await response.text()).trim());
  return response;
}

/** @param {string} path */
export async function get(path) {
  return (await request(path)).json();
}

/** @param {string} secret */
export async function signIn(secret) {
  keepSession(await (await request("session", secret)).text());
}

export function signOut() {
  keepSession("");
}

/**
 * @param {string} setting The topic, without "set/".
 * @param {string | number | object} value
 */
export async function set(setting, value) {
  const path = setting.split("/").map(encodeURIComponent).join("/");
  await request(`set/${path}`, typeof value === "string" ? value : JSON.stringify(value));
}

/**
 * A plain link would not carry the session.
 * @param {string} path
 * @param {string} fileName
 */
export async function download(path, fileName) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await request(path)).blob());
  link.download = fileName;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
