/* exported setUpJobs */
/* global el, byId, fill, table, picker, moment, ask, attempt, choose, reload */

const pollMs = 1000;
const mostJobsShown = 20;

/** @param {Job} job */
const isOpen = job => job.state === "queued" || job.state === "running";

/** @param {Job} job */
const jobRoute = job => `/jobs/${encodeURIComponent(job.id)}`;

/**
 * @param {{id: string, name: string, index: number}[]} devices
 * @param {{name: string}[]} kernels
 * @param {(job: Job) => void} onStarted
 */
function jobForm(devices, kernels, onStarted) {
  const names = [...kernels.map(kernel => kernel.name), "all"];
  const device = picker("Device", devices.map(({ id, name, index }) => [id, `${index}: ${name}`]), "");
  const kernel = picker("Kernel", names.map(name => [name, name]), "xgemm");
  const precision = picker("Precision", ["16", "32", "64", "3232", "6464"].map(each => [each, each]), "32");
  const texts = ["m", "n", "k", "budget"].map(name => el("input", { name, size: 7, placeholder: "default" }));
  const complaint = el("span", { className: "bad" });
  complaint.setAttribute("role", "alert");
  /** @param {Event} event */
  const onsubmit = event => {
    event.preventDefault();
    const request = {
      device: device.list.value, kernel: kernel.list.value, precision: precision.list.value,
      ...Object.fromEntries(texts.filter(text => text.value.trim()).map(text => [text.name, text.value.trim()])),
    };
    fill(complaint);
    ask("/jobs", { method: "POST", body: JSON.stringify(request) })
      .then(onStarted, error => fill(complaint, error.message));
  };
  return el("form", { onsubmit }, device.label, kernel.label, precision.label,
    ...texts.map(text => el("label", {}, `${text.name} `, text)), el("button", {}, "Start"), complaint);
}

/** @param {Job} job */
function jobRow(job) {
  const asked = Object.entries(job.request).filter(([name]) => name !== "device" && name !== "kernel");
  const details = asked.map(([name, value]) => `${name} ${typeof value === "string" ? value : JSON.stringify(value)}`);
  const show = async () => choose({ run: (await ask(jobRoute(job))).progress.runs.pop() }, "run");
  const cancel = () => ask(jobRoute(job), { method: "DELETE" });
  return el("tr", {},
    el("td", {}, `${job.request.kernel}`, el("small", {}, details.join(", "))),
    el("td", {}, job.device, el("small", {}, moment(job.submitted_at))),
    el("td", { className: job.state === "failed" ? "bad" : "" }, job.state),
    el("td", { className: "prose" }, job.error || job.message),
    el("td", { className: "count" },
      job.state !== "queued" && el("button", { onclick: () => attempt(show) }, "Plots"), " ",
      isOpen(job) && el("button", { onclick: () => attempt(cancel) }, "Cancel")));
}

async function setUpJobs() {
  const [devices, kernels] = await Promise.all([ask("/devices"), ask("/kernels")]);
  const local = devices.filter((/** @type {{local: boolean}} */ device) => device.local);
  const list = el("div");
  const rows = el("tbody");
  /** @type {Job[]} */
  let shown = [];

  // A row that has not changed stays, so that a click on it is not lost.
  const poll = async () => {
    /** @type {Job[]} */
    const jobs = (await ask("/jobs")).slice(0, mostJobsShown);
    const states = (/** @type {Job[]} */ each) => each.map(job => job.id + job.state).join();
    const hasTurned = states(jobs) !== states(shown);
    const wasBusy = shown.some(isOpen);
    shown = jobs;
    if (hasTurned) {
      const frame = table(["Kernel", "Device", "State", "Progress", ""], []);
      frame.querySelectorAll("tbody")[0].replaceWith(fill(rows, ...jobs.map(jobRow)));
      fill(list, frame);
    }
    jobs.forEach((job, i) => fill(rows.rows[i].cells[3], job.error || job.message));
    if (wasBusy && hasTurned) await reload();
    else if (wasBusy) await reload({ onlyRuns: true });
  };
  const keepPolling = () => attempt(poll).then(() => setTimeout(keepPolling, pollMs));

  fill(byId("jobs"), el("h2", {}, "Jobs"),
    el("p", { className: "quiet" }, local.length > 0
      ? "Tune a built-in kernel on one of this server’s devices. The plots of its run grow as it goes."
      : "This server has no OpenCL device."),
    local.length > 0 && jobForm(local, kernels, () => choose({ run: "" })), list);
  keepPolling();
}
