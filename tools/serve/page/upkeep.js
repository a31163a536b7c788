/* exported removeButton, nameForm */
/* global el, isServed, ask, attempt, reload, counted */

/**
 * It says what will go, and asks. A report has none.
 * @param {string} text
 * @param {string} route to which a parameter can be appended
 */
function removeButton(text, route) {
  const mostListed = 12;
  const remove = async () => {
    /** @type {Removal} */
    const { runs, trials } = await ask(`${route}dry_run=true`, { method: "DELETE" });
    const lines = runs.slice(0, mostListed).map(({ id, problem, device, withdrawn }) =>
      `${id.slice(0, 8)}  ${problem} on ${device}${withdrawn ? " (its winner failed a check of another)" : ""}`);
    if (runs.length > mostListed) lines.push(`and ${runs.length - mostListed} more`);
    const question = `Remove ${counted(runs.length, "run")} with ${counted(trials, "trial")} for good?`;
    if (!confirm([question, "", ...lines].join("\n"))) return;
    await ask(`${route}dry_run=false`, { method: "DELETE" });
    await reload({ forgetsRun: true });
  };
  return isServed && el("button", { className: "bad", onclick: () => attempt(remove) }, text);
}

/** @param {Device} device */
function nameForm({ id, label }) {
  const input = el("input", { name: "label", value: label, size: 14, placeholder: "none" });
  /** @param {Event} event */
  const onsubmit = event => {
    event.preventDefault();
    attempt(async () => {
      await ask(`/devices/${encodeURIComponent(id)}?label=${encodeURIComponent(input.value)}`, { method: "PUT" });
      await reload();
    });
  };
  return isServed && el("form", { onsubmit }, el("label", {}, "Name ", input), el("button", {}, "Save"));
}
