/* exported colour, seriesColour, painted, plot, axis, logAxis, discardPlots */
/* global el */

/** @param {string} name of a variable of the style sheet */
const colour = name => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();

/** @param {number} index */
function seriesColour(index) {
  const colours = colour("series").split(" ");
  return colours[index % colours.length];
}

/** @param {number} index */
const painted = index => ({ borderColor: seriesColour(index), backgroundColor: seriesColour(index) });

/**
 * @param {string} title
 * @param {object} [more]
 */
const axis = (title, more = {}) => ({ title: { display: title !== "", text: title }, ...more });

/**
 * Its ticks are 1, 2 and 5 in each decade, or fewer if it spans many.
 * @param {string} title
 * @param {object} [more]
 */
function logAxis(title, more = {}) {
  /** @param {{min: number, max: number, ticks: {value: number}[]}} scale */
  const afterBuildTicks = scale => {
    const decades = Math.log10(scale.max / scale.min);
    const leads = decades > 3 ? [1] : decades > 0.8 ? [1, 2, 5] : [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8];
    const ticks = [];
    for (let power = Math.floor(Math.log10(scale.min)); 10 ** power <= scale.max; ++power)
      ticks.push(...leads.map(lead => ({ value: lead * 10 ** power })));
    const within = ticks.filter(({ value }) => value >= scale.min && value <= scale.max);
    if (within.length > 1) scale.ticks = within;
  };
  const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
  const ticks = { maxRotation: 0, callback: (/** @type {number} */ value) => compact.format(value) };
  return axis(title, { type: "logarithmic", bounds: "data", grace: "3%", afterBuildTicks, ticks, ...more });
}

/**
 * @param {string} title
 * @param {{labels?: unknown[], datasets: object[]}} data
 * @param {{scales: object, tip: (item: any) => string, legend?: boolean, indexAxis?: string}} options
 */
function plot(title, data, { scales, tip, legend = false, indexAxis = "x" }) {
  Chart.defaults.color = colour("quiet");
  Chart.defaults.borderColor = colour("line");
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  const canvas = el("canvas", { ariaLabel: title });
  canvas.setAttribute("role", "img");
  const panel = el("div", {}, el("h3", {}, title), el("div", { className: "plot" }, canvas));
  const plugins = {
    legend: { display: legend, align: "end", labels: { boxWidth: 7, boxHeight: 7, usePointStyle: true } },
    tooltip: { callbacks: { label: tip } },
  };
  const interaction = { mode: "nearest", intersect: false };
  const options = { animation: false, maintainAspectRatio: false, indexAxis, interaction, scales, plugins };
  queueMicrotask(() => canvas.isConnected && new Chart(canvas, { data, options }));
  return panel;
}

// Chart.js keeps a chart alive until it is told otherwise.
function discardPlots() {
  for (const chart of Object.values(Chart.instances)) {
    if (!chart.canvas.isConnected) chart.destroy();
  }
}
