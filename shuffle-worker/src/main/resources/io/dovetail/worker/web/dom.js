// Builds and updates elements. A string only ever becomes a text node or an attribute's value, never markup.

/** @typedef {Node | string | false} Child */
/** @typedef {Record<string, string | number>} Attributes */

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
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, String(value));
  }
  element.append(...children.filter((child) => child !== false));
  return element;
}

/**
 * Gives an element these children by changing only what differs, so that a refresh keeps the focus, the selection and
 * the scroll position. A child with `data-key` stays the same element when others come before it.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function update(parent, ...children) {
  const wanted = children.filter((child) => child !== false).map((it) => (typeof it === 'string' ? new Text(it) : it));
  const keys = new Set(wanted.map(keyOf));
  for (const child of [...parent.children]) {
    if (!keys.has(keyOf(child))) {
      child.remove();
    }
  }
  wanted.forEach((node, index) => {
    const present = parent.childNodes[index];
    if (present?.nodeName === node.nodeName && keyOf(present) === keyOf(node)) {
      copy(node, present);
    } else {
      parent.insertBefore(node, present ?? null);
    }
  });
  [...parent.childNodes].slice(wanted.length).forEach((node) => node.remove());
}

/** @param {Node} node */
function keyOf(node) {
  return node instanceof Element ? node.getAttribute('data-key') : null;
}

/**
 * @param {Node} from
 * @param {Node} to
 */
function copy(from, to) {
  if (from.isEqualNode(to)) {
    return;
  }
  if (from instanceof Element && to instanceof Element) {
    to.getAttributeNames()
      .filter((name) => !from.hasAttribute(name))
      .forEach((name) => to.removeAttribute(name));
    [...from.attributes].forEach(({ name, value }) => to.setAttribute(name, value));
    update(to, ...from.childNodes);
  } else {
    to.nodeValue = from.nodeValue;
  }
}
