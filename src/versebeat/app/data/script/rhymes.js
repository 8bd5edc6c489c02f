// The Rhymes tab: rhymes for the selected word or for a typed query.

import { isAnalysisCurrent } from "./analysis.js";
import { $, createElement, renderList, setValue, sleepMs } from "./dom.js";
import { enableRovingTabindex } from "./rovingTabindex.js";
import { getSelectedItems } from "./selection.js";
import { TaskRunner } from "./server.js";
import { applyCandidate } from "./song.js";
import { addListener, commitSong, state, updateState } from "./store.js";

const DEBOUNCE_MS = 250;
const runner = new TaskRunner("rhymes");
let lastLookup = null;

/** Return the typed query, otherwise the last selected word, otherwise the selected gap's rhyme target. */
function getQuery() {
  const lastItem = getSelectedItems().at(-1);
  return state.overrides.rhymeQuery ?? lastItem?.word ?? (lastItem?.rhyme.match(/^[A-Z]/) ? "" : lastItem?.rhyme) ?? "";
}

/** Replace the selection with `words`. The query is pinned, so the list stays available for another choice. */
function insertRhyme(words) {
  runner.runTask(async (sendRequest) => {
    const { song, selection } = state;
    if (!selection) return runner.setStatus("select the words that it should replace");
    const overrides = { rhymeQuery: getQuery() };
    const response = await sendRequest("put", { song, selection, words });
    if (song.text !== state.song.text) return;
    commitSong("a rhyme", applyCandidate(state.song, response), { selection: response.selection, overrides });
  });
}

function renderGroup({ kind, syllables, words }) {
  const heading = `${kind === "near" ? "Near, " : ""}${syllables} syllable${syllables === 1 ? "" : "s"}`;
  const buttons = words.map((word) => createElement("button", { onclick: () => insertRhyme(word) }, word));
  return createElement("div", { className: `chips ${kind}` }, createElement("h3", {}, heading), buttons);
}

async function fetchRhymes(sendRequest, words) {
  renderList($("rhyme-list"), [], renderGroup);
  if (!words.trim()) return;
  await sleepMs(document.activeElement === $("rhyme-query") ? DEBOUNCE_MS : 0);
  runner.setStatus("looking…");
  const { groups, said } = await sendRequest("rhymes", { song: state.song, selection: state.selection, words });
  renderList($("rhyme-list"), groups, renderGroup);
  runner.setStatus(groups.length ? `said as ${said}` : `nothing rhymes with ${said}`);
}

$("rhyme-query").oninput = ({ target }) => updateState({ overrides: { ...state.overrides, rhymeQuery: target.value } });
enableRovingTabindex($("rhyme-list"));

addListener(() => {
  if (state.tab !== "rhymes" || !isAnalysisCurrent()) return;
  const query = getQuery();
  setValue($("rhyme-query"), query);
  const { respelling } = (state.overrides.rhymeQuery === undefined ? getSelectedItems().at(-1) : lastLookup) ?? {};
  const cacheKey = JSON.stringify([query, respelling, state.song.said, state.analysis.language]);
  if (cacheKey === lastLookup?.cacheKey) return;
  lastLookup = { cacheKey, respelling };
  runner.runTask((sendRequest) => fetchRhymes(sendRequest, query));
});
