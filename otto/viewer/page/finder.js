// The filter, and the list of what it finds.

const chosenTiers = new Set();

// The text in lower case, and without accents.
const folded = (text) =>
  text
    .toLowerCase()
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "");

// How well a node fits the words: 4 if they are its name, 3 if they are all in its name, 2 in its
// name and description, 1 in those and its text, and otherwise 0.
function fitOf(node, words) {
  node.folded ??= [
    node.name,
    node.description,
    node.path + node.spans.map(([, text]) => text).join(""),
  ].map(folded);
  if (node.folded[0] === words.join(" ")) return 4;
  const holds = (depth) =>
    words.every((word) => node.folded.slice(0, depth).some((text) => text.includes(word)));
  if (holds(1)) return 3;
  if (holds(2)) return 2;
  return holds(3) ? 1 : 0;
}

function find() {
  const words = folded(byId("filter").value).split(/\s+/).filter(Boolean);
  let found = ranked.filter((node) => !chosenTiers.size || chosenTiers.has(node.tier));
  if (words.length) {
    const fits = new Map(found.map((node) => [node, fitOf(node, words)]));
    found = found.filter((node) => fits.get(node)).sort((a, b) => fits.get(b) - fits.get(a));
  }
  const share = found.length < nodes.length ? `${number(found.length)} of ` : "";
  byId("count").textContent = share + counted(nodes.length, "node");
  fill(byId("found"), found, (node) => nodeRow(node, node.heat ? node.heat.toFixed(2) : ""));
  byId("found").scrollTop = 0;
  map.found = new Set(found);
  markOpen();
}

function markOpen() {
  for (const link of byId("found").querySelectorAll("a")) {
    link.ariaCurrent = map.open && link.hash === hashOf(map.open) ? "true" : null;
  }
  redraw();
}

function showTiers() {
  for (const tier of data.tiers) {
    const count = nodes.filter((node) => node.tier === tier).length;
    const button = element("button", "", dot(tier), `${tier} `, span("quiet", number(count)));
    button.ariaPressed = false;
    button.onclick = () => {
      if (!chosenTiers.delete(tier)) chosenTiers.add(tier);
      button.ariaPressed = chosenTiers.has(tier);
      find();
    };
    if (count) byId("tiers").append(button);
  }
}
