"use strict";
// The data, and the few elements that everything is made of. Text goes in only as text nodes.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const nodes = data.nodes;
const byPath = new Map(nodes.map((node) => [node.path, node]));
const ROWS = 100;

const namesakes = new Map();
for (const node of nodes) namesakes.set(node.name, (namesakes.get(node.name) ?? 0) + 1);
for (const node of nodes) {
  node.backlinks = [];
  node.label = namesakes.get(node.name) > 1 ? node.path : node.name;
}
for (const node of nodes) {
  node.links = node.links.map((place) => nodes[place]);
  for (const target of node.links) target.backlinks.push(node);
}

// What loads first comes first, and then what is used most.
const ranked = [...nodes].sort(
  (a, b) => data.tiers.indexOf(a.tier) - data.tiers.indexOf(b.tier) || b.heat - a.heat,
);

const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const hashOf = (node) => `#${encodeURIComponent(node.path)}`;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter(Boolean));
  return made;
}

const span = (className, ...children) => element("span", className, ...children);
const dot = (tier) => span(`dot ${tier}`);

function linkTo(node, className, ...children) {
  return Object.assign(element("a", className, ...children), { href: hashOf(node) });
}

// A line of a list, which opens its node if it has one.
function row(node, ...cells) {
  const line = node ? linkTo(node, "row", ...cells) : span("row", ...cells);
  return Object.assign(line, { title: node?.description ?? "" });
}

function nodeRow(node, aside = "", under = node.description) {
  const name = span("", dot(node.tier), node.label);
  return row(node, name, span("quiet", aside), under && span("quiet under", under));
}

// Shows the items a hundred at a time. A list is one stop of the Tab key, and arrows move in it.
function fill(list, items, rowOf, from = 0) {
  const rows = items.slice(from, from + ROWS).map(rowOf);
  const left = items.length - from - ROWS;
  if (left > 0) {
    const more = element("button", "", `${number(left)} more`);
    more.onclick = () => {
      more.parentNode.remove();
      fill(list, items, rowOf, from + ROWS);
      list.children[from + ROWS].firstChild.focus();
    };
    rows.push(more);
  }
  rows.forEach((one, at) => (one.tabIndex = from + at ? -1 : 0));
  if (!from) list.replaceChildren();
  list.append(...rows.map((one) => element("li", "", one)));
  return list;
}

const listOf = (items, rowOf) => fill(element("ul", "rows"), items, rowOf);
