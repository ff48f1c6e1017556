// The filter, and the list of what it finds.

const chosenTiers = new Set();

// Without case or accents.
const folded = (text) =>
  text
    .toLowerCase()
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "");

const [NO_FIT, IN_TEXT, IN_DESCRIPTION, IN_NAME, IS_NAME] = [0, 1, 2, 3, 4];

// How well a node fits the words. The higher, the better.
function fitOf(node, words) {
  node.folded ??= [
    node.name,
    node.description,
    [node.path, node.frontmatter, ...JSON.parse(node.body).map(textOf)].join(" "),
  ].map(folded);
  const [name, description, text] = node.folded;
  const areIn = (...texts) => words.every((word) => texts.some((part) => part.includes(word)));
  if (name === words.join(" ")) return IS_NAME;
  if (areIn(name)) return IN_NAME;
  if (areIn(name, description)) return IN_DESCRIPTION;
  return areIn(name, description, text) ? IN_TEXT : NO_FIT;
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
