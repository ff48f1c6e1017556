// The reading pane.

const reader = byId("reader");
const MOST_SHOWN = 100_000; // characters shown at first, since a huge note is slow to lay out
const MOST_FINDINGS = 10;

const findingsIn = (page) => data.findings.filter((finding) => finding.path === page.path);
const wordsOf = (finding) => `${finding.message}; ${finding.cure}`;

function factsOf(node) {
  const use = hasUse && node.since && `${node.isRead ? "read" : "no read since"} ${node.since}`;
  const facts = [node.tier, node.path, tokensOf(node.tokens), use, heatOf(node)];
  return facts.filter(Boolean).map((fact) => span("", fact));
}

function gotchaFacts({ trigger, match, unless, branch, adds, needs, then, symptom, always, fired }) {
  const codes = (texts) => texts.map((text) => element("code", "", text));
  const canStop = match.length && (needs.length || !then.length);
  const once = needs.length ? "once after each edit" : "once in each context window";
  const facts = [
    ["Trigger", trigger ? [trigger] : []],
    ["Match", codes(match)],
    ["Unless", codes(unless)],
    ["Branch", codes(branch)],
    ["Adds", codes(adds)],
    ["Needs", codes(needs)],
    ["Then", codes(then)],
    ["Stops", canStop ? [always ? "every time" : once] : []],
    ["Symptom", codes(symptom)],
    ["Fired", [firesOf({ match, symptom, fired })]],
  ];
  const given = facts.filter(([, values]) => values.length);
  const rows = given.map(([name, values]) => [element("dt", "", name), element("dd", "", ...values)]);
  return element("dl", "", ...rows.flat());
}

function firesOf({ match, symptom, fired }) {
  if (fired) return counted(fired, "time");
  return match.length || symptom.length ? "not yet" : "not yet; it has no match or symptom";
}

function findingLinks(page) {
  const findings = findingsIn(page);
  const links = findings.slice(0, MOST_FINDINGS).map((finding) => {
    return linkTo(finding, `finding ${finding.level}`, `Line ${finding.line}: ${wordsOf(finding)}`);
  });
  const more = findings.length - links.length;
  return more ? [...links, element("p", "quiet", `And ${counted(more, "more finding")}.`)] : links;
}

function neighbours(id, title, linked) {
  if (!linked.length) return [];
  const heading = element("h3", "", `${title} `, span("quiet", number(linked.length)));
  const list = listOf(linked, (node) => nodeRow(node));
  return [heading, Object.assign(list, { id })];
}

function bodyOf(page, isWhole) {
  const budget = { left: isWhole ? Infinity : MOST_SHOWN };
  const body = element("div", "body", rendered(JSON.parse(page.body), budget));
  if (budget.left < 0) {
    const button = body.appendChild(element("button", "rest", "Show the rest"));
    button.onclick = () => body.replaceWith(bodyOf(page, true));
  }
  return body;
}

function nodeParts(node, isWhole) {
  const summary = element("summary", "quiet", "Frontmatter");
  return [
    element("h2", "", dot(node.tier), node.name),
    node.supersededBy && element("p", "warning", `Superseded by ${node.supersededBy}.`),
    node.description && element("p", "", node.description),
    element("p", "quiet facts", ...factsOf(node)),
    node.gotcha && gotchaFacts(node.gotcha),
    ...findingLinks(node),
    node.frontmatter && element("details", "", summary, codeBlock(node.frontmatter, 1)),
    bodyOf(node, isWhole),
    ...neighbours("links", "Links", node.links),
    ...neighbours("backlinks", "Backlinks", node.backlinks),
  ];
}

function generatedParts(page, isWhole) {
  return [
    element("h2", "", page.path),
    element("p", "quiet", "Otto generates this text, and boot loads it."),
    ...findingLinks(page),
    bodyOf(page, isWhole),
  ];
}

function showPage(page, isWhole) {
  const parts = page.tier ? nodeParts(page, isWhole) : generatedParts(page, isWhole);
  reader.replaceChildren(...parts.filter(Boolean));
}

function showMissing(path) {
  if (!path) return reader.replaceChildren(element("p", "quiet", "There are no nodes here."));
  const cause = `${path} is not on this page. It may have been renamed or removed.`;
  reader.replaceChildren(element("h2", "", "No such note"), element("p", "", cause));
}

// Marks a line of the open page, and puts its findings above it. Returns what to scroll to.
function markLine(page, line) {
  const starts = [...reader.querySelectorAll("[data-line]")];
  const start = starts.findLast((made) => +made.dataset.line <= line);
  if (!start) return null;
  start.closest("details")?.setAttribute("open", "");
  const findings = findingsIn(page).filter((finding) => finding.line === line);
  const callouts = findings.map((finding) => {
    return span(`callout ${finding.level}`, `Line ${line}: ${wordsOf(finding)}`);
  });
  if (start.matches(".line-end")) {
    start.replaceChildren(...(callouts.length ? callouts : start.childNodes));
  } else if (start.matches("tr")) {
    const cell = Object.assign(element("td", "", ...callouts), { colSpan: start.children.length });
    if (callouts.length) start.before(element("tr", "", cell));
  } else {
    start.before(...callouts);
  }
  if (!start.matches(".line-end")) start.classList.add("marked");
  return callouts[0] ?? start;
}

// Marks a heading or a block of the open page, and returns it. If there is none, the page says so.
function markAnchor(anchor) {
  const anchored = [...reader.querySelectorAll("[data-anchor]")];
  const target = anchored.find((made) => made.dataset.anchor === anchor);
  if (target) target.classList.add("marked");
  else reader.firstChild.after(element("p", "warning", "The heading in that link is not here."));
  return target;
}
