// Builds elements. Strings become text nodes, so no name from a file or a topic is ever read as HTML.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function row(name, ...controls) {
  const label = element("span", { className: "name", title: name }, name);
  return element("label", { className: "row" }, label, ...controls);
}
