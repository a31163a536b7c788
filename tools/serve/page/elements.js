/* exported el, byId, fill, table, picker, groupBy, figure, milliseconds, rateText, sizeText,
   problemText, placeOf, placeLabels, moment, counted, share */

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

/**
 * Without the hashes that tell versions of a file apart.
 * @param {Values} sizes
 */
function sizeText(sizes) {
  if ("family" in sizes && "calls" in sizes) return "";
  const names = new Set(["m", "n", "k", ...Object.keys(sizes)].filter(name => name in sizes && name !== "source"));
  return [...names].map(name => `${name}=${sizes[name]}`).join(" ");
}

/** @param {Problem} item */
const problemText = ({ kernel, title, precision, problem }) =>
  [title || kernel, precision && `precision ${precision}`, sizeText(problem)].filter(Boolean).join(", ");

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @param {Winner} winner */
const share = ({ limit }) => limit ? `${Math.round(100 * limit.share)}% of ${limit.bound}` : "";

/** @param {string} time in ISO 8601 */
const moment = time => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/**
 * Times can be compared only on one device under one driver.
 * @param {{device_id: string, driver: string}} item
 */
const placeOf = ({ device_id, driver }) => `${device_id} ${driver}`;

/**
 * By place: this database's own first, then other machines', then other tuners', each in the order of
 * their names. Devices of one name get their architecture, host or id, and drivers their version.
 * @param {Winner[]} winners
 */
function placeLabels(winners) {
  /** @param {Winner} winner */
  const distance = winner => winner.imported_from ? winner.verified_where_tuned ? 1 : 2 : 0;
  const ordered = [...winners].sort((one, other) =>
    distance(one) - distance(other) || one.device.localeCompare(other.device));
  const places = [...groupBy(ordered, placeOf).values()].map(([first]) => first);
  const devices = [...groupBy(places, place => place.device_id).values()];
  return new Map(places.map(place => {
    const { device, device_label, architecture, device_id, host, driver } = place;
    const namesakes = devices.map(([first]) => first).filter(other => other.device === device);
    const twins = namesakes.filter(other => other.architecture === architecture);
    const model = architecture && twins.length < namesakes.length ? `${device}, ${architecture}` : device;
    const isAlone = twins.filter(other => other.host === host).length === 1;
    const where = isAlone ? host || "from a file" : `${host} ${device_id.slice(0, 6)}`;
    const name = device_label || (twins.length > 1 ? `${model} (${where})` : model);
    const hasOthers = places.some(other => other !== place && other.device_id === device_id);
    return [placeOf(place), hasOthers ? `${name}, driver ${driver}` : name];
  }));
}
