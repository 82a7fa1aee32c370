const report = JSON.parse(byId("report").textContent);

function showFigures() {
  const { nodes, copied_bytes: after, unplanned_bytes: before, arena_bytes: arena, peak_live_bytes: bound } = report;
  const percent = (share) => `${Number((100 * share).toFixed(2))}%`;
  document.title = `${report.title}: memory map`;
  byId("title").textContent = report.title;
  byId("subtitle").textContent =
    `Kernels: ${formatCount(nodes.kernels)}, with ${report.strides} strides. ` +
    `Movement nodes: ${formatCount(nodes.moves)}. Folded nodes: ${formatCount(nodes.folded)}.`;
  for (const [name, bytes, note] of [
    ["Moved before planning", before, "if each movement node but a reshape copied"],
    ["Moved after planning", after, before ? `${percent(after / before)} of that, in each run` : "in each run"],
    ["Arena", arena, arena > bound && bound ? `${percent(arena / bound - 1)} above its lower bound` : "at its lower bound"],
    ["Lower bound", bound, "the most that is live at one step"],
  ]) {
    const figure = add(byId("figures"), "div");
    add(figure, "dt", {}, name);
    add(add(figure, "dd", { title: `${formatCount(bytes)} bytes` }, formatSize(bytes)), "small", {}, note);
  }
}

// Each column is a heading, a class, and a function from an item to text. Returns the rows.
function showTable(section, heading, items, columns) {
  if (!items.length) return [];
  add(section, "h2", {}, `${heading} (${formatCount(items.length)})`);
  const table = add(section, "table");
  const head = add(table, "tr");
  for (const [name, kind] of columns) add(head, "th", { class: kind }, name);
  return items.map((item) => {
    const row = add(table, "tr");
    for (const [, kind, getText] of columns) add(row, "td", { class: kind }, getText(item));
    return row;
  });
}

showFigures();
const copyRows = showTable(byId("copies"), "Copies that remain", report.copies, [
  ["Size", "number", (copy) => formatSize(copy.bytes)],
  ["Step", "number", (copy) => (copy.once ? "once" : formatCount(copy.step))],
  ["Node", "long", (copy) => copy.node],
  ["Operator", "", (copy) => copy.op],
  ["Why", "long", (copy) => copy.explanation],
]);
showTable(byId("unimported"), "Movement nodes that stay kernels", report.unimported, [
  ["Node", "long", (node) => node.node],
  ["Operator", "", (node) => node.op],
  ["Why", "long", (node) => node.why],
]);

const map = new MemoryMap(byId("map"), report, (drawn) => {
  byId("reset").disabled = drawn.window === drawn.whole && !drawn.isFound;
});
copyRows.forEach((row, i) => {
  const showCopy = () => {
    map.showCopy(report.copies[i]);
    byId("controls").scrollIntoView({ behavior: "smooth" });
  };
  row.tabIndex = 0;
  row.addEventListener("click", showCopy);
  row.addEventListener("keydown", (event) => event.key === "Enter" && showCopy());
});
byId("search").addEventListener("input", (event) => {
  const wanted = event.target.value.toLowerCase();
  map.find(wanted ? (tensor) => tensor.name.toLowerCase().includes(wanted) : null);
});
byId("reset").addEventListener("click", () => {
  byId("search").value = "";
  map.isFound = null;
  map.show(map.whole);
});
