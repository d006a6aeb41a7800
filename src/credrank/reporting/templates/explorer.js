// What the rankings by category and by date share: a table of intervals, and its download.
const make = (tag, properties = {}, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};

const saveTable = (name, rows) => {
  const cell = (value) => {
    if (typeof value !== "string") return value ?? "";
    return `"${value.replace(/^(?=[\t\r\n]|\s*[=+\-@＝＋－＠])/, "'").replaceAll('"', '""')}"`;
  };
  const text = `\ufeff${rows.map((row) => row.map(cell).join(",")).join("\n")}\n`;
  const href = `data:text/csv;charset=utf-8,${encodeURIComponent(text)}`;
  make("a", { href, download: fileName(`${name}.csv`) }).click();
};

const unlinked = new Set(all("#board sup").filter((each) => each.textContent === "†").map((each) => each.previousElementSibling.textContent));
const mark = (row) => make("sup", {}, unlinked.has(row.name) ? "†" : row.predicted ? "‡" : row.stopped ? "§" : "");

// A row has a name, mean, low and high; one that is `hidden` has no rank, and shows only in a search.
// `more` gives the cells that follow, and `lead` any before.
const rankingTable = (id, digits, more, lead = () => "") => {
  const FIRST_ROWS = 12;
  const part = (name) => byId(id).querySelector(name);
  let rows = [];
  let unfolded = false;
  const show = () => {
    const typed = part("input[type=search]").value.trim();
    const matches = matcher(typed);
    const found = rows.filter((row) => (typed ? matches(row.name) : !row.hidden));
    const shown = unfolded ? found : found.slice(0, FIRST_ROWS);
    const low = Math.min(...shown.map((row) => row.low));
    const span = Math.max(...shown.map((row) => row.high)) - low || 1;
    const line = (row) => {
      const bar = make("div", {}, make("i"));
      const ends = { a: row.low, b: row.mean, m: row.mean, c: row.mean, d: row.high, low, span };
      for (const [name, value] of Object.entries(ends)) bar.style.setProperty(`--${name}`, value);
      const range = make("small", {}, `${fixed(row.low, digits)} to ${fixed(row.high, digits)}`);
      return make(
        "tr",
        {},
        make("td", { className: "place" }, row.rank),
        make("th", { scope: "row" }, make("label", {}, lead(row), make("bdi", { className: "name" }, row.name), mark(row))),
        make("td", { className: "bar" }, bar),
        make("td", {}, make("b", {}, fixed(row.mean, digits)), range),
        ...more(row).map((text) => make("td", {}, text)),
      );
    };
    part("tbody").replaceChildren(...shown.map(line));
    part(".more span").textContent = found.length ? `Showing ${shown.length} of ${found.length}` : "No player matches.";
    part(".more button").hidden = found.length <= FIRST_ROWS;
    part(".more button").textContent = unfolded ? `Show only the first ${FIRST_ROWS}` : "Show all";
  };
  part("input[type=search]").addEventListener("input", show);
  part(".more button").addEventListener("click", ({ target, detail }) => {
    unfolded = !unfolded;
    show();
    if (!unfolded || !detail) target.scrollIntoView({ block: "nearest" });
  });
  return (given) => {
    let place = 0;
    rows = given
      .sort((a, b) => Boolean(a.stopped) - Boolean(b.stopped) || b.mean - a.mean)
      .map((row) => ({ ...row, rank: row.hidden ? "" : ++place }));
    show();
    return rows.filter((row) => !row.hidden);
  };
};
