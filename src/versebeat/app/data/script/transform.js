// The Transform tab: locks, the new version beside the original, and the alternatives for each change.

import { isTextCurrent, waitForAnalysis } from "./analysis.js";
import { $, bindEnterKey, capitalizeText, createElement, createToggle, joinClasses, renderList } from "./dom.js";
import { enableRovingTabindex } from "./rovingTabindex.js";
import { TaskRunner } from "./server.js";
import { replaceText } from "./song.js";
import { addListener, commitFields, commitSong, state, updateState } from "./store.js";

const runner = new TaskRunner("transform");
let activeGroup = null; // The `group` of the changes whose alternatives are displayed.
let pendingSong = null; // The song sent with the pending request.

const isParody = () => state.song.method === "parody";

function toggleWordLock(key) {
  const oldWords = state.song.lockedWords;
  const lockedWords = oldWords.includes(key) ? oldWords.filter((word) => word !== key) : [...oldWords, key];
  commitFields(`the lock on “${key}”`, { lockedWords });
}

function toggleLineLock(lineIndex) {
  if (!isTextCurrent()) return;
  const { copies } = state.analysis.lines[lineIndex];
  const otherLines = state.song.lockedLines.filter((index) => !copies.includes(index));
  const lockedLines = otherLines.length < state.song.lockedLines.length ? otherLines : [...otherLines, lineIndex];
  commitFields(`the lock on line ${lineIndex + 1}`, { lockedLines });
}

/** Assign `fields` to every change in `group`, as one undo step. */
function updateGroup(label, group, fields) {
  const changes = state.song.changes.map((change) => (change.group === group ? { ...change, ...fields } : change));
  commitFields(label, { changes });
}

function renderOriginalSegment({ text, key, locked }) {
  return key ? createToggle(locked, { className: "lock", onclick: () => toggleWordLock(key) }, text) : text;
}

function renderRewrittenSegment({ text, group, isActive, unchanged, picked }) {
  if (!group) return text;
  const onclick = () => {
    activeGroup = group;
    updateState({});
    $("alternatives").scrollIntoView({ block: "nearest" });
  };
  return createToggle(isActive, { className: joinClasses({ change: true, unchanged, picked }), onclick }, text);
}

function renderRow({ text, locked, original, rewritten }, index) {
  if (!original) return createElement("div", { className: "unsung" }, text);
  const properties = { className: "number", ariaLabel: `Lock line ${index + 1}`, onclick: () => toggleLineLock(index) };
  return createElement(
    "div",
    { className: "pair" },
    createToggle(locked, properties, index + 1),
    createElement("div", { className: "original" }, original.map(renderOriginalSegment)),
    createElement("div", { className: "rewritten" }, rewritten.map(renderRewrittenSegment)),
  );
}

/** Return the view model of a row. Both columns come from the same analysis, so their lines always correspond. */
function buildRow(line, lineIndex) {
  if (!line.segments) return line;
  const { song, version } = state.analysis;
  const isLocked = (key) => line.locked || song.lockedWords.includes(key);
  const original = line.segments.map(({ text, key }) => ({ text, key, locked: isLocked(key) }));
  const rewritten = (version?.lines[lineIndex] ?? []).map(({ text, change: changeIndex }) => {
    if (!song.changes[changeIndex]) return { text };
    const { group, choice, options, picked } = song.changes[changeIndex];
    return { text, group, isActive: group === activeGroup, unchanged: choice === options.length, picked };
  });
  return { locked: line.locked, original, rewritten };
}

function renderOption({ text, group, isChosen, isOriginal }, choice) {
  const onclick = () => updateGroup("your pick", group, { choice, picked: true });
  return createToggle(isChosen, { onclick }, text, isOriginal ? " (original)" : "");
}

function renderAlternatives() {
  const change = state.song.changes.find(({ group }) => group === activeGroup);
  $("alternatives").hidden = !change;
  if (!change) return;
  $("original").textContent = `“${change.original}”`;
  const options = [...change.options, change.original].map((text, index) => ({
    text,
    group: activeGroup,
    isChosen: index === change.choice,
    isOriginal: index === change.options.length,
  }));
  renderList($("options"), options, renderOption);
  $("unpick").hidden = !change.picked;
}

function renderLockedWord(key) {
  return createElement("button", { ariaLabel: `Unlock ${key}`, onclick: () => toggleWordLock(key) }, `${key} ×`);
}

function summarizeChanges(changes) {
  if (!changes.length) return "nothing made sense to change: try more strength";
  const [count, unit] = isParody() ? [new Set(changes.map(({ line }) => line)).size, "line"] : [changes.length, "word"];
  return `${count} ${unit}${count === 1 ? "" : "s"} changed`;
}

/** Request a transform. The result merges into the previous undo step if that has the same `mergeKey`. */
function runTransform(mergeKey) {
  pendingSong = null;
  runner.runTask(async (sendRequest) => {
    pendingSong = state.song;
    const { changes, notice } = await sendRequest("transform", { song: pendingSong });
    pendingSong = null;
    commitFields("the transform", { changes }, { mergeKey, mergeWindowMs: Number.POSITIVE_INFINITY });
    runner.setStatus([summarizeChanges(changes), notice].filter(Boolean).map(capitalizeText).join(". "));
  });
}

$("run-transform").onclick = () => runTransform();
$("strength").addEventListener("change", () => state.song.changes.length && runTransform("strength"));
$("unpick").onclick = () => updateGroup("letting a pick go", activeGroup, { picked: false });
$("use").onclick = () =>
  runner.runTask(async () => {
    const { version, song } = await waitForAnalysis();
    if (!version) return;
    const { lockedWords, lockedLines } = song; // A transform preserves line indices, so all locks stay valid.
    const newSong = { ...replaceText(state.song, version.text), lockedWords, lockedLines, changes: [] };
    commitSong("using the new version", newSong);
  });
bindEnterKey(["new-theme", "include", "parody-brief"], $("run-transform").onclick);
enableRovingTabindex($("versions"));
enableRovingTabindex($("options"));

/** Return whether the pending response is for outdated lyrics, or would overwrite a newer pick. */
const isRequestStale = () => pendingSong.text !== state.song.text || pendingSong.changes !== state.song.changes;

addListener(() => {
  if (pendingSong && isRequestStale()) {
    pendingSong = null;
    runner.cancelTask(runner.isRunning ? "the song changed meanwhile, so transform it again" : "");
  }
  if (state.tab !== "transform") return;
  renderList($("versions"), state.analysis?.lines.map(buildRow) ?? [], renderRow);
  renderAlternatives();
  renderList($("locked-words"), state.song.lockedWords, renderLockedWord);
  $("locks").hidden = !state.song.lockedWords.length;
  $("use").disabled = !state.song.changes.length;
  $("strength-value").value = state.song.strength;
  $("versebeat").classList.toggle("parody", isParody());
});
