// The Write tab: searching for candidates and applying them.
//
// `state.search` holds the latest search: its `song`, `selection`, `constraints` and `candidates`, and `validTexts`,
// the lyrics before and after applying each candidate. It is cleared once the text is not in `validTexts`.

import { waitForAnalysis } from "./analysis.js";
import { $, bindEnterKey, createElement, createToggle, isDeepEqual, renderList, setValue } from "./dom.js";
import { enableRovingTabindex } from "./rovingTabindex.js";
import { getConstraints, getSelectedItems, setConstraints } from "./selection.js";
import { TaskRunner } from "./server.js";
import { applyCandidate } from "./song.js";
import { addListener, commitSong, state, updateState } from "./store.js";

const PAGE_SIZES = { fill: 8, mend: 5, verse: 3 }; // Candidates per request.
const UNDO_LABELS = { fill: "new words", mend: "a mend", verse: "a new verse" };
const runner = new TaskRunner("write");
let nextVerseSeed = 0; // Seed 0 gives the best verses; later seeds sample.
let isSearchTask = false; // If true, clearing `state.search` cancels the runner's task.

const getActionConstraints = (action) => (action === "verse" ? undefined : getConstraints());
const getSearchOptions = ({ theme, ban, near, brief }) => [theme, ban, near, brief];

/** Show the candidates of `response`, after `retained` and the currently applied one. */
function showCandidates(request, response, retained) {
  const applied = state.search?.candidates.filter(({ text }) => text === state.song.text) ?? [];
  const isDistinct = (candidate) => !response.candidates.some(({ text }) => text === candidate.text);
  const candidates = [...new Set([...retained, ...applied])].filter(isDistinct).concat(response.candidates);
  const validTexts = [...(state.search ?? request).validTexts, ...candidates.map(({ text }) => text)];
  const { more: hasMore, final: isFinal, notice } = response;
  updateState({ search: { ...request, candidates, validTexts, hasMore, isQuick: !isFinal, notice } });
}

/** Fetch and show the quick scorers' candidates, then the final ones. `retained` candidates stay above both. */
async function runSearch(sendRequest, request, retained = []) {
  const { action, song, selection, count, seed } = request;
  const payload = { song, selection, count, seed, constraints: request.constraints };
  const displayed = request.isNextPage ? state.search.candidates : [];
  isSearchTask = true;
  updateState({ search: { ...request, candidates: displayed, hasMore: false } });
  const skipsQuickPass = request.isNextPage || state.hasChatModel; // A chat model must get the lyrics only once.
  // An error from the quick scorers is ignored, because the full set may still succeed.
  const quick = skipsQuickPass ? null : await sendRequest(action, { ...payload, quick: true }).catch(() => null);
  if (quick) showCandidates(request, quick, retained);
  const response = quick?.final ? quick : await sendRequest(action, { ...payload, quick: false });
  showCandidates(request, response, retained);
  runner.setStatus(response.notice);
  const buttons = $("candidates").children;
  buttons[Math.min(displayed.length, buttons.length - 1)]?.scrollIntoView({ block: "nearest" });
}

/** Start a search. If a candidate of the same `action` is applied, search on the text from before it was applied. */
function startSearch(action) {
  isSearchTask = false;
  runner.runTask(async (sendRequest) => {
    await waitForAnalysis();
    const isRepeat = state.search?.action === action && action !== "verse";
    const { selection, song: baseSong } = isRepeat ? state.search : state;
    const song = { ...state.song, text: baseSong.text, sung: baseSong.sung };
    const seed = action === "verse" ? nextVerseSeed++ : 0;
    const request = {
      action,
      song,
      selection,
      seed,
      count: PAGE_SIZES[action],
      constraints: getActionConstraints(action),
    };
    await runSearch(sendRequest, { ...request, validTexts: [song.text, state.song.text] });
  });
}

/** Fetch the next page of candidates, or the first page if the options or constraints have changed. */
function loadMoreCandidates() {
  const previous = state.search;
  const constraints = getActionConstraints(previous.action);
  const hasSameOptions = isDeepEqual(getSearchOptions(previous.song), getSearchOptions(state.song));
  const isNextPage = hasSameOptions && isDeepEqual(previous.constraints, constraints);
  const song = { ...state.song, text: previous.song.text, sung: previous.song.sung };
  const request = { ...previous, song, constraints, isNextPage };
  if (previous.action === "verse") request.seed = nextVerseSeed++;
  else request.count = PAGE_SIZES[previous.action] + (isNextPage ? previous.count : 0);
  const retained = isNextPage && previous.action === "verse" ? previous.candidates : [];
  runner.runTask((sendRequest) => runSearch(sendRequest, request, retained));
}

function commitCandidate(index) {
  const { action, candidates } = state.search;
  const candidate = candidates[index];
  if (candidate.text === state.song.text) return;
  const selection = state.search.selection && action !== "verse" ? candidate.selection : null;
  commitSong(UNDO_LABELS[action], applyCandidate(state.song, candidate), { selection });
}

function renderCandidate({ lines, isApplied }, index) {
  const renderSegment = (segment) => ("start" in segment ? createElement("mark", {}, segment.text) : segment.text);
  const rows = lines.map((segments) => createElement("span", {}, segments.map(renderSegment)));
  return createToggle(isApplied, { onclick: () => commitCandidate(index) }, rows);
}

$("find").onclick = () => startSearch("fill");
$("mend").onclick = () => startSearch("mend");
$("verse").onclick = () => startSearch("verse");
$("more").onclick = loadMoreCandidates;
$("rhyme").oninput = () => setConstraints({ rhyme: $("rhyme").value });
bindEnterKey(["pattern", "rhyme", "theme", "ban", "brief", "pronunciation"], $("find").onclick);
enableRovingTabindex($("candidates"));

$("make-gap").onclick = () => {
  isSearchTask = false;
  runner.runTask(async (sendRequest) => {
    await waitForAnalysis();
    const { song, selection } = state;
    const gap = await sendRequest("gap", { song, selection, constraints: getConstraints() });
    if (song.text !== state.song.text) return;
    commitSong("a gap", applyCandidate(state.song, gap), { selection: gap.selection, overrides: {}, search: null });
  });
};

addListener(() => {
  const { search, song } = state;
  if (isSearchTask && !search) {
    isSearchTask = false;
    runner.cancelTask();
  }
  const items = getSelectedItems();
  const words = items.map((item) => item.word ?? item.text).join(" ");
  $("selected").textContent = words && `for “${words}”`;
  setValue($("rhyme"), getConstraints().rhyme);
  $("make-gap").disabled = !items.length;
  $("make-gap").textContent = items.length === 1 && items[0].gap ? "Keep in the gap" : "Leave as a gap";
  $("mend").disabled = !items.length || items.some((item) => item.gap);
  const candidates = (search?.candidates ?? []).map(({ lines, text }) => ({ lines, isApplied: text === song.text }));
  renderList($("candidates"), candidates, renderCandidate);
  $("quick").hidden = !search?.isQuick || !candidates.length;
  $("quick").textContent = ["Quick candidates, from the built-in models", search?.notice].filter(Boolean).join("; ");
  $("more").hidden = !search?.hasMore;
});
