"use strict";
const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
for (const element of all("[data-script]")) element.hidden = false;

const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

// A name matches if it holds every word, whatever the separators, accents and case: "opus 4.5"
// finds "Claude_Opus-4-5". A number never matches from its middle, or "4" would find each "2024".
const matcher = (query) => {
  const tests = plain(query).split(/\s+/).filter(Boolean).map((word) => {
    const characters = word.match(/[\p{L}\p{N}]/gu);
    if (!characters) return (name) => name.includes(word);
    const start = /\p{N}/u.test(characters[0]) ? "(?:^|\\P{N})" : "";
    const pattern = new RegExp(start + characters.join("[^\\p{L}\\p{N}]*"), "u");
    return (name) => pattern.test(name);
  });
  return (name) => tests.every((test) => test(plain(name)));
};

// Two reports' files should not overwrite each other, so each takes its report's name.
const fileName = (name) => {
  const own = location.pathname.split("/").pop().replace(/\.html?$/i, "");
  try {
    return own ? `${decodeURIComponent(own)}-${name}` : name;
  } catch {
    return name;
  }
};
for (const link of all("a[download]")) link.download = fileName(link.download);

const chance = (p) => (p < 0.01 ? "<1%" : p > 0.99 ? ">99%" : `${Math.round(100 * p)}%`);
const fixed = (value, digits) => value.toFixed(digits).replace(/^-([0.]+)$/, "$1").replace("-", "−");
const bytes = (text) => {
  const binary = atob(text);
  return new Uint8Array(binary.length).map((_, place) => binary.charCodeAt(place));
};

byId("theme").addEventListener("change", ({ target }) => {
  document.documentElement.dataset.theme = target.value;
});

// Paper gets what is folded away. The style sheet does the same, where the browser lets it.
addEventListener("beforeprint", () => {
  const folded = all("details:not([open])");
  const show = (open) => folded.forEach((each) => (each.open = open));
  show(true);
  addEventListener("afterprint", () => show(false), { once: true });
});

for (const search of all("input[data-searches]")) {
  const section = byId(search.dataset.searches);
  search.addEventListener("input", () => {
    const [matches, rows] = [matcher(search.value), all("tbody tr", section)];
    for (const row of rows) row.classList.toggle("unmatched", !matches(row.cells[0].textContent));
    for (const fold of all("details", section)) fold.open = Boolean(search.value);
    const found = rows.filter((row) => !row.matches(".unmatched")).length;
    section.classList.toggle("searched", Boolean(search.value));
    const status = search.nextElementSibling;
    status.textContent = search.value && `${found} found${status.dataset.limit}`;
  });
}

byId("copy")?.addEventListener("click", async ({ target }) => {
  getSelection().selectAllChildren(byId("paragraph"));
  try {
    await navigator.clipboard.writeText(all("#paragraph, #references li").map((each) => each.textContent).join("\n\n"));
    target.textContent = "Copied";
  } catch {
    target.textContent = "Selected: now copy it";
  }
});
