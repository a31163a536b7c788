/* exported drawDevice */
/* global el, byId, fill, table, picker, groupBy, figure, milliseconds, problemText, moment, choose, plot, axis,
   logAxis, painted, colour, placeLabels, share, removeButton, nameForm */

/**
 * A kernel with few operations for each byte cannot pass the slope, and none can pass the roof.
 * @param {Device} device
 * @param {Winner[]} winners of the device
 */
function roofline({ peaks, driver }, winners) {
  const bandwidth = peaks.gb_per_s;
  const points = winners.flatMap(winner => {
    const { limit, gflops } = winner;
    return winner.driver === driver && limit && limit.intensity && gflops
      ? { x: limit.intensity, y: gflops, winner } : [];
  });
  const roofs = Object.entries(peaks).filter(([name]) => name.startsWith("gflops_"));
  if (!bandwidth || roofs.length === 0) return null;
  const left = Math.min(0.1, ...points.map(point => point.x)) / 2;
  const right = 2 * Math.max(...points.map(point => point.x), ...roofs.map(([, peak]) => 4 * peak / bandwidth));
  const lines = roofs.map(([name, peak], i) => ({
    type: "line", label: `Limit in precision ${name.split("_")[1]}`, pointRadius: 0, borderWidth: 2,
    borderColor: colour("quiet"), backgroundColor: colour("quiet"), borderDash: [[], [6, 3], [2, 2]][i],
    data: [left, peak / bandwidth, right].map(x => ({ x, y: Math.min(peak, x * bandwidth) })),
  }));
  const dots = [...groupBy(points, ({ winner }) => winner.title || winner.kernel)].map(([label, data], i) =>
    ({ type: "scatter", label, data, pointRadius: 5, clip: 6, ...painted(i) }));
  const heights = [...points, ...lines.flatMap(line => line.data)].map(point => point.y);
  const range = { min: Math.min(...heights) / 1.5, max: Math.max(...heights) * 1.5 };
  return plot("Roofline", { datasets: [...dots, ...lines] }, {
    scales: { x: logAxis("operations for each byte"), y: logAxis("GFLOPS", range) }, legend: true,
    tip: ({ raw: { winner, y } }) => winner ? `${problemText(winner)}: ${share(winner)}` : `${figure(y)} GFLOPS`,
  });
}

/** @param {Timing[]} timings of one problem, the latest first */
function historyPlot(timings) {
  const earliestFirst = [...timings].reverse();
  const datasets = [
    { type: "line", label: "Winner", data: earliestFirst.map(timing => timing.time_ms), ...painted(0) },
    { type: "line", label: "Default parameters", data: earliestFirst.map(timing => timing.baseline_ms), ...painted(1) },
  ];
  const labels = earliestFirst.map(({ started_at, driver }) => [started_at.slice(0, 10), driver]);
  return plot("History", { labels, datasets }, {
    scales: { x: { offset: true, ticks: { maxRotation: 0 } }, y: axis("ms", { min: 0 }) }, legend: true,
    tip: ({ raw }) => milliseconds(raw),
  });
}

/** @param {Timing[]} timings */
function historyTable(timings) {
  const mostRows = 10;
  const rows = timings.slice(0, mostRows).map(({ started_at, driver, command, time_ms, baseline_ms }) =>
    el("tr", {}, ...[moment(started_at), driver, command, milliseconds(time_ms), milliseconds(baseline_ms),
      baseline_ms ? `${(baseline_ms / time_ms).toFixed(2)}×` : "–"].map(text => el("td", {}, text))));
  return table(["When", "Driver", "Command", "Winner", "Default parameters", "Speed-up"], rows);
}

/** @param {Device} device */
function peaksText({ peaks }) {
  const texts = Object.entries(peaks).map(([name, peak]) =>
    name === "gb_per_s" ? `${figure(peak)} GB/s` : `${figure(peak)} GFLOPS in precision ${name.split("_")[1]}`);
  return texts.length > 0 ? `Its peaks: ${texts.join(", ")}.` : "Its peaks have not been measured.";
}

/**
 * @param {{devices: Device[], winners: Winner[], workloads: Winner[], history: Timing[]}} known
 * @param {{device: string, timed: string}} choice a device's id, and a problem of its history
 */
function drawDevice({ devices, winners, workloads, history }, choice) {
  const ids = new Set([...placeLabels([...winners, ...workloads]).keys()].map(place => place.split(" ")[0]));
  const listed = [...ids].flatMap(id => devices.find(device => device.id === id) || []);
  const section = byId("device");
  section.hidden = listed.length === 0;
  if (section.hidden) return;
  const { label, list } = picker("Device",
    listed.map(({ id, label, name, host }) => [id, [label, name, host].filter(Boolean).join(" — ")]),
    choice.device, device => choose({ device }));
  const device = listed[list.selectedIndex];
  const problems = groupBy(history.filter(timing => timing.device_id === device.id), problemText);
  const timed = picker("History of", [...problems.keys()].map(problem => [problem, problem]), choice.timed,
    problem => choose({ timed: problem }));
  const timings = problems.get(timed.list.value);
  fill(section,
    el("div", { className: "bar" }, el("h2", {}, "A device"), label, nameForm(device),
      removeButton("Remove its results", `/runs?device=${encodeURIComponent(device.id)}&`)),
    el("div", { className: "bar" },
      el("p", { className: "quiet wide" }, device.driver && `Driver ${device.driver}. `, peaksText(device)),
      problems.size > 0 && timed.label),
    el("div", { className: "panels" }, roofline(device, winners.filter(winner => winner.device_id === device.id)),
      timings ? historyPlot(timings) : null),
    timings ? historyTable(timings) : null);
}
