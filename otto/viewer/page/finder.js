// The filter, and the list of what it finds.

const chosenTiers = new Set();

// Without case or accents.
const folded = (text) =>
  text
    .toLowerCase()
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "");

// How well a node fits: by its very name, in its name, in its description, or in its text.
function fitOf(node, words) {
  node.folded ??= [
    node.name,
    node.description,
    [node.path, node.frontmatter, ...JSON.parse(node.body).map(textOf)].join(" "),
  ].map(folded);
  if (node.folded[0] === words.join(" ")) return 4;
  const holds = (depth) =>
    words.every((word) => node.folded.slice(0, depth).some((text) => text.includes(word)));
  return holds(1) ? 3 : holds(2) ? 2 : holds(3) ? 1 : 0;
}

function find() {
  const words = folded(byId("filter").value).split(/\s+/).filter(Boolean);
  let found = ranked.filter((node) => !chosenTiers.size || chosenTiers.has(node.tier));
  if (words.length) {
    const fits = new Map(found.map((node) => [node, fitOf(node, words)]));
    found = found.filter((node) => fits.get(node)).sort((a, b) => fits.get(b) - fits.get(a));
  }
  if (byId("by-heat").ariaPressed === "true") found.sort((a, b) => b.heat - a.heat);
  const some = found.length < nodes.length ? `${number(found.length)} of ` : "";
  byId("count").textContent = some + counted(nodes.length, "node");
  fill(byId("found"), found, (node) => nodeRow(node, heatOf(node)));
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

function showOrder() {
  const button = byId("by-heat");
  button.disabled = !hasUse;
  button.title = hasUse ? "Heat is how much, and how lately, a node was used" : NO_USE;
  button.onclick = () => {
    button.ariaPressed = button.ariaPressed !== "true";
    find();
  };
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
