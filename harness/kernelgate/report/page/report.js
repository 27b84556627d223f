// The list of cases. The address's fragment holds its filters, so every view has a link.
// Text from the run reaches the page only as text nodes, never as markup.
"use strict";

const PAGE_SIZE = 100;
const FORM_FILTERS = ["q", "result", "target", "suite"];
const LINK_FILTERS = ["case", "cause", "gate"];

const byId = (id) => document.getElementById(id);
const { rows, kinds, logs, strings } = JSON.parse(byId("data").textContent);

// A view of one row of `_row` in html.py, whose numbers point into the other three tables.
// Nothing is unpacked until it is asked for, so a page of 100,000 cases opens quickly.
class Case {
  constructor(row) { this.row = row; }
  get case() { return strings[this.row[0]]; }
  get suite() { return kinds[this.row[1]][0]; }
  get target() { return kinds[this.row[1]][1]; }
  get result() { return kinds[this.row[1]][2]; }
  get label() { return kinds[this.row[1]][3]; }
  get gate() { return kinds[this.row[1]][4]; }
  get millis() { return this.row[2]; }
  get message() { return strings[this.row[3]]; }
  get cause() { return String(this.row[4] ?? ""); }
  get rerun() { return (this.row[5] ?? []).map((part) => strings[part]).join(""); }
  get log() { return logs[this.row[6] ?? 0].map((line) => strings[line]).join("\n"); }
  get sources() { return this.row[7] ?? []; }
}

const cases = rows.map((row) => new Case(row));
const form = byId("filters");
const list = byId("list");
let matches = [];

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

// A <details> whose content is made when it first opens.
function lazyDetails(className, summary, makeContent) {
  const details = element("details", className, element("summary", "", ...summary));
  details.addEventListener("toggle", () => details.append(makeContent()), { once: true });
  return details;
}

function numbered(source) {
  const text = source.trimEnd();
  const numbers = text.split("\n").map((_, index) => index + 1).join("\n");
  return element("div", "source", element("pre", "", numbers), element("pre", "", text));
}

function evidence(item) {
  const folds = item.sources.map(([name, text]) =>
    lazyDetails("fold", [`Kernel source: ${strings[name]}`], () => numbered(strings[text])));
  if (item.log) folds.unshift(lazyDetails("fold", ["Log"], () => element("pre", "", item.log)));
  return folds;
}

function addCopyButton(command) {
  const code = command.querySelector("code");
  const button = element("button", "", "Copy");
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      // Pages served over plain HTTP have no clipboard.
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
  command.append(button);
  return command;
}

function caseBody(item) {
  const link = element("a", "", "Link to this case");
  link.href = `#${new URLSearchParams({ case: item.case, target: item.target })}`;
  const body = element("div", "body");
  if (item.message) body.append(element("pre", "", item.message));
  if (item.rerun) body.append(addCopyButton(element("div", "command", element("code", "", item.rerun))));
  body.append(...evidence(item), element("p", "", link));
  return body;
}

function caseRow(item) {
  const time = item.millis < 1000 ? `${item.millis} ms` : `${(item.millis / 1000).toFixed(1)} s`;
  const summary = [
    element("span", `mark ${item.result}`, item.label),
    element("code", "title", item.case),
    element("span", "quiet", item.target),
    element("time", "", item.millis ? time : ""),
  ];
  return lazyDetails("case", summary, () => caseBody(item));
}

function showMore() {
  const shown = list.querySelectorAll(".case").length;
  list.append(...matches.slice(shown, shown + PAGE_SIZE).map(caseRow));
  byId("more").hidden = shown + PAGE_SIZE >= matches.length;
}

function matching(filters) {
  const exact = [...FORM_FILTERS, ...LINK_FILTERS]
    .filter((name) => name !== "q" && filters.get(name))
    .map((name) => [name, filters.get(name)]);
  const words = (filters.get("q") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  if (!exact.length && !words.length) return cases;
  const searched = (item) =>
    (item.searched ??= `${item.case} ${item.target} ${item.label} ${item.message}`.toLowerCase());
  return cases.filter((item) =>
    exact.every(([name, value]) => item[name] === value) &&
    words.every((word) => searched(item).includes(word)));
}

function show(filters) {
  matches = matching(filters);
  const count = (items) => items.length.toLocaleString("en");
  const scope = LINK_FILTERS.filter((name) => filters.get(name)).map((name) => `, for one ${name}`);
  byId("count").textContent = `${count(matches)} of ${count(cases)}${scope.join("")}`;
  list.replaceChildren(...(matches.length ? [] : [element("p", "nothing", "No case matches.")]));
  showMore();
}

function followAddress() {
  const filters = new URLSearchParams(location.hash.slice(1));
  const filtered = [...FORM_FILTERS, ...LINK_FILTERS].some((name) => filters.get(name));
  for (const name of FORM_FILTERS) form.elements[name].value = filters.get(name) ?? "";
  show(filters);
  if (!filtered) return;
  byId("cases").scrollIntoView();
  const first = list.querySelector(".case");
  if (first && filters.get("case")) first.open = true;
  first?.firstChild.focus({ preventScroll: true });
}

function followForm() {
  const filters = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  history.replaceState(null, "", `#${String(filters) || "cases"}`);
  show(filters);
}

function clearFilters() {
  form.reset();
  followForm();
}

function moveFocus(step) {
  const summaries = [...list.querySelectorAll(".case > summary")];
  const current = summaries.indexOf(document.activeElement.closest(".case")?.firstChild);
  if (current + step === summaries.length && summaries.length < matches.length) {
    showMore();
    moveFocus(step);
  } else {
    summaries[Math.max(current + step, 0)]?.focus();
  }
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const typing = event.target.matches("input, select");
  if (event.key === "Escape") clearFilters();
  else if (event.key === "Enter" && event.target.matches("input")) moveFocus(1);
  else if (event.key === "/" && !typing) form.elements.q.focus();
  else if (event.key === "j" && !typing) moveFocus(1);
  else if (event.key === "k" && !typing) moveFocus(-1);
  else return;
  event.preventDefault();
});
document.addEventListener("click", (event) => {
  // A link to the view that is already in the address fires no hashchange.
  if (event.target.closest("a")?.hash === location.hash) followAddress();
});
window.addEventListener("hashchange", followAddress);
form.addEventListener("input", followForm);
form.addEventListener("submit", (event) => event.preventDefault());
byId("clear").addEventListener("click", clearFilters);
byId("more").addEventListener("click", showMore);

document.querySelectorAll(".command").forEach(addCopyButton);
// The first rows are the first cases of the causes, in the page's order.
for (const slot of document.querySelectorAll("[data-evidence]")) {
  slot.append(...evidence(cases[slot.dataset.evidence]));
}
followAddress();
