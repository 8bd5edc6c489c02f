// The single store: the song, its undo history and the UI state.

import { EMPTY_SONG } from "./song.js";

const MERGE_WINDOW_MS = 1000; // Keystrokes at shorter intervals merge into one undo step.
const MAX_UNDO_STEPS = 200;

export const state = {
  song: EMPTY_SONG,
  past: [], // Steps {label, song, selection}; `song` and `selection` are the values that the step restores.
  future: [],
  tab: "write",
  selection: null, // {line, start, end}, in the server's character offsets.
  overrides: {}, // The user's `pattern`, `rhyme` and `rhymeQuery`, which override the selection's defaults.
  search: null, // The latest search and its candidates; see write.js.
  analysis: null, // The server's analysis of `analysis.song`, which may be older than `song`.
  hasChatModel: false,
};

const listeners = [];
let lastCommit = null; // {mergeKey, time}, or null if the next commit must start a new step.

/** Call `listener` after every state update. */
export const addListener = (listener) => listeners.push(listener);

/** Return whether a search still applies to the song's text, pronunciation overrides, language and tune. */
function isSearchValid({ song, validTexts }) {
  const hasSameSettings = ["said", "language", "tune"].every((name) => song[name] === state.song[name]);
  return hasSameSettings && validTexts.includes(state.song.text);
}

/** Assign `fields` to the state without adding an undo step. Clearing the selection also clears `overrides`. */
export function updateState(fields) {
  const hadSelection = state.selection;
  Object.assign(state, fields);
  if (state.search && !isSearchValid(state.search)) state.search = null;
  if (hadSelection && !state.selection) state.overrides = {};
  for (const listener of listeners) listener();
}

/**
 * Replace the song, as one undo step named `label`.
 *
 * Commits with the same `mergeKey` within `mergeWindowMs` of each other form one step. A change of text clears the
 * selection, unless the other state `fields` include one.
 */
export function commitSong(label, song, { mergeKey = null, mergeWindowMs = MERGE_WINDOW_MS, ...fields } = {}) {
  const time = performance.now();
  const shouldMerge = mergeKey && lastCommit?.mergeKey === mergeKey && time - lastCommit.time < mergeWindowMs;
  const step = { label, song: state.song, selection: state.selection };
  const past = shouldMerge ? state.past : [...state.past, step].slice(-MAX_UNDO_STEPS);
  lastCommit = { mergeKey, time };
  const selection = song.text === state.song.text ? state.selection : null;
  updateState({ song, past, future: [], selection, ...fields });
}

/** Replace some `fields` of the song, as one undo step. */
export const commitFields = (label, fields, options) => commitSong(label, { ...state.song, ...fields }, options);

/** Restore the top step of the stack `from` and push its inverse on `to`. Return its label, or `null` if empty. */
function restoreStep(from, to) {
  if (!state[from].length) return null;
  const { label, song, selection } = state[from].at(-1);
  lastCommit = null;
  const inverse = { label, song: state.song, selection: state.selection };
  updateState({ song, selection, [from]: state[from].slice(0, -1), [to]: [...state[to], inverse] });
  return label;
}

export const undoStep = () => restoreStep("past", "future");
export const redoStep = () => restoreStep("future", "past");

/** Replace the song and its history, and reset the UI state. */
export function loadSong({ song, past = [], future = [], tab = "write" }) {
  lastCommit = null;
  const analysis = song.text === state.song.text ? state.analysis : null;
  updateState({ song, past, future, tab, analysis, selection: null, overrides: {}, search: null });
}
