// The dialog that asks for a change, and the sign-in that a change needs.

import * as api from "./api.js";
import { byId, html } from "./dom.js";
import { sentence } from "./format.js";
import { button } from "./parts.js";

/** @import { Child } from "./dom.js" */
/** @import { Access } from "./types.js" */

const dialog = /** @type {HTMLDialogElement} */ (byId("dialog"));

/** Asks for the controller's state at once. */
export function refresh() {
  document.dispatchEvent(new Event("refresh"));
}

/** @param {unknown} error */
function explain(error) {
  if (error instanceof api.Refusal) return sentence(error.message);
  return "The controller did not answer. Check the page before you try again.";
}

/**
 * Returns a form that shows why submit failed, if it does.
 * @param {Child[]} fields
 * @param {Child} buttons
 * @param {(values: FormData) => Promise<unknown>} submit
 */
function form(fields, buttons, submit) {
  /** @param {Event} event */
  async function send(event) {
    event.preventDefault();
    const element = /** @type {HTMLFormElement} */ (event.currentTarget);
    const failure = /** @type {HTMLElement} */ (element.querySelector(".failure"));
    failure.textContent = "";
    try {
      await submit(new FormData(element));
      refresh();
    } catch (error) {
      failure.textContent = explain(error);
    }
  }
  return html("form", { submit: send }, ...fields, html("p", { class: "failure", role: "alert" }), html("div", { class: "buttons" }, buttons));
}

/**
 * @param {string} title
 * @param {Child[]} body
 */
function show(title, ...body) {
  dialog.replaceChildren(html("div", {}, html("h2", { id: "dialog-title" }, title), ...body));
  if (!dialog.open) dialog.showModal();
  /** @type {HTMLElement | null} */ (dialog.querySelector("input:checked, input:not([type=radio], [hidden]), button"))?.focus();
}

const cancelButton = () => button("Cancel", () => dialog.close());

/**
 * @param {Access} access
 * @param {Node | null} otherButton
 * @param {() => unknown} then
 */
export function signInForm(access, otherButton, then) {
  const hint = access.token_file && [
    html("p", {}, "Changes need this controller’s token. To see it, run this on its machine:"),
    html("pre", {}, `sudo cat '${access.token_file.replaceAll("'", "'\\''")}'`),
  ];
  const field = html("label", {}, access.token_file ? "Token" : "Password",
    html("input", { type: "password", name: "secret", required: true, autocomplete: "current-password" }));
  const forPasswordManagers = html("input", { type: "text", name: "username", autocomplete: "username", value: "edgerule", hidden: true });
  return form([hint, forPasswordManagers, field], [otherButton, html("button", { class: "primary" }, "Sign in")], async (values) => {
    await api.signIn(String(values.get("secret")));
    then();
  });
}

/**
 * Calls then, after a sign-in if that is needed.
 * @param {() => unknown} then
 */
export async function whenSignedIn(then) {
  try {
    /** @type {Access} */
    const access = await api.get("access");
    if (access.signed_in) {
      await then();
      return;
    }
    show("Sign in", signInForm(access, cancelButton(), () => {
      dialog.close();
      whenSignedIn(then);
    }));
  } catch (error) {
    showFailure(error);
  }
}

/** @param {unknown} error */
export function showFailure(error) {
  show("That did not work", html("p", { class: "failure" }, explain(error)), html("div", { class: "buttons" }, button("Close", () => dialog.close())));
}

/**
 * Asks for a change, and stays open with the cause if the controller refuses it.
 * @param {string} title
 * @param {Child[]} fields
 * @param {string} verb
 * @param {(values: FormData) => Promise<unknown>} submit
 */
export function ask(title, fields, verb, submit) {
  return whenSignedIn(() => show(title, form(fields, [cancelButton(), html("button", { class: "primary" }, verb)], async (values) => {
    await submit(values);
    dialog.close();
  })));
}

/**
 * Makes a change that needs no question.
 * @param {string} setting
 * @param {string} value
 */
export function change(setting, value) {
  return whenSignedIn(async () => {
    await api.set(setting, value);
    dialog.close();
    refresh();
  });
}
