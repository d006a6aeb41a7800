{
  const BINS = 80;
  const data = JSON.parse(byId("picker-data").textContent);
  const bytes = (text) => {
    const binary = atob(text);
    return new Uint8Array(binary.length).map((_, place) => binary.charCodeAt(place));
  };
  const draws = bytes(data.draws);
  const above = bytes(data.above);
  const players = data.names.length;
  const count = draws.length / 3 / players;
  const [first, second] = [byId("first"), byId("second")];

  const strength = (player, draw) => {
    const at = 3 * (player * count + draw);
    const steps = draws[at] | (draws[at + 1] << 8) | (draws[at + 2] << 16);
    return data.low[player] + data.step[player] * steps;
  };
  const clearlyAbove = (a, b) => (above[(a * players + b) >> 3] << (a * players + b) % 8) & 128;
  const mean = (values, of) => values.reduce((sum, value) => sum + of(value), 0) / values.length;
  const number = (logOdds) =>
    (logOdds * data.unit).toFixed(data.digits).replace(/^-([0.]+)$/, "$1").replace("-", "−");
  const chance = (p) => (p < 0.01 ? "<1%" : p > 0.99 ? ">99%" : `${Math.round(100 * p)}%`);

  // The shortest interval that holds the mass, as ArviZ finds it.
  const hdi = (sorted) => {
    const inside = Math.floor(data.prob * count);
    const width = (start) => sorted[start + inside] - sorted[start];
    let best = 0;
    for (let start = 1; start + inside < count; start++) if (width(start) < width(best)) best = start;
    return [sorted[best], sorted[best + inside]];
  };

  // Zero is always in the middle, so that the side on which the mass lies is plain.
  const drawHistogram = (sorted) => {
    const reach = 1.001 * Math.max(-sorted[0], sorted.at(-1), 1e-9);
    const heights = new Array(BINS).fill(0);
    for (const value of sorted) heights[Math.floor(((value / reach + 1) * BINS) / 2)]++;
    const tallest = Math.max(...heights);
    const bars = heights.map((height, bin) => {
      const bar = document.createElement("i");
      bar.style.height = `${(94 * height) / tallest}%`;
      bar.classList.toggle("ahead", bin >= BINS / 2);
      return bar;
    });
    byId("bins").replaceChildren(...bars);
  };

  const stateOf = (a, b, low, high) => {
    if (a === b) return "same";
    if (data.groups[a] !== data.groups[b]) return "prior";
    if (clearlyAbove(a, b)) return "above";
    if (clearlyAbove(b, a)) return "below";
    return low > 0 || high < 0 ? "alone" : "close";
  };

  const show = () => {
    const [a, b] = [first.selectedIndex, second.selectedIndex];
    const leads = new Float64Array(count).map((_, at) => strength(a, at) - strength(b, at)).sort();
    const [low, high] = hdi(leads);
    const fields = {
      a: data.names[a],
      b: data.names[b],
      better: chance(mean(leads, (lead) => lead > 0)),
      mean: number(mean(leads, (lead) => lead)),
      hdi: `${number(low)} to ${number(high)}`,
      win: chance(mean(leads, (lead) => 1 / (1 + Math.exp(-lead)))),
    };
    for (const element of document.querySelectorAll("[data-field]")) {
      element.textContent = fields[element.dataset.field];
    }
    for (const element of document.querySelectorAll("[data-state]")) {
      element.hidden = element.dataset.state !== stateOf(a, b, low, high);
    }
    byId("contrast").hidden = a === b;
    drawHistogram(leads);
  };

  for (const select of [first, second]) {
    select.append(...data.names.map((name, place) => new Option(`${name} (rank ${place + 1})`, place)));
    select.addEventListener("change", show);
  }
  second.selectedIndex = 1;
  byId("swap").addEventListener("click", () => {
    [first.selectedIndex, second.selectedIndex] = [second.selectedIndex, first.selectedIndex];
    show();
  });
  show();
}
