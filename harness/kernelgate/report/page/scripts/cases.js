// The list of cases.

const PAGE_SIZE = 100;
const FORM_FILTERS = ["q", "result", "target", "suite", "feature"];
// Only links set these, so the heading names them.
const LINK_FILTERS = ["case", "cause", "gate", "reason"];

const { rows, causes, reasons, kinds, logs, files, strings } = JSON.parse(byId("data").textContent);

// A view of one row of `_data` in html.py, whose numbers point into the other tables.
// Nothing is unpacked until it is asked for, so a page of 100,000 cases opens quickly.
class Case {
  constructor(row) { this.row = row; }
  get case() { return strings[this.row[0]]; }
  get suite() { return kinds[this.row[1]][0]; }
  get target() { return kinds[this.row[1]][1]; }
  get result() { return kinds[this.row[1]][2]; }
  get label() { return kinds[this.row[1]][3]; }
  get gate() { return kinds[this.row[1]][4]; }
  get reason() { return kinds[this.row[1]][5]; }
  get millis() { return this.row[2]; }
  get message() { return strings[this.row[3]]; }
  get cause() { return String(this.row[4] ?? ""); }
  get rerun() { return (this.row[5] ?? []).map((part) => strings[part]).join(""); }
  get log() { return logs[this.row[6] ?? 0].map((line) => strings[line]).join("\n"); }
  get sources() {
    return (this.row[7] ?? []).map(([file, ...faulty]) => {
      const [name, role, options, text] = files[file].map((part) => strings[part]);
      return { name, role, options, text, faulty };
    });
  }

  // What `search` reads.
  get name() { return (this.lowerName ??= `${this.case} ${this.target} ${this.result} ${this.label}`.toLowerCase()); }
  get text() { return (this.lowerText ??= this.message.toLowerCase()); }

  has(filter, value) {
    return filter === "feature" ? kinds[this.row[1]].includes(value, 6) : this[filter] === value;
  }
}

const cases = rows.map((row) => new Case(row));
const list = byId("list");
const filters = new Filters(byId("cases"), [...FORM_FILTERS, ...LINK_FILTERS], draw, arrive);
const searchBox = filters.form.elements.q;
const summaries = () => [...list.querySelectorAll(".case > summary")];
let matches = [];

function linkTo(text, view) {
  return Object.assign(element("a", "", text), { href: `#${new URLSearchParams(view)}` });
}

function caseBody(item) {
  const links = element("p", "links", linkTo("Link to this case", { case: item.case, target: item.target }));
  const alike = causes[item.cause - 1]?.[1];
  if (alike > 1) links.append(linkTo(`List all ${thousands(alike)} cases like it`, { cause: item.cause }));
  const body = element("div", "body");
  if (item.message) body.append(element("pre", "", item.message));
  body.append(...evidence(item));
  if (item.rerun) body.append(addCopyButton(element("div", "command", element("code", "", item.rerun))));
  body.append(links);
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
  const shown = summaries().length;
  list.append(...matches.slice(shown, shown + PAGE_SIZE).map(caseRow));
  byId("more").hidden = shown + PAGE_SIZE >= matches.length;
}

// A filter that the form has no field for, as a button that takes it off.
function chip(name, value) {
  const title = strings[{ cause: causes[value - 1]?.[0], reason: reasons[value - 1] }[name]] ?? value;
  const button = element("button", "chip", `${name}: ${title}`);
  button.title = "Remove this filter";
  button.addEventListener("click", () => filters.change({ [name]: "" }));
  return button;
}

function whyNothing(exact) {
  const lacking = exact.filter(([name, value]) => name !== "result" && !cases.some((item) => item.has(name, value)));
  const names = lacking.map(([name, value]) => `${name === "case" ? "id" : name} “${value}”`);
  return names.length ? `This report has no case with the ${names.join(" or the ")}.` : "No case matches.";
}

function draw(values) {
  const hadFocus = document.activeElement.closest("#list, #scope");
  const focused = matches[summaries().indexOf(document.activeElement.closest(".case")?.firstChild)];
  const exact = [...values].filter(([name]) => name !== "q");
  const fitting = exact.length ? cases.filter((item) => exact.every((each) => item.has(...each))) : cases;
  matches = search(fitting, values.get("q"));
  byId("count").textContent = `${thousands(matches.length)} of ${thousands(cases.length)}`;
  byId("scope").replaceChildren(...exact.filter(([name]) => !filters.form.elements[name]).map((each) => chip(...each)));
  list.replaceChildren(...(matches.length ? [] : [element("p", "nothing", whyNothing(exact))]));
  showMore();
  if ((values.has("case") || values.has("cause")) && matches.length) list.firstChild.open = true;
  if (hadFocus) (summaries()[matches.indexOf(focused)] ?? summaries()[0] ?? searchBox).focus({ preventScroll: true });
}

function arrive() {
  summaries()[0]?.focus({ preventScroll: true });
}

function moveFocus(step) {
  const next = summaries().indexOf(document.activeElement.closest(".case")?.firstChild) + step;
  if (next === summaries().length) showMore();
  summaries()[Math.max(next, 0)]?.focus();
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector(":popover-open")) return;
  const typing = event.target.matches("input, select");
  if (event.key === "Escape") (Filters.all.find(({ section }) => section.contains(event.target)) ?? filters).clear();
  else if (event.key === "Enter" && event.target === searchBox) moveFocus(1);
  else if (event.key === "/" && !typing) searchBox.focus();
  else if (event.key === "j" && !typing) moveFocus(1);
  else if (event.key === "k" && !typing) moveFocus(-1);
  else return;
  event.preventDefault();
});
byId("more").addEventListener("click", () => {
  const shown = summaries().length;
  showMore();
  summaries()[shown].focus({ preventScroll: true });
});

// The first rows are the first cases of the causes, in the page's order.
for (const slot of document.querySelectorAll("[data-evidence]")) {
  const fill = () => slot.append(...evidence(cases[slot.dataset.evidence]));
  const cause = slot.closest("details");
  if (cause.open) fill();
  else cause.addEventListener("toggle", fill, { once: true });
}
