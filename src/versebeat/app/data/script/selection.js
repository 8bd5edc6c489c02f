// The selected items (words and gaps), and the rhythm and rhyme constraints on their replacement.

import { isTextCurrent } from "./analysis.js";
import { state, updateState } from "./store.js";

export const listItems = (line) => line.segments.filter((segment) => segment.key || segment.gap);

export function isSelected(lineIndex, item) {
  const { selection } = state;
  return selection?.line === lineIndex && item.start < selection.end && item.end > selection.start;
}

const getSelectedLine = () => (state.selection && isTextCurrent() ? state.analysis.lines[state.selection.line] : null);

export function getSelectedItems() {
  const line = getSelectedLine();
  return line?.segments ? listItems(line).filter((item) => isSelected(state.selection.line, item)) : [];
}

/** Return the selected word, or `null` unless the selection is exactly one word. */
export function getSelectedWord() {
  const items = getSelectedItems();
  return items.length === 1 && items[0].key ? items[0] : null;
}

export const getSelectedPattern = (field) => getSelectedItems().reduce((marks, item) => marks + item[field], "");

/** Select items `first` to `last`, or nothing if `first` is null. Constraints set with no selection carry over. */
export function selectRange(lineIndex, first, last = first) {
  if (first && !isTextCurrent()) return;
  const selection = first
    ? { line: lineIndex, start: Math.min(first.start, last.start), end: Math.max(first.end, last.end) }
    : null;
  const isExtension = first !== last && state.selection?.line === lineIndex;
  const shouldCarryOver = first && state.overrides.precedesSelection && (isExtension || !state.selection);
  updateState({ selection, search: null, overrides: shouldCarryOver ? state.overrides : {} });
}

/** Override the selection's default `pattern` or `rhyme`. */
export function setConstraints(constraints) {
  updateState({ overrides: { ...state.overrides, ...constraints, precedesSelection: !state.selection } });
}

/** Return a single gap's pattern, otherwise the pattern of the notes of `items`, otherwise their stress. */
function getDefaultPattern(items, line) {
  if (items.length === 1 && items[0].gap) return items[0].pattern;
  if (items.every((item) => item.notes)) return getSelectedPattern("notes").replace(/,$/, "");
  return (items.length === listItems(line).length && line.notes) || getSelectedPattern("stress");
}

function getDefaultRhyme(items, line) {
  const last = items.at(-1);
  if (last.gap) return last.rhyme;
  return last.end >= line.rhymes_at && items[0].start < line.rhymes_at ? line.partner : "";
}

/** Return {pattern, rhyme}. Precedence: the user's overrides, the search of an applied candidate, the selection. */
export function getConstraints() {
  const [items, line] = [getSelectedItems(), getSelectedLine()];
  const defaults = items.length ? { pattern: getDefaultPattern(items, line), rhyme: getDefaultRhyme(items, line) } : {};
  const isApplied = state.search && state.search.song.text !== state.song.text;
  const { pattern = "", rhyme = "" } = { ...defaults, ...(isApplied && state.search.constraints), ...state.overrides };
  return { pattern, rhyme };
}
