/* exported drawRun */
/* global el, byId, fill, table, picker, figure, milliseconds, problemText, moment, choose, plot,
   axis, logAxis, colour, seriesColour, painted, isServed, ask, attempt, removeButton */

/** @param {RunPicture} run */
function progressPlot({ points, best_so_far, baseline_ms }) {
  const last = points[points.length - 1];
  const hasClock = last.at_s > 0;  // other tuners’ files have none
  /** @param {Point} point */
  const place = point => ({ x: hasClock ? point.at_s : point.trial, y: point.time_ms });
  const best = [...best_so_far, { ...last, time_ms: best_so_far[best_so_far.length - 1].time_ms }];
  const line = { type: "line", pointRadius: 0, borderWidth: 2 };
  const dots = { type: "scatter", pointRadius: 2.5, borderWidth: 0, clip: 3, backgroundColor: `${colour("quiet")}80` };
  const before = [{ x: 0, y: baseline_ms }, { x: place(last).x, y: baseline_ms }];
  const datasets = [
    { ...line, ...painted(0), label: "Best so far", data: best.map(place), stepped: true },
    { ...dots, label: "Trials", data: points.map(place) },
    ...baseline_ms ? [{ ...line, ...painted(1), label: "Before tuning", data: before, borderDash: [5, 4] }] : [],
  ];
  const x = axis(hasClock ? "seconds into the run" : "trials", { type: "linear", min: 0 });
  const range = timeRange(best, points);
  const y = logAxis(points.some(point => point.time_ms > range.max) ? "ms; slower trials are cut off" : "ms", range);
  return plot("Best so far", { datasets },
    { legend: true, tip: item => milliseconds(item.parsed.y), scales: { x, y } });
}

/**
 * The slowest trials are cut off, or they would flatten the line.
 * @param {Point[]} best
 * @param {Point[]} points
 */
function timeRange(best, points) {
  const slowest = Math.max(best[0].time_ms, ...points.map(point => point.time_ms));
  return { min: best[best.length - 1].time_ms / 1.08, max: Math.min(1.08 * slowest, 2 * best[0].time_ms) };
}

/** @param {RunPicture} run */
function spreadPlot({ spread }) {
  const bars = {
    type: "bar", data: spread.map(bin => bin.trials), backgroundColor: seriesColour(0),
    barPercentage: 1, categoryPercentage: 0.92,
  };
  const labels = spread.map(bin => figure(Math.sqrt(bin.from_ms * bin.to_ms)));
  const x = axis("ms, in steps of equal ratio", { grid: { display: false }, ticks: { maxRotation: 0 } });
  return plot("Spread of the trials", { labels, datasets: [bars] }, {
    scales: { x, y: axis("trials", { ticks: { precision: 0 } }) },
    tip: ({ raw, dataIndex: i }) => `${raw} from ${figure(spread[i].from_ms)} to ${figure(spread[i].to_ms)} ms`,
  });
}

/** @param {RunPicture} run */
function energyPlot({ metered }) {
  if (metered.length === 0) return null;
  /** @param {Metered} set */
  const place = set => ({ x: set.time_ms, y: 1000 * set.energy, set });
  /** @param {boolean} wanted */
  const points = wanted => metered.filter(set => set.on_front === wanted).map(place);
  const intervals = metered.flatMap(({ time_ms: x, energy, energy_error: error }) =>
    [{ x, y: 1000 * (energy - error) }, { x, y: 1000 * (energy + error) }, { x, y: NaN }]);
  const datasets = [
    { type: "line", ...painted(0), label: "Front", data: points(true), stepped: true, borderWidth: 2, pointRadius: 4 },
    { type: "scatter", ...painted(1), label: "Other finalists", data: points(false), pointRadius: 3 },
    {
      type: "line", label: "95% interval", data: intervals,
      borderColor: colour("quiet"), borderWidth: 1, pointRadius: 0,
    },
  ];
  return plot("Time against energy", { datasets }, {
    legend: true, scales: { x: axis("ms", { type: "linear", grace: "5%" }), y: axis("mJ for one run") },
    tip: ({ raw }) => Object.entries(raw.set ? raw.set.parameters : {}).map(pair => pair.join("=")).join(" "),
  });
}

/**
 * @param {Effect} effect
 * @param {{min: number, max: number}} range the same for all parameters
 */
