// A failure's log and kernel sources. A file with a faulty line is open at that line.

const ROLES = { program: "Kernel source", prelude: "Prelude", header: "Header" };
// Lines on each side of a faulty one.
const CONTEXT = 4;
// Files with no faulty line get one fold together, if there are more than this.
const FEW_FILES = 4;

// Lines `first` to `last`, counted from 1. One element holds them all, since a file may be long.
function lineRun(lines, first, last, className = "") {
  const shown = lines.slice(first - 1, last);
  const numbers = shown.map((_, index) => first + index).join("\n");
  return element("div", className, element("pre", "", numbers), element("pre", "", `${shown.join("\n")}\n`));
}

// The lines between two faulty ones, or between one and an end. Those far from both are folded.
function between(lines, first, last) {
  const from = first > 1 ? first + CONTEXT : first;
  const to = last < lines.length ? last - CONTEXT : last;
  if (to - from < CONTEXT) return first > last ? [] : [lineRun(lines, first, last)];
  const button = element("button", "gap", `Show lines ${from} to ${to}`);
  button.addEventListener("click", () => {
    button.closest(".source").focus({ preventScroll: true });
    button.replaceWith(lineRun(lines, from, to));
  });
  return [
    ...(from > first ? [lineRun(lines, first, from - 1)] : []),
    button,
    ...(to < last ? [lineRun(lines, to + 1, last)] : []),
  ];
}

function listing({ name, text, faulty }) {
  const lines = text.trimEnd().split("\n");
  const marked = faulty.filter((line) => line <= lines.length).sort((a, b) => a - b);
  const runs = marked.flatMap((line, index) => [
    ...between(lines, (marked[index - 1] ?? 0) + 1, line - 1),
    lineRun(lines, line, line, "faulty"),
  ]);
  runs.push(...(marked.length ? between(lines, marked.at(-1) + 1, lines.length) : [lineRun(lines, 1, lines.length)]));
  const box = element("div", marked.length ? "source excerpt" : "source", element("div", "", ...runs));
  box.style.setProperty("--digits", String(lines.length).length);
  return Object.assign(box, { tabIndex: 0, role: "region", ariaLabel: name });
}

function sourceFold(file) {
  const { role, name, options, faulty } = file;
  const summary = [`${ROLES[role]}: ${name}`];
  if (faulty.length) {
    const lines = [...faulty].sort((a, b) => a - b).join(", ");
    summary.push(element("span", "quiet", `, line${faulty.length > 1 ? "s" : ""} ${lines}`));
  }
  const fold = lazyDetails("fold", summary, () => {
    const built = options ? [element("p", "options quiet", "Built with ", element("code", "", options))] : [];
    return element("div", "", ...built, listing(file));
  });
  fold.open = faulty.length > 0;
  return fold;
}

function evidence({ sources, log }) {
  const leads = (file) => file.faulty.length || file.role === "program";
  const folds = sources.filter(leads).map(sourceFold);
  const others = sources.filter((file) => !leads(file));
  if (others.length > FEW_FILES) {
    const all = () => element("div", "files", ...others.map(sourceFold));
    folds.push(lazyDetails("fold", [`${others.length} more headers`], all));
  } else {
    folds.push(...others.map(sourceFold));
  }
  if (log) folds.push(lazyDetails("fold", ["Log"], () => element("pre", "", log)));
  return folds;
}
