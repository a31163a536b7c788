/* exported drawSpeedups */
/* global el, byId, fill, table, picker, groupBy, milliseconds, rateText, problemText, deviceLabels, choose */

/** @param {Winner} winner */
function speedupCell(winner) {
  const { speedup, warnings, time_ms } = winner;
  const cell = el("button", {
    title: [problemText(winner), rateText(winner), ...warnings].join("\n"),
    onclick: () => choose({ problem: problemText(winner), run: winner.run }, "winners"),
  }, speedup ? `${speedup.toFixed(2)}×` : "–", warnings.length > 0 && " ⚠", el("small", {}, milliseconds(time_ms)));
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
  const ofDevice = groupBy(shown, winner => winner.device_id);
  const rows = [...deviceLabels(shown)].map(([id, name]) =>
    el("tr", {}, el("th", { scope: "row" }, name), ...kernels.map(kernel => {
      const own = (ofDevice.get(id) || []).filter(winner => winner.kernel === kernel);
      const winner = own.find(each => each.speedup) || own[0];
      return el("td", {}, winner && speedupCell(winner));
    })));
  return fill(byId("speedups"), el("div", { className: "bar" }, heading, label),
    el("p", { className: "quiet" },
      "Each winner against the parameters that it replaces, and its time. Other tuners’ files give only a time."),
    table(["", ...kernels.map(kernel => kernel.replace(/_/g, "_\u200b"))], rows, "matrix"));
}
