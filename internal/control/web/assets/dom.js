// Elements are made from text nodes and attributes, and never from markup, so users' text stays text.

/** @typedef {Node | string | number | null | undefined | false} Leaf */
/** @typedef {Leaf | Leaf[] | Leaf[][]} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>} Attributes */

/** @type {WeakMap<Node, Record<string, (event: Event) => unknown>>} */
const handlers = new WeakMap();

/**
 * An attribute whose value is a function handles the event of that name.
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      handlers.set(element, { ...handlers.get(element), [name]: value });
      element.addEventListener(name, dispatch);
    } else if (value !== undefined && value !== false) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  element.append(...nodesOf(children));
  return element;
}

/** @param {Event} event */
function dispatch(event) {
  handlers.get(/** @type {Node} */ (event.currentTarget))?.[event.type]?.(event);
}

/** @param {Child[]} children */
function nodesOf(children) {
  return children.flat(2).flatMap((child) => {
    if (child === null || child === undefined || child === false || child === "") return [];
    return child instanceof Node ? child : document.createTextNode(String(child));
  });
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Gives parent these children, and keeps the nodes that it can. The focus, a selection and a screen reader's place then stay.
 * @param {Node} parent
 * @param {Child[]} children
 */
export function patch(parent, ...children) {
  const wanted = nodesOf(children);
  wanted.forEach((node, i) => {
    const present = parent.childNodes[i];
    if (!present) {
      parent.appendChild(node);
    } else if (present.nodeName !== node.nodeName) {
      present.replaceWith(node);
    } else if (present instanceof Element && node instanceof Element) {
      patchElement(present, node);
    } else if (present.nodeValue !== node.nodeValue) {
      present.nodeValue = node.nodeValue;
    }
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
}

/**
 * @param {Element} present
 * @param {Element} wanted
 */
function patchElement(present, wanted) {
  for (const name of present.getAttributeNames()) {
    // The user opens and closes a <details>.
    if (!wanted.hasAttribute(name) && name !== "open") present.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (present.getAttribute(name) !== value) present.setAttribute(name, value);
  }
  const events = handlers.get(wanted) ?? {};
  handlers.set(present, events);
  for (const name of Object.keys(events)) present.addEventListener(name, dispatch);
  patch(present, [...wanted.childNodes]);
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** Asks for the page to be drawn again, after a change of what a view remembers. */
export function redraw() {
  document.dispatchEvent(new Event("redraw"));
}
