/* exported drawWinners, spreadText */
/* global el, byId, fill, table, picker, groupBy, milliseconds, rateText, problemText, placeLabels, choose, figure,
   plot, logAxis, painted, placeOf, share, counted */

const mostShownAtFirst = 8;

/** @param {Winner} winner */
function verification(winner) {
  if (winner.verified) return "verified";
  if (winner.verified_where_tuned) return "verified where it was tuned";
  return winner.imported_from ? "imported, not verified" : "failed a later check";
}

/** @param {Winner} winner */
function spreadText({ spread }) {
  if (!spread || !spread.geometric_mean || !spread.worst || spread.shapes.length < 2) return "";
  return `mean ${spread.geometric_mean.toFixed(2)}×, worst ${spread.worst.toFixed(2)}×`;
}

/**
 * @param {Winner[]} winners of one problem
 * @param {Map<string, string>} labels
 */
function speedPlot(winners, labels) {
  let unit = "";
  const datasets = winners.flatMap((winner, i) => {
    const { spread } = winner;
    if (!spread || spread.shapes.length < 2) return [];
    unit = spread.unit;
    const label = labels.get(placeOf(winner));
    const tuned = spread.shapes.map(({ shape, size, speed }) => ({ x: size, y: speed, shape }));
    const before = spread.shapes.flatMap(({ shape, size, speed, time_ms, baseline_ms }) =>
      baseline_ms ? { x: size, y: speed * time_ms / baseline_ms, shape } : []);
    return [{ type: "line", label, data: tuned, ...painted(i) },
      { type: "line", label: `${label}, default`, data: before, borderDash: [3, 3], borderWidth: 1, pointRadius: 0,
        ...painted(i) }];
  });
  const size = { GFLOPS: "operations", "GB/s": "bytes" }[unit] || "product of the sizes";
  return datasets.length > 0 && plot("Speed against size", { datasets }, {
    scales: { x: logAxis(size), y: logAxis(unit) }, legend: true,
    tip: ({ raw }) => `${raw.shape}: ${figure(raw.y)} ${unit}`,
  });
}

/**
 * @param {Winner[]} winners of one problem, the fastest first
 * @param {Map<string, string>} labels
 */
function winnersTable(winners, labels) {
  const [fastest] = winners;
  const parameters = [...new Set(winners.flatMap(winner => Object.keys(winner.parameters)))].sort();
  const rows = winners.map(winner => {
    const ratio = winner.time_ms && fastest.time_ms && winner.time_ms / fastest.time_ms;
    const bar = el("span", { className: "tally speed" });
    bar.style.width = `${ratio ? 100 / ratio : 0}%`;
    return el("tr", {},
      el("th", { scope: "row" }, `${labels.get(placeOf(winner))}`, el("small", {}, verification(winner)),
        ...winner.warnings.map(warning => el("small", { className: "bad" }, `⚠ ${warning}`))),
      el("td", { className: "count" }, milliseconds(winner.time_ms), el("small", {}, rateText(winner)),
        el("small", {}, share(winner)), el("small", {}, spreadText(winner)),
        winner.clock === "host" && el("small", {}, "on the host’s clock")),
      el("td", { className: "ratio" }, ratio ? `${figure(ratio)}×` : "–", el("small", {}, bar)),
      ...parameters.map(name => el("td",
        { className: winner.parameters[name] === fastest.parameters[name] ? "value" : "value differs" },
        name in winner.parameters ? `${winner.parameters[name]}` : "–")));
  });
  return table(["", "Time", "Ratio", ...parameters], rows, "winners");
}

/**
 * @param {Winner[]} all by merit
 * @param {string} chosen a problem
 * @param {Map<string, boolean>} ticks by place, where the user has set one
 */
function drawWinners(all, chosen, ticks) {
  const section = byId("winners");
  section.hidden = all.length === 0;
  if (section.hidden) return;
  const labels = placeLabels(all);
  const problems = new Map([...groupBy(all, problemText)].map(([problem, winners]) =>
    [problem, [...labels.keys()].flatMap(id => winners.find(winner => placeOf(winner) === id) || [])]));
  const isOwn = (/** @type {Winner[]} */ group) => Number(group.some(winner => !winner.imported_from));
  const choices = [...problems].sort((one, other) =>
    isOwn(other[1]) - isOwn(one[1]) || other[1].length - one[1].length || one[0].localeCompare(other[0]));
  const { label, list } = picker("Problem",
    choices.map(([problem, { length }]) => [problem, `${problem} — ${counted(length, "device")}`]),
    chosen, problem => choose({ problem }));

  const winners = problems.get(list.value) || [];
  const shown = winners.filter((winner, i) =>
    ticks.has(placeOf(winner)) ? ticks.get(placeOf(winner)) : i < mostShownAtFirst);
  shown.sort((one, other) => (one.time_ms || 0) - (other.time_ms || 0));
  const boxes = winners.map(winner => el("label", {}, el("input", {
    type: "checkbox", checked: shown.includes(winner),
    onchange: () => choose({ ticks: ticks.set(placeOf(winner), !shown.includes(winner)) }),
  }), ` ${labels.get(placeOf(winner))}`));
  fill(section, el("div", { className: "bar" }, el("h2", {}, "Side by side"), label),
    el("p", { className: "quiet" }, "The winners of one and the same problem. Values unlike the fastest’s are marked."),
    el("fieldset", {}, ...boxes),
    shown.length > 0 && winnersTable(shown, labels), speedPlot(shown, labels));
}
