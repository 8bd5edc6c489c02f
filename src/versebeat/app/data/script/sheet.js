// The annotated lyrics, and selection in them by mouse, touch and keyboard.

import { playNotes, playRhythm } from "./audio.js";
import { $, capitalizeText, createAccessibleContent, createElement, joinClasses, renderList } from "./dom.js";
import { enableRovingTabindex } from "./rovingTabindex.js";
import { getSelectedItems, isSelected, listItems, selectRange } from "./selection.js";
import { addListener, state, updateState } from "./store.js";

let anchorButton = null; // The button where the selection started.
let pointerType = ""; // From the latest pointerdown event.
let isDragging = false;

const getLineIndex = (button) => Number(button.closest(".line").dataset.line);
const getItem = (button) => state.analysis.lines[getLineIndex(button)].segments[button.dataset.segment];
const isButtonSelected = (button) => isSelected(getLineIndex(button), getItem(button));
const findItemButton = (event) => event.target.closest("[data-segment]");

const renderPart = (part) => ("start" in part ? createElement("span", { className: "chord" }, part.text) : part.text);

function renderSyllable(parts, mark = "") {
  const className = joinClasses({ syllable: true, strong: mark === "/" });
  const text = createElement("span", {}, parts.map(renderPart));
  return createElement("span", { className }, createElement("i", {}, mark), text);
}

function renderWord(word, segmentIndex) {
  const syllables = word.syllables.map((parts, index) => renderSyllable(parts, word.stress[index]));
  const properties = {
    className: joinClasses({ word: true, guessed: word.guessed }),
    title: word.respelling + (word.guessed ? " (a guess)" : ""),
    dataset: { segment: segmentIndex, word: word.word },
  };
  const beat = createElement("small", {}, word.beat);
  return createElement("button", properties, createAccessibleContent(word.word, beat, syllables));
}

function renderSegment(segment, index) {
  if (segment.key) return renderWord(segment, index);
  if (segment.gap) return createElement("button", { className: "gap", dataset: { segment: index } }, segment.text);
  return createElement("span", { className: "separator" }, segment.text);
}

/** Play the notes of line `lineIndex`, or its stress pattern if it has none. */
function playLine(lineIndex, body) {
  const items = listItems(state.analysis.lines[lineIndex]);
  const buttons = body.querySelectorAll("[data-segment]");
  const elements = items.flatMap((item, index) =>
    [...item.stress].map((_, syllable) => buttons[index].querySelectorAll(".syllable")[syllable] ?? buttons[index]),
  );
  const tuneRow = state.analysis.tune?.rows.find((row) => row.line === lineIndex);
  if (tuneRow) playNotes(tuneRow.notes, elements);
  else playRhythm(items.map((item) => item.stress).join(""), $("speed").valueAsNumber, elements);
}

const selectLine = (line, lineIndex) => selectRange(lineIndex, listItems(line)[0], listItems(line).at(-1));

/** Render the mismatches between `line` and its notes, with `extraButtons`, and Mend unless it has a gap. */
export function renderProblems(line, lineIndex, extraButtons = []) {
  if (!line?.problems.length) return [];
  const repairLine = () => {
    selectLine(line, lineIndex);
    updateState({ tab: "write" });
    $("mend").click();
  };
  const hasGap = listItems(line).some((item) => item.gap);
  const button = hasGap ? [] : createElement("button", { className: "link", onclick: repairLine }, "Mend");
  const message = `${capitalizeText(line.problems.join("; "))} `;
  return createElement("p", { className: "problems" }, message, button, extraButtons);
}

function renderLine(line, index) {
  if (!line.segments) return createElement("div", { className: "unsung" }, line.text);
  const body = createElement("div", { className: "words" }, line.segments.map(renderSegment));
  const createButton = (className, verb, text, onclick) =>
    createElement("button", { className, ariaLabel: `${verb} line ${index + 1}`, onclick }, text);
  return createElement(
    "div",
    { className: "line", dataset: { line: index } },
    createButton("number", "Select", index + 1, () => selectLine(line, index)),
    body,
    createElement("span", { className: "count", title: "Syllables" }, line.syllables),
    createElement("span", { className: "letter", title: "Rhyme" }, line.letter),
    createButton("play", "Hear", "▶", () => playLine(index, body)),
    renderProblems(line, index),
  );
}

/** Select the item of `button`, or deselect it if it is the whole selection. `shouldExtend` selects from the anchor. */
function selectItem(button, shouldExtend) {
  const [lineIndex, item] = [getLineIndex(button), getItem(button)];
  if (shouldExtend && state.selection?.line === lineIndex) {
    const hasAnchor = anchorButton?.isConnected && isButtonSelected(anchorButton);
    return selectRange(lineIndex, hasAnchor ? getItem(anchorButton) : state.selection, item);
  }
  anchorButton = button;
  selectRange(lineIndex, isButtonSelected(button) && getSelectedItems().length === 1 ? null : item);
}

// A mouse selects on pointerdown and by dragging. Touch selects only on click, so that a swipe scrolls.
$("sheet").addEventListener("pointerdown", (event) => {
  pointerType = event.pointerType;
  isDragging = pointerType === "mouse" && !event.button && Boolean(findItemButton(event));
  if (isDragging) selectItem(findItemButton(event), event.shiftKey);
});
$("sheet").addEventListener("pointerover", (event) => {
  const button = findItemButton(event);
  if (isDragging && event.buttons && button && state.selection?.line === getLineIndex(button)) selectItem(button, true);
});
document.addEventListener("pointerup", () => {
  isDragging = false;
});
$("sheet").addEventListener("click", (event) => {
  const [button, isKeyboard] = [findItemButton(event), !event.detail];
  if (!button || (pointerType === "mouse" && !isKeyboard)) return;
  selectItem(button, event.shiftKey || (!isKeyboard && !isButtonSelected(button)));
  button.scrollIntoView({ block: "nearest" });
});

$("sheet").addEventListener("keydown", (event) => {
  const button = findItemButton(event);
  if (!button || event.key !== "Enter") return;
  event.preventDefault();
  if (!isButtonSelected(button)) selectItem(button, false);
  if (state.tab === "write") $("find").click();
});

enableRovingTabindex($("sheet"), (from, to, event) => {
  if (!event.shiftKey || !from.dataset.segment || !to.dataset.segment) return;
  if (getLineIndex(from) !== getLineIndex(to)) return;
  if (!isButtonSelected(from)) selectItem(from, false);
  selectItem(to, true);
});

// On a phone, results enlarge the panel and shrink the sheet, so scroll the selection back into view.
new ResizeObserver(() => {
  $("sheet").querySelector('[aria-pressed="true"]')?.scrollIntoView({ block: "nearest" });
}).observe($("sheet").closest(".workspace"));

let renderedAnalysis;
addListener(() => {
  if (renderedAnalysis !== state.analysis) renderList($("sheet"), state.analysis?.lines ?? [], renderLine);
  renderedAnalysis = state.analysis;
  const buttons = $("sheet").querySelectorAll("[data-segment]");
  for (const button of buttons) button.ariaPressed = String(isButtonSelected(button));
});
