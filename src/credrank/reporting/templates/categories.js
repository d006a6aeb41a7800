{
  const data = JSON.parse(byId("category-data").textContent);
  const draws = bytes(data.draws);
  const players = [...data.names.keys()];
  const count = draws.length / players.length / data.categories.length;
  const inputs = all("#weights input");
  const percent = (share) => (share === null ? "n/a" : `${(100 * share).toFixed(1)}%`);
  const ranks = (row) => (row.rank_low < row.rank_high ? `${row.rank_low}–${row.rank_high}` : `${row.rank_low}`);
  const more = (row) => [...(data.cells.accuracy ? [percent(row.accuracy)] : []), chance(row.p_best), ranks(row)];
  const showRows = rankingTable("by-category", data.digits, more);
  let rows = [];

  const stopped = players.map((player) => Boolean(data.stopped[player]));
  const about = (player) => ({ name: data.names[player], stopped: stopped[player] });
  const inOne = (at) =>
    players.map((player) => {
      const row = Object.fromEntries(Object.entries(data.cells).map(([key, table]) => [key, table[at][player]]));
      return { ...row, ...about(player) };
    });

  // The means are exact. The rest comes from the draws that the page has, with normal intervals.
  const weighed = (shares) => {
    const used = [...shares.keys()].filter((at) => shares[at]);
    const sum = (of) => used.reduce((total, at) => total + shares[at] * of(at), 0);
    const means = players.map((player) => sum((at) => data.cells.mean[at][player]));
    const errors = players.map((player) => {
      const own = new Float64Array(count);
      for (const at of used) {
        const [start, step] = [(at * players.length + player) * count, shares[at] * data.steps[at][player]];
        for (let draw = 0; draw < count; draw++) own[draw] += step * (draws[start + draw] - 128);
      }
      return own;
    });
    const places = players.map(() => new Uint32Array(count));
    for (let draw = 0; draw < count; draw++) {
      const value = (player) => means[player] + errors[player][draw];
      [...players].sort((a, b) => stopped[a] - stopped[b] || value(b) - value(a)).forEach((player, at) => (places[player][draw] = at + 1));
    }
    const outside = Math.floor(((1 - data.prob) / 2) * count);
    return players.map((player) => {
      const reach = data.reach * Math.sqrt(errors[player].reduce((total, each) => total + each ** 2, 0) / count);
      const own = places[player].sort();
      const scored = data.cells.accuracy && !data.incomparable[player] && used.every((at) => data.cells.accuracy[at][player] !== null);
      return {
        ...about(player),
        predicted: used.every((at) => data.cells.predicted[at][player]),
        mean: means[player],
        low: means[player] - reach,
        high: means[player] + reach,
        accuracy: scored ? sum((at) => data.cells.accuracy[at][player]) : null,
        p_best: own.filter((place) => place === 1).length / count,
        rank_low: own[outside],
        rank_high: own[count - 1 - outside],
      };
    });
  };

  const show = () => {
    const weights = inputs.map((input) => (input.validity.valid ? Number(input.value) : NaN));
    const total = weights.reduce((a, b) => a + b);
    const usable = total > 0 && Number.isFinite(total);
    const alone = weights.indexOf(total);
    byId("weights-fault").hidden = usable;
    byId("rough").hidden = !usable || alone >= 0;
    rows = showRows(!usable ? [] : alone >= 0 ? inOne(alone) : weighed(weights.map((each) => each / total)));
  };

  byId("category").addEventListener("change", ({ target: { value } }) => {
    byId("weights").open ||= value === "own";
    if (value === "own") return;
    inputs.forEach((input, at) => {
      input.value = { size: input.defaultValue, equal: 1 }[value] ?? Number(String(at) === value);
    });
    show();
  });
  for (const input of inputs) {
    input.addEventListener("input", () => {
      byId("category").value = "own";
      show();
    });
  }
  byId("save-category").addEventListener("click", () => {
    const said = data.categories.flatMap((name, at) => (Number(inputs[at].value) ? `${name}: ${inputs[at].value}` : []));
    const keys = ["rank", "name", "mean", "low", "high", "accuracy", "p_best", "rank_low", "rank_high"];
    const headings = ["Rank", "Player", `Strength (${data.unit})`, "Low", "High", "Accuracy", "Chance of being best", "Best rank", "Worst rank"];
    saveTable("by-category", [[...headings, "Weights"], ...rows.map((row) => [...keys.map((key) => row[key]), said.join("; ")])]);
  });
  show();
}
