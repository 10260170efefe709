"use strict";

const POLL = 50; // ms
const SOURCES = { simulated: "Simulated participant", mouse: "The mouse is the eye" };
const WILL_PAUSE = "The run will pause before the next trial.";
const $ = (id) => document.getElementById(id);
const note = $("note");
let state = { mode: "starting" };
let shownScene = null;
let loadingScene = false;
let quitArmedUntil = 0;
let saidUntil = 0;

const words = (name) => name.replaceAll("_", " ");
const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const degrees = (value) => (value == null ? "no steady gaze" : `${value.toFixed(2)}°`);
const median = (values) => [...values].sort((a, b) => a - b)[values.length >> 1];

function write(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

// Each row is a list of texts. They are set as text, never as markup.
function fill(id, rows) {
  const key = JSON.stringify(rows);
  if ($(id).dataset.rows === key) return;
  $(id).dataset.rows = key;
  $(id).replaceChildren(...rows.map((cells) => {
    const row = Object.assign(document.createElement("p"), { className: "row" });
    row.append(...cells.map((textContent) => Object.assign(document.createElement("span"), { textContent })));
    return row;
  }));
}

function say(text) {
  saidUntil = Date.now() + 20000;
  write("said", text);
}

async function send(action, body = "") {
  const answer = await fetch(action, { method: "POST", body }).catch(() => null);
  if (!answer?.ok) say("The run did not get that. Use the keyboard.");
  return answer?.ok;
}

function status() {
  const lost = !state.gaze && state.source !== "no-tracker";
  if (state.mode === "trial") return `In a trial: ${words(state.state)}${lost ? " (no gaze)" : ""}`;
  if (state.mode === "waiting") return state.paused ? "Paused" : "Waiting for the participant";
  return {
    starting: "Starting",
    message: "Between trials",
    busy: "Tracker set-up, drift check, preparation or file transfer",
    gone: "The run has ended, or no longer answers",
  }[state.mode];
}

function showControls() {
  const { mode, paused } = state;
  const running = mode !== "starting" && mode !== "gone";
  write("status", status());
  if (Date.now() > saidUntil || (paused && $("said").textContent === WILL_PAUSE)) write("said", "");
  write("pause-label", paused ? "Go on" : "Pause");
  write("quit-label", Date.now() < quitArmedUntil ? "Click again to quit" : "Quit");
  $("pause").disabled = $("quit").disabled = !running;
  $("recalibrate").disabled = !running || mode === "busy";
  $("skip").disabled = mode !== "trial";
  $("go_on").disabled = mode !== "waiting" || paused;
  $("view").classList.toggle("stale", !running || mode === "busy");
  // Keys count as responses whichever window they are typed in, so a note is written only while the run waits.
  note.readOnly = mode !== "waiting";
  note.placeholder = note.readOnly ? "Click to pause after this trial, and write a note" : "Write a note, and press Enter";
  if (note.readOnly && document.activeElement === note) note.blur();
}

function showView() {
  const inTrial = state.mode === "trial";
  $("view").setAttribute("viewBox", `0 0 ${state.size.join(" ")}`);
  if (state.scene !== shownScene && !loadingScene) {
    [shownScene, loadingScene] = [state.scene, true];
    $("scene").setAttribute("href", `scene.png?${state.scene}`);
  }
  $("windows").replaceChildren(...(state.windows ?? []).map((points) => {
    const outline = document.createElementNS($("view").namespaceURI, "polygon");
    outline.setAttribute("points", points.join(" "));
    return outline;
  }));
  $("trail").setAttribute("points", inTrial ? state.trail.join(" ") : "");
  $("gaze").setAttribute("visibility", state.gaze ? "visible" : "hidden");
  if (state.gaze) state.gaze.forEach((value, axis) => $("gaze").setAttribute(["cx", "cy"][axis], value));
}

function showProgress() {
  const { valid, planned, attempts, last, failures, seconds_left: seconds } = state;
  write("who", `Participant ${state.participant}, session ${state.session}`);
  write("title", [state.title, SOURCES[state.source]].filter(Boolean).join(" · "));
  write("valid", `${valid} of ${planned}`);
  Object.assign($("bar"), { max: planned || 1, value: valid });
  write("left", seconds == null ? "" : seconds < 45 ? "under 1 min left" : `about ${Math.round(seconds / 60)} min left`);
  write("position", state.attempt ? `${state.block ? `Block ${state.block}` : "Practice"}, attempt ${state.attempt}` : "");
  write("last", last ? `Attempt ${last.attempt} ${last.failure ? `failed: ${words(last.failure)}` : "was valid"}` : "");
  const failed = failures.reduce((sum, [, times]) => sum + times, 0);
  write("failed", failed ? `${failed} of ${count(attempts, "attempt")} (${Math.round((100 * failed) / attempts)}%)` : "None");
  fill("failures", failures.map(([reason, times]) => [words(reason), times]));
  write("missed", state.missed ? `${state.missed}, in ${count(state.attempts_with_missed, "attempt")}` : "None");
  fill("notes", state.notes.length ? state.notes.map((each) => [each.text]) : [["None"]]);
  fill("warnings", state.warnings.map((warning) => [warning]));
}

function showDrift() {
  const { offsets, calibration, drift_check: check } = state;
  const recent = offsets.slice(-5);
  const offset = Math.hypot(...[0, 1].map((axis) => median(recent.map((point) => point[axis]))));
  write("offset", recent.length ? `${degrees(offset)} over the last ${count(recent.length, "fixation")}` : "No fixation yet");
  ["drift-x", "drift-y"].forEach((id, axis) => $(id).setAttribute("points", offsets.map((point, index) => [
    34 + (266 * index) / Math.max(offsets.length - 1, 20),
    42 - (35 * Math.max(-1.7, Math.min(point[axis], 1.7))) / 1.5,
  ]).join(" ")));
  const verdict = (result) => (result.overruled ? ", overruled" : result.accepted ? "" : ", refused");
  write("calibration", calibration ? `Validation: ${degrees(calibration.mean_error)}${verdict(calibration)}` : "");
  write("drift-check", check ? `Drift check: ${degrees(check.offset)}${verdict(check)}` : "");
}

async function poll() {
  try {
    state = await (await fetch("state", { signal: AbortSignal.timeout(5000) })).json();
  } catch {
    state = { mode: "gone" };
  }
  showControls();
  if (state.size) [showView, showProgress, showDrift].forEach((show) => show());
  setTimeout(poll, state.mode === "gone" ? 1000 : POLL);
}

for (const event of ["load", "error"]) $("scene").addEventListener(event, () => (loadingScene = false));

async function press(action) {
  if (action === "quit" && Date.now() >= quitArmedUntil) {
    quitArmedUntil = Date.now() + 3000;
    return;
  }
  const pauses = action === "pause" && !state.paused;
  const waits = state.mode === "busy" || (action === "recalibrate" && state.mode === "waiting" && !state.paused);
  const said = pauses ? WILL_PAUSE : waits ? "This comes after the present screen." : "";
  if (await send(action)) say(said);
}

for (const button of document.querySelectorAll("button")) button.addEventListener("click", () => press(button.id));

// The participant's keys arrive here whenever this window has the focus. They must press and scroll nothing.
for (const event of ["keydown", "keyup"]) {
  document.addEventListener(event, (key) => {
    if (key.target !== note && !key.ctrlKey && !key.metaKey && !key.altKey) key.preventDefault();
  });
}

function claimKeyboard() {
  if (document.activeElement === note && document.hasFocus() && !note.readOnly) send("writing");
}

setInterval(claimKeyboard, 250);
note.addEventListener("focus", claimKeyboard);
note.addEventListener("click", () => note.readOnly && !$("pause").disabled && !state.paused && press("pause"));
note.addEventListener("keydown", async ({ key }) => {
  if (key !== "Enter" && key !== "Escape") return;
  note.blur();
  if (key === "Enter" && note.value.trim() && (await send("note", note.value.trim()))) note.value = "";
});

poll();
