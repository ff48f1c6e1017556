// The four cards: what boot costs, what is due, what tripwires cost, and what is broken.

const sum = (items, key) => items.reduce((total, item) => total + item[key], 0);
const percent = (share) => (share > 0 && share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`);
const due = new Set(data.due.map((place) => nodes[place]));

function card(id, title, summary, items, rowOf, ifEmpty) {
  const heading = element("h2", "", title, span("quiet", summary));
  const content = items.length ? listOf(items, rowOf) : element("p", "quiet", ifEmpty);
  return Object.assign(element("section", "", heading, content), { id });
}

const levelOf = (share) => (share > 1 ? "error" : share > 0.8 ? "warning" : "");

function bootRow(file) {
  const used = file.cap ? ` · ${percent(file.used)} of ${file.cap}` : "";
  const filled = span(levelOf(file.used) || "fine");
  filled.style.width = `${Math.min(100, 100 * file.used)}%`;
  const cost = span("quiet", `≈${number(file.tokens)}${used}`);
  const bar = file.cap && span("bar under", filled);
  return row(byPath.get(file.path), span("", file.path), cost, bar);
}

function rentRow(node) {
  const cost = `≈${node.rent}${due.has(node) ? ", and due" : ""}`;
  return nodeRow(node, span(due.has(node) ? "warning" : "", cost), `if ${node.trigger}`);
}

function findingRow(finding) {
  const place = span("", `${finding.path}:${finding.line}`);
  const said = span("quiet under", `${finding.message}; ${finding.cure}`);
  return row(byPath.get(finding.path), place, span(finding.level, finding.law), said);
}

function showCards() {
  const share = data.bootShare ? `, ${percent(data.bootShare)} of its cap` : "";
  const cost = span(levelOf(data.bootShare), `≈${counted(data.bootTokens, "token")}${share}`);
  const armed = nodes.filter((node) => node.rent);
  armed.sort((a, b) => due.has(b) - due.has(a) || b.rent - a.rent);
  const rent = `≈${counted(sum(armed, "rent"), "token")} a boot`;
  const errors = data.findings.filter((one) => one.level === "error").length;
  const warnings = counted(data.findings.length - errors, "warning");
  const broken = span("", span(errors ? "error" : "", counted(errors, "error")), `, ${warnings}`);
  const dueRow = (node) => nodeRow(node, `since ${node.since}`, "");
  const noneDue = data.notices.join("; ") || "No node has been silent for too long.";
  byId("cards").append(
    card("boot", "Boot", cost, data.boot, bootRow, "Nothing here is always loaded."),
    card("due", "Review queue", `${number(due.size)} silent`, [...due], dueRow, noneDue),
    card("rent", "Tripwire rent", rent, armed, rentRow, "No gotcha has a trigger."),
    card("findings", "Findings", broken, data.findings, findingRow, "Every law holds."),
  );
}
