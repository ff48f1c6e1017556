// The reading pane.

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

function showNode(node) {
  const front = element("details", "", element("summary", "quiet", "Frontmatter"));
  const body = element("div", "body");
  for (const one of node.spans) (one[0] === "front" ? front : body).append(spanOf(one));
  body.firstChild?.firstChild.deleteData(0, /^\n*/.exec(body.firstChild.textContent)[0].length);
  const findings = data.findings.filter((one) => one.path === node.path).slice(0, 10);
  byId("reader").replaceChildren(
    element("h2", "", dot(node.tier), node.name),
    element("p", "", node.description),
    element("p", "quiet", factsOf(node)),
    ...findings.map((one) =>
      element("p", one.level, `Line ${one.line}: ${one.message}; ${one.cure}`),
    ),
    front.children.length > 1 ? front : "",
    body,
    ...neighbours("links", "Links", node.links),
    ...neighbours("backlinks", "Backlinks", node.backlinks),
  );
  byId("reader").scrollTop = 0;
}
