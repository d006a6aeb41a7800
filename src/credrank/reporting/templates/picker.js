{
  const BINS = 80;
  const data = JSON.parse(byId("picker-data").textContent);
  const draws = bytes(data.draws);
  const above = bytes(data.above);
  const players = data.names.length;
  const count = draws.length / 3 / players;
  const sides = ["first", "second"];
  const chosen = [0, 1];

  const strength = (player, draw) => {
    const at = 3 * (player * count + draw);
    const steps = draws[at] | (draws[at + 1] << 8) | (draws[at + 2] << 16);
    return data.low[player] + data.step[player] * steps;
  };
  const clearlyAbove = (a, b) => (above[(a * players + b) >> 3] << (a * players + b) % 8) & 128;
  const mean = (values, of) => values.reduce((sum, value) => sum + of(value), 0) / values.length;
  const number = (logOdds) => fixed(logOdds * data.unit, data.digits);

  // With grades, the log-odds of a win are not the lead itself, so they come as a table.
  const winChance = (lead) => {
    const { step, values } = data.curve;
    const place = Math.min(Math.abs(lead) / step, values.length - 1);
    const below = Math.min(Math.floor(place), values.length - 2);
    const logOdds = values[below] + (place - below) * (values[below + 1] - values[below]);
    return 1 / (1 + Math.exp(-Math.sign(lead) * logOdds));
  };

  // The wins, ties and losses of a against b, or null where the page does not have them.
  const recordOf = (a, b) => {
    if (a < b) return recordOf(b, a)?.reverse() ?? null;
    const own = data.records[a];
    const at = own?.findIndex((value, place) => place % 4 === 0 && value === b);
    return !own ? null : at < 0 ? [0, 0, 0] : own.slice(at + 1, at + 4);
  };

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
    if (sides.some((id) => byId(id).disabled)) return "none";
    if (a === b) return "same";
    if (data.groups[a] !== data.groups[b]) return "prior";
    if (clearlyAbove(a, b)) return "above";
    if (clearlyAbove(b, a)) return "below";
    return low > 0 ? "ahead" : high < 0 ? "behind" : "close";
  };

  const show = () => {
    const [a, b] = chosen;
    const record = recordOf(a, b);
    const [wins, ties, losses] = record ?? [0, 0, 0];
    const leads = new Float64Array(count).map((_, at) => strength(a, at) - strength(b, at)).sort();
    const [low, high] = hdi(leads);
    const fields = {
      a: data.names[a],
      b: data.names[b],
      better: chance(mean(leads, (lead) => lead > 0)),
      mean: number(mean(leads, (lead) => lead)),
      hdi: `${number(low)} to ${number(high)}`,
      win: chance(mean(leads, winChance)),
      wins: wins.toLocaleString("en"),
      ties: ties.toLocaleString("en"),
      losses: losses.toLocaleString("en"),
      "result-a": data.results[a],
      "result-b": data.results[b],
    };
    for (const element of all("[data-field]")) element.textContent = fields[element.dataset.field];
    const state = stateOf(a, b, low, high);
    for (const element of all("[data-state]")) element.hidden = element.dataset.state !== state;
    const direct = !record ? "unknown" : wins + ties + losses ? "met" : "unmet";
    for (const element of all("[data-direct]")) element.hidden = element.dataset.direct !== direct;
    if (record) byId("leaning").hidden = (wins - losses) * mean(leads, (lead) => lead) >= 0;
    byId("contrast").hidden = ["same", "none"].includes(state);
    drawHistogram(leads);
  };

  // A search narrows a list. It picks the very name, or else one with a word that starts so.
  const narrow = (side) => {
    const query = byId(`${sides[side]}-search`).value.trim();
    const [matches, typed] = [matcher(query), plain(query)];
    const fit = (place) => {
      const name = plain(data.names[place]);
      const starts = name.split(/[^\p{L}\p{N}]+/u).some((word) => word.startsWith(typed));
      return (data.names[place] === query) + (name === typed) + (starts || name.startsWith(typed));
    };
    const found = [...data.names.keys()].filter((place) => matches(data.names[place]));
    const best = Math.max(...found.map(fit));
    const likeliest = found.filter((place) => fit(place) === best);
    if (found.length && !likeliest.includes(chosen[side])) {
      chosen[side] = likeliest.find((place) => place !== chosen[1 - side]) ?? likeliest[0];
    }
    const option = (place) =>
      new Option(`${data.names[place]} (rank ${place + 1})`, place, false, place === chosen[side]);
    const select = byId(sides[side]);
    select.replaceChildren(...(found.length ? found.map(option) : [new Option("No player matches")]));
    select.disabled = !found.length;
  };

  sides.forEach((id, side) => {
    narrow(side);
    byId(`${id}-search`).addEventListener("input", () => {
      narrow(side);
      show();
    });
    byId(id).addEventListener("change", ({ target }) => {
      chosen[side] = Number(target.value);
      show();
    });
  });
  byId("swap").addEventListener("click", () => {
    chosen.reverse();
    sides.forEach((id, side) => {
      byId(`${id}-search`).value = "";
      narrow(side);
    });
    show();
  });
  show();
}
