"use strict";
// The data, and the few elements that everything is made of. Text goes in only as text nodes.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const nodes = data.nodes;
// What the reader can open: the nodes, and the parts of boot that Otto generates.
const byPath = new Map([...data.generated, ...nodes].map((page) => [page.path, page]));
const hasUse = nodes.some((node) => node.heat || node.isRead);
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
const tokensOf = (count) => `≈${counted(count, "token")}`;
const heatOf = (node) => (node.heat ? `heat ${node.heat.toFixed(2)}` : "");
const NO_USE = "No use is on record yet";

// `#PATH` opens a node, `#PATH:12` at a line, and `#PATH/setup` at a heading.
function hashOf({ path, line, anchor }) {
  const hash = `#${encodeURIComponent(path)}`;
  if (line) return `${hash}:${line}`;
  return anchor ? `${hash}/${encodeURIComponent(anchor)}` : hash;
}

// An anchor has no dot, so a path that was typed with plain slashes, `#notes/a.md`, stays whole.
function placeOf(hash) {
  const [, path, line, anchor] = /^#?(.*?)(?::(\d+)|\/([^/.]*))?$/s.exec(hash);
  try {
    return { path: decodeURIComponent(path), line: +line, anchor: decodeURIComponent(anchor ?? "") };
  } catch {
    return { path }; // a `%` that is no escape
  }
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter(Boolean));
  return made;
}

const span = (className, ...children) => element("span", className, ...children);
const dot = (tier) => span(`dot ${tier}`);

function linkTo(place, className, ...children) {
  return Object.assign(element("a", className, ...children), { href: hashOf(place) });
}

// A line of a list, which opens a place if the page has it.
function row(place, ...cells) {
  const page = byPath.get(place?.path);
  const line = page ? linkTo(place, "row", ...cells) : span("row", ...cells);
  return Object.assign(line, { title: page?.description ?? "" });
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
  rows.forEach((line, index) => (line.tabIndex = from + index === 0 ? 0 : -1));
  if (!from) list.replaceChildren();
  list.append(...rows.map((line) => element("li", "", line)));
  return list;
}

const listOf = (items, rowOf) => fill(element("ul", "rows"), items, rowOf);
