// The four cards: what boot costs, what is due for review, the gotchas, and what is broken.

const due = new Set(data.due.map((index) => nodes[index]));

function card(id, title, summary, items, rowOf, ifEmpty) {
  const heading = element("h2", "", title, span("quiet", summary));
  const content = items.length ? listOf(items, rowOf) : element("p", "quiet", ifEmpty);
  return Object.assign(element("section", "", heading, content), { id });
}

function levelOf(used) {
  if (used > 1) return "error";
  return used > 0.8 ? "warning" : "";
}

function bootFileRow(file) {
  const cells = [span("", file.path), span("quiet", tokensOf(file.tokens))];
  if (!file.share) return row(file, ...cells);
  const filled = span(levelOf(file.used) || "fine");
  filled.style.width = `${Math.min(100, 100 * file.used)}%`;
  const share = span("quiet share", span(levelOf(file.used), file.share));
  return row(file, ...cells, span("under gauge", span("bar", filled), share));
}

function hostRow({ name, tokens, files }) {
  return row(null, span("", name), span("quiet", tokensOf(tokens)), span("quiet under", files));
}

function bootCard() {
  const { tokens, used, share, files, hosts } = data.boot;
  const cost = span(levelOf(used), tokensOf(tokens), share && `, ${share}`);
  const [items, rowOf] = hosts.length ? [hosts, hostRow] : [files, bootFileRow];
  return card("boot", "Boot", cost, items, rowOf, "Nothing here is loaded in every session.");
}

function reviewCard() {
  const dueRow = (node) => nodeRow(node, `unread since ${node.since}`, "");
  const noneDue = hasUse ? "No node has gone unread for too long." : `${NO_USE}.`;
  const ifEmpty = data.notices.join("; ") || noneDue;
  return card("due", "Review queue", `${number(due.size)} due`, [...due], dueRow, ifEmpty);
}

function gotchaRow(node) {
  const { trigger, match, fired } = node.gotcha;
  const facts = [fired && `fired ${number(fired)}×`, node.rent && tokensOf(node.rent)];
  const aside = span("", facts.filter(Boolean).join(" · "), due.has(node) && span("warning", " · due"));
  return nodeRow(node, aside, trigger ? `if ${trigger}` : match.join(", "));
}

// Those that are due come first, then those that fire most, then those that cost most.
function gotchaCard() {
  const gotchas = nodes.filter((node) => node.gotcha && !node.supersededBy);
  gotchas.sort(
    (a, b) => due.has(b) - due.has(a) || b.gotcha.fired - a.gotcha.fired || b.rent - a.rent,
  );
  const fired = gotchas.reduce((total, node) => total + node.gotcha.fired, 0);
  const summary = gotchas.length ? `fired ${counted(fired, "time")}` : "";
  return card("gotchas", "Gotchas", summary, gotchas, gotchaRow, "There are no gotchas.");
}

function findingRow(finding) {
  const place = span("", `${finding.path}:${finding.line}`);
  return row(finding, place, span(finding.level, finding.law), span("quiet under", wordsOf(finding)));
}

function findingsCard() {
  const errors = data.findings.filter((finding) => finding.level === "error").length;
  const warnings = counted(data.findings.length - errors, "warning");
  const summary = span("", span(errors ? "error" : "", counted(errors, "error")), `, ${warnings}`);
  return card("findings", "Findings", summary, data.findings, findingRow, "Nothing is wrong.");
}

function showCards() {
  byId("cards").append(bootCard(), reviewCard(), gotchaCard(), findingsCard());
}
