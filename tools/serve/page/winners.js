/* exported drawWinners */
/* global el, byId, fill, table, picker, groupBy, milliseconds, rateText, problemText, deviceLabels, choose, plot, axis, seriesColour */

const mostColumnsAtFirst = 6;

/** @param {Winner} winner */
function verification(winner) {
  if (winner.verified) return "yes";
  if (winner.verified_where_tuned) return "where it was tuned";
  return winner.imported_from ? "no, imported" : "no, it failed a check";
}

/**
 * @param {Winner[]} winners of one problem
 * @param {string[]} names
 */
function winnersTable(winners, names) {
  const fastest = Math.min(...winners.map(winner => winner.time_ms || Infinity));
  /** @type {(name: string, textOf: (winner: Winner) => string, isParameter?: boolean) => HTMLTableRowElement} */
  const row = (name, textOf, isParameter = false) => {
    const texts = winners.map(textOf);
    return el("tr", { className: isParameter && new Set(texts).size > 1 ? "differs" : "" },
      el("th", { scope: "row" }, name), ...texts.map(text => el("td", {}, text)));
  };
  const parameters = [...new Set(winners.flatMap(winner => Object.keys(winner.parameters)))].sort();
  const rows = [
    row("Time", winner => milliseconds(winner.time_ms)),
    row("Rate", rateText),
    row("Against the fastest", ({ time_ms }) => time_ms ? `${(time_ms / fastest).toFixed(2)}×` : "–"),
    row("Verified", verification),
    ...parameters.map(name => row(name, winner => name in winner.parameters ? `${winner.parameters[name]}` : "–", true)),
  ];
  if (winners.some(winner => winner.warnings.length > 0))
    rows.push(Object.assign(row("Warning", winner => winner.warnings.join("; ")), { className: "bad" }));
  return table(["", ...names], rows);
}

/**
 * @param {Winner[]} winners
 * @param {string[]} names
 */
function winnersPlot(winners, names) {
  const rates = winners.map(winner => winner.gb_per_s || winner.gflops);
  const hasRates = rates.every(Boolean);
  const unit = !hasRates ? "ms" : winners[0].gb_per_s ? "GB/s" : "GFLOPS";
  const bars = {
    type: "bar", maxBarThickness: 28, borderRadius: 3, minBarLength: 2,
    data: hasRates ? rates : winners.map(winner => winner.time_ms),
    backgroundColor: winners.map((_, i) => seriesColour(i)),
  };
  const labels = names.map(name => name.match(/.{1,26}(\s|$)|.{1,26}/gs));
  return plot(hasRates ? "Rate" : "Time", { labels, datasets: [bars] }, {
    indexAxis: "y", scales: { x: axis(unit), y: { grid: { display: false } } },
    tip: item => `${item.formattedValue} ${unit}`,
  });
}

/**
 * @param {Winner[]} all by merit
 * @param {string} chosen a problem
 * @param {Map<string, boolean>} ticks by device, where the user has set one
 */
function drawWinners(all, chosen, ticks) {
  const section = byId("winners");
  section.hidden = all.length === 0;
  if (section.hidden) return;
  const labels = deviceLabels(all);
  const problems = new Map([...groupBy(all, problemText)].map(([problem, winners]) =>
    [problem, [...labels.keys()].flatMap(id => winners.find(winner => winner.device_id === id) || [])]));
  const choices = [...problems].sort((one, other) => other[1].length - one[1].length || one[0].localeCompare(other[0]));
  const { label, list } = picker("Problem",
    choices.map(([problem, { length }]) => [problem, `${problem} — ${length} device${length > 1 ? "s" : ""}`]),
    chosen, problem => choose({ problem }));

  const winners = problems.get(list.value) || [];
  const shown = winners.filter(({ device_id }, i) => ticks.has(device_id) ? ticks.get(device_id) : i < mostColumnsAtFirst);
  const names = shown.map(winner => `${labels.get(winner.device_id)}`);
  const boxes = winners.map(winner => el("label", {}, el("input", {
    type: "checkbox", checked: shown.includes(winner),
    onchange: () => choose({ ticks: ticks.set(winner.device_id, !shown.includes(winner)) }),
  }), ` ${labels.get(winner.device_id)}`));
  fill(section, el("div", { className: "bar" }, el("h2", {}, "Side by side"), label),
    el("p", { className: "quiet" }, "The winners of one and the same problem. Parameters in which they differ are marked."),
    el("fieldset", {}, ...boxes),
    shown.length > 0 && el("div", { className: "panels wide-first" }, winnersTable(shown, names), winnersPlot(shown, names)));
}
