{
  const FIRST_ROWS = 20;
  const board = byId("board");
  const rows = [...board.tBodies[0].rows];
  const headings = all("th[data-first]", board);
  const nameOf = (row) => row.querySelector(".name").textContent;
  const collator = new Intl.Collator(undefined, { numeric: true });
  const folds = rows.length > FIRST_ROWS + 10;
  let unfolded = !folds;

  // Over a whole field, the intervals of a few close players would be specks.
  const fitAxis = (shown) => {
    const ends = (name) =>
      shown.map((row) => Number(row.querySelector(".bar div").style.getPropertyValue(name)));
    const low = Math.min(...ends("--a"), ...ends("--b"));
    const span = Math.max(...ends("--c"), ...ends("--d")) - low;
    if (!(span > 0)) return;
    const power = 10 ** Math.floor(Math.log10(span / 6));
    const step = power * [1, 2, 5, 10].find((factor) => span / (factor * power) <= 6);
    const tick = step * Math.ceil(low / step);
    for (const [name, value] of Object.entries({ low, span, tick, step })) {
      board.style.setProperty(`--${name}`, value);
    }
    byId("axis").replaceChildren();
    for (let value = tick; value <= low + span; value += step) {
      const label = byId("axis").appendChild(document.createElement("span"));
      label.style.setProperty("--m", value);
      label.textContent = String(Number(value.toFixed(8))).replace("-", "−");
    }
  };

  const filter = () => {
    const query = byId("search").value.trim();
    const isMatch = matcher(query);
    let found = 0;
    for (const row of board.tBodies[0].rows) {
      const matches = isMatch(nameOf(row));
      found += matches;
      row.classList.toggle("unmatched", !matches);
      row.classList.toggle("folded", matches && !unfolded && found > FIRST_ROWS);
    }
    const shown = unfolded ? found : Math.min(found, FIRST_ROWS);
    const count = `Showing ${shown.toLocaleString("en")} of ${found.toLocaleString("en")} ${query ? "found" : "players"}`;
    byId("showing").textContent = !found ? "No player matches." : shown < rows.length ? count : "";
    byId("show-all").hidden = !folds || found <= FIRST_ROWS;
    byId("show-all").textContent = unfolded ? `Show only the first ${FIRST_ROWS}` : "Show all";
    fitAxis(rows.filter((row) => !row.matches(".unmatched, .folded")));
  };

  const sort = (heading) => {
    const flipped = { ascending: "descending", descending: "ascending" };
    const direction = flipped[heading.getAttribute("aria-sort")] ?? heading.dataset.first;
    const sign = direction === "ascending" ? 1 : -1;
    const value = (row) => Number(row.cells[heading.cellIndex].dataset.value) || 0;
    const compare = heading.matches(".player")
      ? (a, b) => collator.compare(nameOf(a), nameOf(b))
      : (a, b) => value(a) - value(b);
    const sorted = [...rows].sort((a, b) => sign * compare(a, b));
    board.tBodies[0].append(...sorted);
    board.classList.toggle("by-rank", sorted.every((row, place) => row === rows[place]));
    for (const other of headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", direction);
    filter();
  };

  for (const heading of headings) {
    heading.firstElementChild.disabled = false;
    heading.addEventListener("click", () => sort(heading));
  }
  byId("search").addEventListener("input", filter);
  byId("show-all").addEventListener("click", ({ target, detail }) => {
    unfolded = !unfolded;
    filter();
    // A key press has no detail, and its user must still see where the focus is.
    if (!unfolded || !detail) target.scrollIntoView({ block: "nearest" });
    target.focus({ preventScroll: true });
  });
  // Paper gets every row, whatever is folded away or filtered out on the screen.
  const paper = matchMedia("print");
  paper.addEventListener("change", () => (paper.matches ? fitAxis(rows) : filter()));
  addEventListener("beforeprint", () => fitAxis(rows));
  addEventListener("afterprint", filter);
  filter();
}
