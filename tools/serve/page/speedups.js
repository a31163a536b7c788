/* exported drawSpeedups */
/* global el, byId, fill, table, picker, groupBy, milliseconds, rateText, sizeText,
   problemText, deviceLabels, choose, spreadText */

/**
 * The size that most devices have, so that a column's times can be compared.
 * @param {Winner[]} winners of one kernel
 */
function usualSize(winners) {
  const sizes = [...groupBy(winners, winner => sizeText(winner.problem))];
  const devices = (/** @type {Winner[]} */ group) => new Set(group.map(winner => winner.device_id)).size;
  return sizes.sort((one, other) => devices(other[1]) - devices(one[1]))[0][0];
}

/**
 * @param {Winner[]} winners of one kernel on one device
 * @param {string} size the column's
 */
function speedupCell(winners, size) {
  const fitting = winners.filter(each => sizeText(each.problem) === size);
  const winner = fitting.find(each => each.speedup) || fitting[0] || winners[0];
  const { speedup, warnings, time_ms } = winner;
  const cell = el("button", {
    title: [problemText(winner), rateText(winner), ...warnings].join("\n"),
    onclick: () => choose({ problem: problemText(winner), run: winner.run }, "winners"),
  }, speedup ? `${speedup.toFixed(2)}×` : "–", warnings.length > 0 && " ⚠",
  el("small", {}, fitting.length > 0 ? milliseconds(time_ms) : "other size"), el("small", {}, spreadText(winner)));
  const heat = Math.min(1, Math.log2(Math.max(1, speedup || 1)) / 3);
  cell.style.setProperty("--heat", String(0.75 * Math.sqrt(heat)));
  return cell;
}

/**
 * @param {Winner[]} winners by merit
 * @param {string} chosen a precision
 */
function drawSpeedups(winners, chosen) {
  const heading = el("h2", {}, "Speed-ups");
  if (winners.length === 0) {
    return fill(byId("speedups"), heading,
      el("p", { className: "quiet" }, "No winner is stored yet. “tuner tune” and “tuner import” store some."));
  }
  const precisions = [...new Set(winners.map(winner => winner.precision || 32))].sort((a, b) => a - b);
  const { label, list } = picker("Precision", precisions.map(each => [`${each}`, `${each}`]), chosen,
    precision => choose({ precision }));
  const shown = winners.filter(({ precision }) => !precision || `${precision}` === list.value);
  const kernels = [...new Set(shown.map(winner => winner.kernel))].sort();
  const sizes = kernels.map(kernel => usualSize(shown.filter(winner => winner.kernel === kernel)));
  const ofDevice = groupBy(shown, winner => winner.device_id);
  const rows = [...deviceLabels(shown)].map(([id, name]) =>
    el("tr", {}, el("th", { scope: "row" }, name), ...kernels.map((kernel, i) => {
      const own = (ofDevice.get(id) || []).filter(winner => winner.kernel === kernel);
      return el("td", {}, own.length > 0 && speedupCell(own, sizes[i]));
    })));
  return fill(byId("speedups"), el("div", { className: "bar" }, heading, label),
    el("p", { className: "quiet" },
      "Each winner against the parameters that it replaces, and its time at the size that most devices have. " +
      "The mean and the worst are over a spread of sizes. Other tuners’ files give only a time."),
    table(["", ...kernels.map((kernel, i) => el("span", { title: sizes[i] }, kernel.replace(/_/g, "_\u200b")))],
      rows, "matrix"));
}
