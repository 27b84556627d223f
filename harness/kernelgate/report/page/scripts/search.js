// Searching. Whole words rank first, so that "sin" finds sin before native_sin, and that before "using".

const wordsOf = (query) => (query ?? "").toLowerCase().split(/\s+/).filter(Boolean);

// The items that have all the words, best first. An item has a `name` and a `text`, in lower case.
function search(items, query) {
  const words = wordsOf(query);
  if (!words.length) return items;
  const patterns = words.map((word) => {
    const plain = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    return ["\\w", "[a-z0-9]"].map((letter) => new RegExp(`(?<!${letter})${plain}(?!${letter})`));
  });
  const ranks = [];
  for (const item of items) {
    const { name, text } = item;
    if (!words.every((word) => name.includes(word) || text.includes(word))) continue;
    let rank = 0;
    for (const [whole, part] of patterns) {
      rank += whole.test(name) ? 0 : part.test(name) ? 1 : part.test(text) ? 2 : 3;
    }
    (ranks[rank] ??= []).push(item);
  }
  return ranks.flat();
}
