// The reading pane.

const MOST_SHOWN = 100_000; // characters at a time, since a huge note would freeze the page

function spanOf([kind, text, target]) {
  return kind === "link" ? linkTo(nodes[target], "", text) : span(kind, text);
}

function factsOf(node) {
  const use = node.since && `${node.isRead ? "read" : "no read since"} ${node.since}`;
  const heat = node.heat && `heat ${node.heat.toFixed(2)}`;
  const facts = [node.tier, node.path, `≈${counted(node.tokens, "token")}`, use, heat];
  return facts.filter(Boolean).join(" · ");
}

function neighbours(id, title, some) {
  const heading = element("h3", "", `${title} `, span("quiet", number(some.length)));
  return [
    heading,
    Object.assign(
      listOf(some, (node) => nodeRow(node)),
      { id },
    ),
  ];
}

// Adds the start of the spans to the body, and a button for the rest.
function extend(body, spans) {
  let [at, room] = [0, MOST_SHOWN];
  for (; at < spans.length && spans[at][1].length <= room; at++) {
    room -= spans[at][1].length;
    body.append(spanOf(spans[at]));
  }
  if (at === spans.length) return body;
  const [kind, text, target] = spans[at];
  const more = element("button", "", "Show more");
  more.onclick = () => {
    more.remove();
    extend(body, [[kind, text.slice(room), target], ...spans.slice(at + 1)]);
  };
  body.append(spanOf([kind, text.slice(0, room), target]), more);
  return body;
}

function showNode(node) {
  const head = node.spans.find(([kind]) => kind === "front");
  const summary = element("summary", "quiet", "Frontmatter");
  const body = extend(element("div", "body"), node.spans.slice(head ? 1 : 0));
  const opening = body.firstChild?.firstChild;
  opening?.deleteData(0, /^\n*/.exec(opening.data)[0].length);
  const findings = data.findings.filter((one) => one.path === node.path);
  const untold = findings.splice(10).length;
  byId("reader").replaceChildren(
    element("h2", "", dot(node.tier), node.name),
    node.supersededBy ? element("p", "warning", `Superseded by ${node.supersededBy}.`) : "",
    element("p", "", node.description),
    element("p", "quiet", factsOf(node)),
    ...findings.map((one) =>
      element("p", one.level, `Line ${one.line}: ${one.message}; ${one.cure}`),
    ),
    untold ? element("p", "quiet", `And ${untold} more findings.`) : "",
    head ? element("details", "", summary, spanOf(head)) : "",
    body,
    ...neighbours("links", "Links", node.links),
    ...neighbours("backlinks", "Backlinks", node.backlinks),
  );
  byId("reader").scrollTop = 0;
}
