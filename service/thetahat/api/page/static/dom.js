// Building the page. Strings only ever become text nodes, so nothing from a user can become markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const button = (text, onclick, properties = {}) =>
  element("button", { type: "button", onclick, ...properties }, text);

/** The first cell of each row is its heading. Columns from `wideFrom` on are left out on a phone. */
export function table(headings, rows, wideFrom = Infinity) {
  const cell = (tag, scope, content, index) =>
    element(tag, { scope, className: index >= wideFrom ? "wide-only" : "" }, content);
  const head = element("tr", {}, ...headings.map((text, index) => cell("th", "col", text, index)));
  const body = rows.map((cells) =>
    element("tr", {}, ...cells.map((content, index) => cell(index ? "td" : "th", "row", content, index))),
  );
  return element("table", {}, element("thead", {}, head), element("tbody", {}, ...body));
}

/** An error that belongs beside one field of the form. */
export class FieldError extends Error {
  constructor(field, message) {
    super(message);
    this.field = field;
  }
}
