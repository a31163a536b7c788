/* exported drawSpeedups */
/* global el, byId, fill, table, picker, groupBy, milliseconds, rateText, sizeText,
   problemText, placeOf, placeLabels, choose, spreadText, counted */

const mostImportedRows = 6;

/** @param {Winner} winner */
const columnOf = ({ title, kernel }) => title || kernel;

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
 * @returns {HTMLElement}
 */
function speedupCell(winners, size) {
  const fitting = winners.filter(each => sizeText(each.problem) === size);
  const own = winners.filter(each => !each.imported_from);
  if (own.length > 0 && own.length < winners.length) return speedupCell(own, size);
  const winner = fitting.find(each => each.speedup) || fitting[0] || winners[0];
  const { speedup, warnings, time_ms } = winner;
  const cell = el("button", {
    title: [problemText(winner), rateText(winner), ...warnings].join("\n"),
    onclick: () => winner.kernel === "workload" ? choose({ run: winner.run }, "run")
      : choose({ problem: problemText(winner), run: winner.run }, "winners"),
  }, speedup ? `${speedup.toFixed(2)}×` : "–", warnings.length > 0 && " ⚠",
  el("small", {}, fitting.length > 0 ? milliseconds(time_ms) : "other size"), el("small", {}, spreadText(winner)));
  const heat = Math.min(1, Math.log2(Math.max(1, speedup || 1)) / 3);
  cell.style.setProperty("--heat", String(0.75 * Math.sqrt(heat)));
  return cell;
}

/**
 * @param {Winner[]} winners by merit
 * @param {string} chosen a precision
 * @param {boolean} showsAll or else only the first of the imported devices
 */
function drawSpeedups(winners, chosen, showsAll) {
  const heading = el("h2", {}, "Speed-ups");
  if (winners.length === 0) {
    return fill(byId("speedups"), heading,
      el("p", { className: "quiet" }, "No winner is stored yet. “tuner tune” and “tuner import” store some."));
  }
  const precisions = [...new Set(winners.map(winner => winner.precision || 32))].sort((a, b) => a - b);
  const { label, list } = picker("Precision", precisions.map(each => [`${each}`, `${each}`]), chosen,
    precision => choose({ precision }));
  const fitting = winners.filter(({ precision }) => !precision || `${precision}` === list.value);
  const all = [...placeLabels(fitting)];
  const ownWinners = fitting.filter(winner => !winner.imported_from);
  const places = showsAll ? all : all.slice(0, new Set(ownWinners.map(placeOf)).size + mostImportedRows);
  const ofPlace = groupBy(fitting, placeOf);
  const shown = places.flatMap(([place]) => ofPlace.get(place) || []);
  const kernels = [...new Set([...ownWinners.map(columnOf).sort(), ...shown.map(columnOf).sort()])];
  const sizes = kernels.map(kernel => usualSize(shown.filter(winner => columnOf(winner) === kernel)));
  const rows = places.map(([place, name]) =>
    el("tr", {}, el("th", { scope: "row" }, name), ...kernels.map((kernel, i) => {
      const own = (ofPlace.get(place) || []).filter(winner => columnOf(winner) === kernel);
      return el("td", {}, own.length > 0 && speedupCell(own, sizes[i]));
    })));
  return fill(byId("speedups"), el("div", { className: "bar" }, heading, label),
    el("p", { className: "quiet" },
      "Each winner against the parameters that it replaces, and its time at the size that most devices have. " +
      "The mean and the worst are over a spread of sizes, or a workload’s calls. " +
      "Other tuners’ files give only a time."),
    table(["", ...kernels.map((kernel, i) => el("span", { title: sizes[i] }, kernel.replace(/_/g, "_\u200b")))],
      rows, "matrix"),
    places.length < all.length && el("button", { onclick: () => choose({ showsAll: true }) },
      `Show ${counted(all.length - places.length, "more imported device")}`));
}
