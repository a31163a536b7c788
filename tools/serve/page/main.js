/* exported choose, reload, attempt */
/* global isServed, ask, Unauthorised, byId, fill, discardPlots, drawSpeedups, drawWinners, drawRun,
   drawDevice, drawSuites, setUpJobs, counted */

// What the user has chosen. Without a run, it is the latest.
const choice = {
  precision: "32", showsAll: false, problem: "", ticks: new Map(), device: "", timed: "", run: "", suite: "",
};

/**
 * @type {{winners: Winner[], workloads: Winner[], devices: Device[], history: Timing[], runs: Run[],
 *   run?: RunPicture, suites: Suite[]}}
 */
const known = { winners: [], workloads: [], devices: [], history: [], runs: [], suites: [] };

// By the choice that each depends on.
const views = {
  precision: () => drawSpeedups([...known.winners, ...known.workloads], choice.precision, choice.showsAll),
  problem: () => drawWinners(known.winners, choice.problem, choice.ticks),
  device: () => drawDevice(known, choice),
  run: () => drawRun(known.runs, known.run),
  suite: () => drawSuites(known.suites, choice.suite),
};

/** @param {(() => unknown)[]} some */
function draw(some = Object.values(views)) {
  for (const view of some) view();
  discardPlots();
}

/**
 * Shows what goes wrong.
 * @param {() => Promise<unknown>} action
 */
async function attempt(action) {
  const trouble = byId("trouble");
  try {
    await action();
    trouble.hidden = true;
  } catch (error) {
    const needsToken = error instanceof Unauthorised;
    byId("sign-in").hidden = !needsToken;
    trouble.hidden = needsToken && !sessionStorage.getItem("token");
    fill(trouble, /** @type {Error} */ (error).message);
  }
}

// Returns whether it has changed.
async function loadRun() {
  const wanted = choice.run;
  const id = wanted || (known.runs[0] || {}).id;
  const run = id && await ask(`/runs/${encodeURIComponent(id)}`);
  if (!run || wanted !== choice.run || JSON.stringify(run) === JSON.stringify(known.run)) return false;
  Object.assign(known, { run });
  return true;
}

/**
 * @param {Partial<typeof choice>} changes
 * @param {string} [section] to scroll to
 */
function choose(changes, section) {
  Object.assign(choice, changes);
  draw([
    ..."precision" in changes || "showsAll" in changes ? [views.precision] : [],
    ..."problem" in changes || "ticks" in changes ? [views.problem] : [],
    ..."device" in changes || "timed" in changes ? [views.device] : [],
    ..."suite" in changes ? [views.suite] : [],
  ]);
  if ("run" in changes) attempt(async () => await loadRun() && draw([views.run]));
  if (section) byId(section).scrollIntoView();
}

function forgetRun() {
  choice.run = "";
  delete known.run;
}

async function reload({ onlyRuns = false, forgetsRun = false } = {}) {
  if (forgetsRun) forgetRun();
  /** @type {{runs: Run[], total: number}} */
  const { runs, total } = await ask("/runs?limit=200&order=own");
  known.runs = runs.filter(run => run.trials > 0 && run.command !== "verify" && run.command !== "bench");
  const hasChanged = await loadRun();
  if (onlyRuns) {
    const isInUse = byId("run").contains(document.activeElement) && choice.run === "";
    return draw(hasChanged && !isInUse ? [views.run] : []);
  }
  [known.winners, known.workloads, known.devices, known.history, known.suites] =
    await Promise.all(["/winners", "/workloads", "/devices", "/history", "/suites"].map(route => ask(route)));
  const devices = new Set(known.winners.map(winner => winner.device_id)).size;
  const totals = [counted(devices, "device"), counted(known.winners.length, "winner"), counted(total, "run")];
  fill(byId("totals"), totals.join(" · "));
  byId("content").hidden = false;
  return draw();
}

byId("sign-in").onsubmit = event => {
  event.preventDefault();
  sessionStorage.setItem("token", /** @type {HTMLInputElement} */ (byId("token")).value.trim());
  location.reload();
};
matchMedia("(prefers-color-scheme: dark)").onchange = () => draw();

attempt(async () => {
  await reload();
  if (!isServed) return;
  for (const element of document.querySelectorAll(".served")) element.removeAttribute("hidden");
  await setUpJobs();
});
