// DOM helpers. Lyrics and file names enter the DOM only as text nodes, so they are never parsed as HTML.

export const $ = (id) => document.getElementById(id);

/** Create an element. Strings in `children` become text nodes. */
export function createElement(tag, { dataset = {}, ...properties } = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  Object.assign(element.dataset, dataset);
  element.append(...children.flat(2));
  return element;
}

/** Return a `className` made of the keys of `flags` whose values are truthy. */
export function joinClasses(flags) {
  return Object.keys(flags)
    .filter((name) => flags[name])
    .join(" ");
}

export function createToggle(isPressed, properties, ...children) {
  return createElement("button", { ...properties, ariaPressed: String(Boolean(isPressed)) }, ...children);
}

/** Return a button's children: `name` for screen readers only, and `visibleChildren` hidden from them. */
export function createAccessibleContent(name, ...visibleChildren) {
  const label = createElement("span", { className: "visually-hidden" }, name);
  return [label, createElement("span", { ariaHidden: "true" }, ...visibleChildren)];
}

export const isDeepEqual = (a, b) => JSON.stringify(a) === JSON.stringify(b);

const renderKeys = new WeakMap();

/**
 * Render one child of `parent` per item. Only children whose item changed are replaced, so a click in progress on
 * another child still fires. The focus stays on the button at the same index.
 */
export function renderList(parent, items, renderItem) {
  const focusIndex = [...parent.querySelectorAll("button")].indexOf(document.activeElement);
  items.forEach((item, index) => {
    const [oldChild, renderKey] = [parent.children[index], JSON.stringify(item)];
    if (oldChild && renderKeys.get(oldChild) === renderKey) return;
    const child = renderItem(item, index);
    renderKeys.set(child, renderKey);
    if (oldChild) oldChild.replaceWith(child);
    else parent.append(child);
  });
  while (parent.children.length > items.length) parent.lastChild.remove();
  if (focusIndex >= 0 && !parent.contains(document.activeElement)) {
    const buttons = parent.querySelectorAll("button");
    buttons[Math.min(focusIndex, buttons.length - 1)]?.focus({ preventScroll: true });
  }
}

/** Set `field` to `value` only if it differs, because assigning a value moves the caret. */
export function setValue(field, value) {
  if (field.type === "checkbox") field.checked = value;
  else if (field.value !== String(value)) field.value = value;
}

export function bindEnterKey(ids, handler) {
  for (const id of ids) {
    $(id).addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && handler());
  }
}

export const capitalizeText = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Show `message` in the status element `id`. `severity` is "" or "error". */
export function setStatus(id, message = "", severity = "") {
  if ($(id).textContent !== capitalizeText(message)) $(id).textContent = capitalizeText(message);
  $(id).className = `status ${severity}`;
}

export const sleepMs = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Return a random 128-bit id. `crypto.randomUUID` is undefined on a page served over plain HTTP. */
export const generateId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
