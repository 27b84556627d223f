// The filters of the table of accuracy.

function filterAccuracy(section) {
  const table = section.querySelector(".errors");
  const heads = [...table.tHead.rows[0].cells].slice(1);
  const rows = [...table.tBodies[0].rows].map((node) =>
    ({ node, name: node.dataset.name.toLowerCase(), text: "" }));

  function draw(values) {
    const wanted = heads.map((head) => [undefined, head.dataset.target].includes(values.get("on")));
    const cellsOf = ({ node }) => [...node.cells].slice(1).filter((_, column) => wanted[column]);
    const counts = (cell) => (values.has("errors") ? cell.matches(".over") : !cell.matches(".quiet"));
    const shown = search(rows.filter((row) => cellsOf(row).some(counts)), values.get("function"));
    // The first drawing of an unfiltered table has nothing to do.
    if (values.size || table.dataset.filtered) {
      table.dataset.filtered = "yes";
      table.tBodies[0].replaceChildren(...shown.map(({ node }) => node));
      for (const row of table.rows) {
        wanted.forEach((isWanted, column) => (row.cells[column + 1].hidden = !isWanted));
      }
      table.style.setProperty("--targets", wanted.filter(Boolean).length);
      table.parentElement.scrollTo(0, 0);
    }
    section.querySelector("[role=status]").textContent = `${thousands(shown.length)} of ${thousands(rows.length)} rows`;
  }

  new Filters(section, ["function", "on", "errors"], draw);
}

if (byId("errors")) filterAccuracy(byId("errors"));