function effectPlot({ parameter, share, values }, range) {
  const marks = { type: "line", showLine: false, borderWidth: 2 };
  const boxes = { type: "bar", maxBarThickness: 14, backgroundColor: `${seriesColour(0)}55` };
  const datasets = [
    { ...marks, ...painted(2), pointRadius: 2, data: values.map(level => level.best_ms) },
    { ...marks, ...painted(0), pointRadius: 7, pointStyle: "line", data: values.map(level => level.median_ms) },
    { ...boxes, data: values.map(level => [level.lower_ms, level.upper_ms]) },
  ];
  const title = share === null ? parameter : `${parameter} · ${Math.round(100 * share)}%`;
  return plot(title, { labels: values.map(level => `${level.value}`), datasets }, {
    scales: { x: { grid: { display: false }, ticks: { maxRotation: 0 } }, y: logAxis("", range) },
    tip: ({ dataIndex: i }) => `best ${milliseconds(values[i].best_ms)}, median ${milliseconds(values[i].median_ms)}`,
  });
}

/** @param {RunPicture} run */
function effectPlots({ effects }) {
  if (effects.length === 0) return null;
  const levels = effects.flatMap(effect => effect.values);
  const range = {
    min: Math.min(...levels.map(level => level.best_ms)) / 1.2,
    max: Math.max(...levels.map(level => level.upper_ms)) * 1.2,
  };
  return el("div", {}, el("h3", {}, "Each parameter’s effect"),
    el("p", { className: "quiet" },
      "Milliseconds for each value: the best trial (dot), the median and the middle half. " +
      "The share is how much of the spread a parameter explains on its own."),
    el("div", { className: "panels small" }, ...effects.map(effect => effectPlot(effect, range))));
}

/**
 * They are fetched when the user asks for them.
 * @param {RunPicture} run
 */
function wholeCauses({ id, failures }) {
  const mostOfEach = 50;
  const logs = el("div");
  const load = async () => {
    const pages = await Promise.all([...new Set(failures.map(failure => failure.status))].map(status =>
      ask(`/trials?${new URLSearchParams({ run: id, status, limit: `${mostOfEach}` })}`)));
    /** @type {Trial[]} */
    const trials = pages.flatMap(page => page.trials);
    fill(logs, ...trials.map(({ sequence, status, parameters, cause }) => el("div", {},
      el("h3", {}, `Trial ${sequence}, ${status}:`,
        ...Object.entries(parameters).map(pair => ` ${pair.join("=")}`)),
      el("pre", {}, cause))));
  };
  return el("details", { ontoggle: () => attempt(load) }, el("summary", {}, "The compiler’s logs"), logs);
}

/** @param {RunPicture} run */
function failureList(run) {
  const { failures } = run;
  const heading = el("h3", {}, "Failures");
  if (failures.length === 0) return el("div", {}, heading, el("p", { className: "quiet" }, "No trial failed."));
  const most = Math.max(...failures.map(failure => failure.trials));
  const rows = failures.map(({ status, cause, trials }) => {
    const bar = el("span", { className: "tally" });
    bar.style.width = `${6 * trials / most}rem`;
    return el("tr", {}, el("td", { className: "count" }, bar, ` ${trials}`),
      el("td", { className: "count" }, status), el("td", { className: "prose" }, cause));
  });
  return el("div", {}, heading, table(["Trials", "Outcome", "Cause, by an example"], rows),
    isServed && wholeCauses(run));
}

/**
 * @param {Run[]} runs
 * @param {RunPicture | undefined} run
 */
function drawRun(runs, run) {
  const section = byId("run");
  section.hidden = !run;
  if (!run) return;
  const listed = runs.some(each => each.id === run.id) ? runs : [run, ...runs];
  const { label } = picker("Run",
    listed.map(each => [each.id, [problemText(each), each.device_label || each.device, moment(each.started_at),
      ...each.imported ? ["imported"] : []].join(" — ")]),
    run.id, id => choose({ run: id }));
  const best = run.best_so_far[run.best_so_far.length - 1];
  fill(section, el("div", { className: "bar" }, el("h2", {}, "A run"), label,
    removeButton("Remove this run", `/runs/${encodeURIComponent(run.id)}?`)),
  el("p", { className: "quiet" }, `Run ${run.id.slice(0, 8)}: ${run.trials} trials and checks on ${run.device}`,
    run.driver && `, driver ${run.driver}`, best && `; the fastest took ${milliseconds(best.time_ms)}`, ".",
    run.kernel === "workload" &&
      " A time is that of all calls, with the default parameters where a trial was not timed."),
  best && el("div", { className: "panels" }, progressPlot(run), spreadPlot(run), energyPlot(run)),
  effectPlots(run), failureList(run));
}
