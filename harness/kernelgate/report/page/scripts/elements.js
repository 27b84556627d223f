// Making elements. Text from the run reaches the page only as text nodes, never as markup.

const byId = (id) => document.getElementById(id);
const thousands = (count) => count.toLocaleString("en");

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
