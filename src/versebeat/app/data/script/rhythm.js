// The target rhythm: input by typing, tapping or from the selection; validation; display and playback.

import { isAnalysisCurrent } from "./analysis.js";
import { playClick, playRhythm } from "./audio.js";
import { $, createElement, joinClasses, renderList, setValue } from "./dom.js";
import { enableRovingTabindex } from "./rovingTabindex.js";
import { getConstraints, getSelectedItems, getSelectedPattern, setConstraints } from "./selection.js";
import { TaskRunner } from "./server.js";
import { addListener, state } from "./store.js";

const TAP_TIMEOUT_MS = 2000; // A tap after a longer interval starts a new rhythm.
const MAX_TAP_SLOTS = 4; // Few syllables last longer.
const NEXT_MARK = { x: "/", "/": "?", "?": "x", 1: "0", 0: "1", C: "V", V: "C" };
const PADS_BY_KEY = { f: ["tap-weak", "x"], j: ["tap-strong", "/"], t: ["tap", "1"] };

const runner = new TaskRunner("pattern");
let marks = []; // Each mark is a pattern symbol, with an optional suffix for a held note or a rest.
let taps = [];
let lastCheck = { cacheKey: null, analysis: null, promise: null };

function renderCell(mark, index) {
  const cycleMark = () => setConstraints({ pattern: marks.with(index, NEXT_MARK[mark[0]] + mark.slice(1)).join("") });
  const className = joinClasses({ strong: "/1V".includes(mark[0]) });
  return createElement("button", { className, onclick: cycleMark }, mark);
}

/** Render the marks of `pattern`, and report where the selected words do not match it. */
async function checkPattern(sendRequest, pattern) {
  const { song, selection } = state;
  let response = { marks: [] };
  try {
    if (pattern.trim()) response = await sendRequest("rhythm", { song, selection, pattern });
  } finally {
    if (pattern === getConstraints().pattern) {
      marks = response.marks;
      renderList($("cells"), marks, renderCell);
    }
  }
  if (response.fits) runner.setStatus("the selected words fit this rhythm");
  else if (response.problems) runner.setStatus(`as it stands, ${response.problems.join("; ")}`);
}

/** Convert tap `times` to a beat pattern. The shortest intervals are one slot; a rest follows the last tap. */
function quantizeTaps(times) {
  const intervals = times.slice(1).map((time, index) => time - times[index]);
  const shortIntervals = intervals.filter((interval) => interval <= 1.5 * Math.min(...intervals));
  const slotMs = shortIntervals.reduce((sum, interval) => sum + interval, 0) / shortIntervals.length;
  const slotCounts = intervals.map((interval) => Math.min(Math.round(interval / slotMs) || 1, MAX_TAP_SLOTS));
  return [...slotCounts, 2].map((slotCount) => "1".padEnd(slotCount, "0")).join("");
}

/** Record a tap at `time`. `mark` is `x` or `/` for a stress pattern, or `1` for a timed beat. */
function recordTap(mark, time) {
  const last = taps.at(-1);
  const isContinuation =
    last?.overrides === state.overrides && time - last.time < TAP_TIMEOUT_MS && (last.mark === "1") === (mark === "1");
  taps = [...(isContinuation ? taps : []), { mark, time }];
  playClick(mark);
  const pattern = mark === "1" ? quantizeTaps(taps.map((tap) => tap.time)) : taps.map((tap) => tap.mark).join("");
  setConstraints({ pattern });
  taps.at(-1).overrides = state.overrides;
}

$("pattern").oninput = () => setConstraints({ pattern: $("pattern").value });
$("same-stress").onclick = () => setConstraints({ pattern: getSelectedPattern("stress") });
$("same-beat").onclick = () => setConstraints({ pattern: getSelectedPattern("beat") });
$("play-rhythm").onclick = async () => {
  await lastCheck.promise;
  playRhythm(marks.map((mark) => mark[0]).join(""), $("speed").valueAsNumber, $("cells").children);
};
enableRovingTabindex($("cells"));

for (const [id, mark] of Object.values(PADS_BY_KEY)) {
  // A pad triggers on pointerdown. A click whose `detail` is 0 comes from the keyboard.
  $(id).onpointerdown = (event) => recordTap(mark, event.timeStamp);
  $(id).onclick = (event) => event.detail || recordTap(mark, event.timeStamp);
}

document.addEventListener("keydown", (event) => {
  const pad = PADS_BY_KEY[event.key?.toLowerCase()];
  const isTyping = event.target.matches("textarea, select, input:not([type=range], [type=checkbox])");
  const isUnmodified = !(event.repeat || event.ctrlKey || event.metaKey || event.altKey);
  if (pad && isUnmodified && !isTyping && state.tab === "write") recordTap(pad[1], event.timeStamp);
});

addListener(() => {
  const { pattern } = getConstraints();
  const items = getSelectedItems();
  setValue($("pattern"), pattern);
  $("same-stress").disabled = !items.length;
  $("same-beat").disabled = !items.length || !items.every((item) => item.beat);
  const [cacheKey, analysis] = [JSON.stringify([pattern, state.selection]), state.analysis];
  if (isAnalysisCurrent() && (cacheKey !== lastCheck.cacheKey || analysis !== lastCheck.analysis)) {
    lastCheck = { cacheKey, analysis, promise: runner.runTask((sendRequest) => checkPattern(sendRequest, pattern)) };
  }
});
