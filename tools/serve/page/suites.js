/* exported drawSuites */
/* global el, byId, fill, picker, groupBy, milliseconds, rateText, sizeText, moment, choose, plot,
   axis, logAxis, painted */

const columnTitles = new Map([["clblast", "CLBlast"], ["tuned", "tuned"], ["cblas", "CBLAS"], ["cublas", "cuBLAS"]]);

/** @param {Case} item */
const sidesOf = item => ["m", "n", "k"].filter(name => name in item.problem);

/** @param {Case} item */
const sizeOf = item => sidesOf(item).reduce((product, name) => product * Number(item.problem[name]), 1);

/**
 * "64×32000 T"
 * @param {Case} item
 */
function shapeText(item) {
  const transposes = ["trans_a", "trans_b"].map(name => item.problem[name] || "").join("");
  return `${sidesOf(item).map(name => item.problem[name]).join("×")} ${transposes}`.trim() || item.function;
}

/**
 * @param {string} title
 * @param {Case[]} cases of one function in one precision
 * @param {string[]} columns
 */
function curves(title, cases, columns) {
  const unit = cases[0].gb_per_s ? "GB/s" : cases[0].gflops ? "GFLOPS" : "ms";
  const ordered = [...cases].sort((one, other) => sizeOf(one) - sizeOf(other));
  const sides = sidesOf(cases[0]);
  // Shapes that are no squares have no one size, so each gets a place of its own.
  const areSquares = cases.every(item => sides.every(name => item.problem[name] === item.problem[sides[0]]));
  /** @param {Case} item */
  const placeOf = item => areSquares && sides.length > 0 ? item.problem[sides[0]] : shapeText(item);
  const datasets = columns.map((column, i) => ({
    type: "line", label: columnTitles.get(column) || column, borderWidth: 1.5, pointRadius: 2, ...painted(i),
    data: ordered.filter(item => item.column === column)
      .map(item => ({ x: placeOf(item), y: item.gb_per_s || item.gflops || item.time_ms, item })),
  })).filter(curve => curve.data.length > 0);
  const labels = [...new Set(ordered.map(placeOf))];
  const x = typeof labels[0] === "number"
    ? logAxis(sides.join(" = "))
    : axis("", { type: "category", labels, offset: true, ticks: { font: { size: 10 } } });
  return plot(title, { datasets }, {
    legend: true, scales: { x, y: logAxis(unit, { bounds: "ticks" }) },
    tip: ({ raw: { item }, dataset }) =>
      `${dataset.label}, ${sizeText(item.problem)}: ${milliseconds(item.time_ms)}, ${rateText(item)}`,
  });
}

/**
 * @param {Suite[]} suites
 * @param {string} chosen
 */
function drawSuites(suites, chosen) {
  const heading = el("h2", {}, "Benchmarks");
  if (suites.length === 0) {
    return fill(byId("suites"), heading,
      el("p", { className: "quiet" }, "No suite is stored. “tuner bench blas” runs one."));
  }
  const { label, list } = picker("Suite",
    suites.map(each => [each.suite + each.device_id, `${each.suite} — ${each.device} — ${moment(each.started_at)}`]),
    chosen, suite => choose({ suite }));
  const { cases } = suites[list.selectedIndex];
  const columns = [...new Set([...columnTitles.keys(), ...cases.map(item => item.column)])];
  const groups = groupBy(cases, item => item.function + (item.precision ? `, precision ${item.precision}` : ""));
  return fill(byId("suites"), el("div", { className: "bar" }, heading, label),
    el("div", { className: "panels pairs" }, ...[...groups].map(([title, group]) => curves(title, group, columns))));
}
