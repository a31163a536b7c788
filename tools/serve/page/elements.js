/* exported el, byId, fill, table, picker, groupBy, figure, milliseconds, rateText, sizeText,
   problemText, deviceLabels, moment */

/**
 * Strings become text nodes, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {...Part} parts
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function el(tag, properties = {}, ...parts) {
  return fill(Object.assign(document.createElement(tag), properties), ...parts);
}

/**
 * @template {HTMLElement} Parent
 * @param {Parent} parent
 * @param {...Part} parts
 */
function fill(parent, ...parts) {
  parent.replaceChildren(...parts.flatMap(part => part ? [part] : []));
  return parent;
}

/** @param {string} id */
const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {Part[]} headings
 * @param {HTMLTableRowElement[]} rows
 */
function table(headings, rows, className = "") {
  const head = el("tr", {}, ...headings.map(heading => el("th", { scope: "col" }, heading)));
  return el("div", { className: "scroll" },
    el("table", { className }, el("thead", {}, head), el("tbody", {}, ...rows)));
}

/**
 * A labelled list. Its choice is the first unless `chosen` is among them.
 * @param {string} label
 * @param {[string, string][]} choices values and their texts
 * @param {string} chosen
 * @param {(value: string) => void} [onchange]
 */
function picker(label, choices, chosen, onchange = () => {}) {
  /** @type {HTMLSelectElement} */
  const list = el("select", { onchange: () => onchange(list.value) },
    ...choices.map(([value, text]) => el("option", { value, selected: value === chosen }, text)));
  return { label: el("label", {}, `${label} `, list), list };
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => string} keyOf
 */
function groupBy(items, keyOf) {
  /** @type {Map<string, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const group = groups.get(keyOf(item)) || [];
    groups.set(keyOf(item), group);
    group.push(item);
  }
  return groups;
}

/** @param {number} value */
const figure = value => value.toLocaleString("en", { maximumSignificantDigits: 3 });

/** @param {number | null} time */
function milliseconds(time) {
  if (time === null) return "–";
  return time < 0.1 ? `${figure(time * 1000)} µs` : `${figure(time)} ms`;
}

/** @param {Rates} rates */
function rateText({ gb_per_s, gflops }) {
  if (gb_per_s) return `${figure(gb_per_s)} GB/s`;
  return gflops ? `${figure(gflops)} GFLOPS` : "–";
}

/** @param {Values} sizes */
function sizeText(sizes) {
  const names = new Set(["m", "n", "k", ...Object.keys(sizes)].filter(name => name in sizes));
  return [...names].map(name => `${name}=${sizes[name]}`).join(" ");
}

/** @param {Problem} item */
const problemText = ({ kernel, precision, problem }) =>
  [kernel, precision && `precision ${precision}`, sizeText(problem)].filter(Boolean).join(", ");

/** @param {string} time in ISO 8601 */
const moment = time => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/**
 * By id, and in the order of their names. Devices of one name get their architecture, host or id.
 * @param {Winner[]} winners
 */
function deviceLabels(winners) {
  const devices = [...new Map(winners.map(winner => [winner.device_id, winner])).values()];
  devices.sort((one, other) => one.device.localeCompare(other.device));
  return new Map(devices.map(({ device, architecture, device_id, host }) => {
    const namesakes = devices.filter(other => other.device === device);
    const twins = namesakes.filter(other => other.architecture === architecture);
    const model = architecture && twins.length < namesakes.length ? `${device}, ${architecture}` : device;
    const isAlone = twins.filter(other => other.host === host).length === 1;
    const place = isAlone ? host || "from a file" : `${host} ${device_id.slice(0, 6)}`;
    return [device_id, twins.length > 1 ? `${model} (${place})` : model];
  }));
}
