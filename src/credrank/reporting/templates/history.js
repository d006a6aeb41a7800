{
  const COLOURS = ["#2f7fd6", "#d55e00", "#009e73", "#b5588c", "#9a7400", "#56b4e9", "#7c6bd6", "#8a949e"];
  const data = JSON.parse(byId("history-data").textContent);
  const chosen = new Set(data.chosen);
  const colours = new Map();
  const slider = byId("date");
  let rows = [];

  // A player's series starts at its first date, and a state is 1 if it had stopped, plus 2 if barely seen.
  const on = (player, date) => {
    const { first, mean, low, high, state } = data.series[player];
    const at = date - first;
    return at < 0 ? null : { player, name: data.names[player], mean: mean[at], low: low[at], high: high[at], state: state[at] };
  };
  const series = (player) => data.dates.flatMap((date, at) => (on(player, at) ? { ...on(player, at), date } : []));
  const stateOf = (row) => ["", "Retired", "Barely seen", "Retired, barely seen"][row.state];

  const draw = () => {
    const svg = byId("lines");
    const [width, height, left] = [svg.clientWidth || 720, 280, 42];
    const shape = (tag, attributes, text = "") => {
      const made = document.createElementNS(svg.namespaceURI, tag);
      for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
      made.textContent = text;
      svg.append(made);
    };
    const lines = [...chosen].map(series);
    const points = lines.flat();
    const low = Math.min(...points.map((each) => each.low));
    const span = Math.max(...points.map((each) => each.high)) - low;
    const [start, end] = [data.dates[0], data.dates.at(-1)].map(Date.parse);
    const x = (date) => left + ((width - left - 8) * (Date.parse(date) - start)) / (end - start);
    const y = (value) => height - 24 - ((height - 32) * (value - low)) / span;
    svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
    svg.replaceChildren();
    byId("chosen").replaceChildren(...(lines.length ? [] : ["Tick players in the table to draw them."]));
    if (!lines.length) return;
    const power = 10 ** Math.floor(Math.log10(span / 5));
    const step = power * [1, 2, 5, 10].find((factor) => span / (factor * power) <= 5);
    for (let value = step * Math.ceil(low / step); value < low + span; value += step) {
      shape("path", { d: `M${left} ${y(value)}H${width}`, stroke: "var(--line)" });
      shape("text", { x: left - 6, y: y(value) + 4, "text-anchor": "end" }, fixed(value, Math.max(0, -Math.floor(Math.log10(step)))));
    }
    const long = end - start > 8 * 365 * 864e5;
    const gaps = Math.min(Math.max(Math.floor(width / 150), 1), data.dates.length - 1);
    for (let gap = 0; gap <= gaps; gap++) {
      const anchor = gap === 0 ? "start" : gap === gaps ? "end" : "middle";
      const date = data.dates[Math.round((gap / gaps) * (data.dates.length - 1))];
      shape("text", { x: x(date), y: height - 5, "text-anchor": anchor }, long ? date.slice(0, 4) : date);
    }
    shape("text", { x: left + 4, y: 12 }, `Strength (${data.unit})`);
    for (const player of colours.keys()) if (!chosen.has(player)) colours.delete(player);
    lines.forEach((line, at) => {
      const taken = [...colours.values()];
      const colour = colours.get(line[0].player) ?? COLOURS.find((each) => !taken.includes(each)) ?? COLOURS[at % COLOURS.length];
      colours.set(line[0].player, colour);
      const along = (key) => line.map((each) => `${x(each.date)},${y(each[key])}`);
      shape("polygon", { points: [...along("low"), ...along("high").reverse()].join(" "), fill: colour, opacity: 0.1 });
      shape("polyline", { points: along("mean").join(" "), fill: "none", stroke: colour, "stroke-width": 2 });
      const key = make("button", { type: "button", title: "Remove" }, make("bdi", {}, line[0].name), " ×");
      key.style.borderColor = colour;
      key.addEventListener("click", () => {
        chosen.delete(line[0].player);
        show();
      });
      byId("chosen").append(key);
    });
    shape("path", { d: `M${x(data.dates[slider.value])} 0V${height - 24}`, stroke: "var(--ink)", "stroke-dasharray": 3 });
  };

  const tick = ({ player }) => {
    const box = make("input", { type: "checkbox", checked: chosen.has(player) });
    box.addEventListener("change", () => {
      chosen[box.checked ? "add" : "delete"](player);
      draw();
    });
    return box;
  };
  const showRows = rankingTable("by-date", data.digits, (row) => [stateOf(row)], tick);

  const show = () => {
    const hidden = byId("hide-retired").checked + 2 * byId("hide-vague").checked;
    const present = data.names.flatMap((_, player) => on(player, Number(slider.value)) ?? []);
    rows = showRows(present.map((row) => ({ ...row, hidden: row.state & hidden })));
    byId("day").value = slider.ariaValueText = data.dates[slider.value];
    draw();
  };

  const save = (name, table) => {
    const headings = ["Date", "Player", `Strength (${data.unit})`, "Low", "High", "State"];
    const cells = (row) => [row.date ?? data.dates[slider.value], row.name, row.mean, row.low, row.high, stateOf(row)];
    saveTable(name, [headings, ...table.map(cells)]);
  };
  for (const id of ["date", "hide-retired", "hide-vague"]) byId(id).addEventListener("input", show);
  byId("save-date").addEventListener("click", () => save(data.dates[slider.value], rows));
  byId("save-history").addEventListener("click", () => save("history", [...chosen].flatMap(series)));
  addEventListener("resize", draw);
  byId("figure-history").classList.add("paper-only");
  show();
}
