// Synchronizes `state.analysis` with the song: debounces typing, and retries while the server is unreachable.

import { $, isDeepEqual, setStatus, sleepMs } from "./dom.js";
import { ConnectionError, sendRequest } from "./server.js";
import { addListener, state, updateState } from "./store.js";

const DEBOUNCE_MS = 120;
const RETRY_DELAY_MS = 1500;
const INPUT_FIELDS = ["text", "language", "said", "sung", "lockedWords", "lockedLines", "changes", "tune"];

let pendingRequest = null;
let lastFailure = null; // {song, error}

const hasSameInputs = (a, b) => INPUT_FIELDS.every((name) => a[name] === b[name] || isDeepEqual(a[name], b[name]));

/** Return whether `state.analysis` matches the song in all `INPUT_FIELDS`. */
export const isAnalysisCurrent = () => Boolean(state.analysis) && hasSameInputs(state.analysis.song, state.song);

/** Return whether `state.analysis` matches the song's text, so that its line indices and offsets are valid. */
export const isTextCurrent = () => state.analysis?.song.text === state.song.text;

const hasAnalysisFailed = () => Boolean(lastFailure) && hasSameInputs(lastFailure.song, state.song);

async function fetchAnalysis() {
  await sleepMs(isTextCurrent() ? 0 : DEBOUNCE_MS);
  const { song } = state;
  try {
    const response = await sendRequest("read", { song });
    setStatus("sheet-status", response.warnings.join("; "), response.warnings.length ? "error" : "");
    lastFailure = null;
    state.analysis = { ...response, song };
  } catch (error) {
    const failure = { song, error };
    lastFailure = failure;
    setStatus("sheet-status", error.message + (error instanceof ConnectionError ? ". Trying again…" : ""), "error");
    if (error instanceof ConnectionError) setTimeout(() => retryAnalysis(failure), RETRY_DELAY_MS);
  }
  pendingRequest = null;
  updateState({});
}

function retryAnalysis(failure) {
  if (lastFailure !== failure) return;
  lastFailure = null;
  updateState({});
}

/** Resolve to the analysis of the current song, or reject with the error of its request. */
export async function waitForAnalysis() {
  while (!isAnalysisCurrent()) {
    if (hasAnalysisFailed()) throw lastFailure.error;
    await pendingRequest;
  }
  return state.analysis;
}

addListener(() => {
  if (isAnalysisCurrent() && lastFailure) {
    lastFailure = null;
    setStatus("sheet-status", state.analysis.warnings.join("; "), "error");
  }
  if (!isAnalysisCurrent() && !hasAnalysisFailed()) pendingRequest ??= fetchAnalysis();
  $("versebeat").classList.toggle("stale", !isAnalysisCurrent());
});
