// The address's fragment holds every filter, so each view has a link and Back undoes each step.

// The filters of one section. `draw` shows them, and `arrive` follows a link to them.
class Filters {
  static all = [];

  constructor(section, names, draw, arrive = () => {}) {
    Object.assign(this, { section, names, draw, arrive, form: section.querySelector("form") });
    Filters.all.push(this);
    // A run of keystrokes is one step.
    let typedUpTo = null;
    this.form.addEventListener("input", ({ target }) => {
      const typed = target.type === "search";
      this.change({ [target.name]: target.value }, typed && typedUpTo === location.hash);
      typedUpTo = typed ? location.hash : null;
    });
    this.form.addEventListener("focusout", () => (typedUpTo = null));
    this.form.addEventListener("submit", (event) => event.preventDefault());
    this.form.elements.clear.addEventListener("click", () => this.clear());
  }

  static inAddress() {
    return new URLSearchParams([...new URLSearchParams(location.hash.slice(1))].filter(([, value]) => value));
  }

  get values() {
    return new Map([...Filters.inAddress()].filter(([name]) => this.names.includes(name)));
  }

  change(changes, sameStep = false) {
    const address = Filters.inAddress();
    for (const [name, value] of Object.entries(changes)) {
      if (value) address.set(name, value);
      else address.delete(name);
    }
    const step = [{ section: this.section.id }, "", `#${String(address) || this.section.id}`];
    if (sameStep) history.replaceState(...step);
    else history.pushState(...step);
    this.show();
  }

  clear() {
    if (this.values.size) this.change(Object.fromEntries(this.names.map((name) => [name, ""])));
  }

  show() {
    const values = this.values;
    const key = JSON.stringify([...values]);
    if (key === this.shown) return;
    this.shown = key;
    this.form.querySelectorAll("option.lacking").forEach((option) => option.remove());
    for (const field of this.form.querySelectorAll("input, select")) {
      const value = values.get(field.name) ?? "";
      if (field.value !== value) field.value = value;
      if (field.options && field.value !== value) {
        const option = element("option", "lacking", `${value} (not in this report)`);
        field.append(Object.assign(option, { value }));
        field.value = value;
      }
    }
    this.draw(values);
  }
}

function followAddress() {
  for (const filters of Filters.all) filters.show();
  const visited = history.state?.section;
  const last = Filters.all.findLast((each) => (visited ? each.section.id === visited : each.values.size));
  if (!last) return;
  last.section.scrollIntoView();
  if (!visited) last.arrive();
}

window.addEventListener("hashchange", followAddress);
document.addEventListener("DOMContentLoaded", followAddress);
document.addEventListener("click", (event) => {
  // A link to the view that is already in the address fires no hashchange.
  if (event.target.closest("a")?.hash === location.hash) followAddress();
});
