// The Tune tab: the underlay, editing of note stress and line breaks, and playback.

import { waitForAnalysis } from "./analysis.js";
import { playNotes, stopPlayback } from "./audio.js";
import { $, capitalizeText, createAccessibleContent, createElement, joinClasses, renderList } from "./dom.js";
import { enableRovingTabindex } from "./rovingTabindex.js";
import { TaskRunner } from "./server.js";
import { renderProblems } from "./sheet.js";
import { replaceText } from "./song.js";
import { addListener, commitFields, commitSong, state, updateState } from "./store.js";

const NEXT_STRESS = { x: "/", "/": "?", "?": "x" };
const STRESS_NAMES = { x: "weak", "/": "stressed", "?": "either" };
const runner = new TaskRunner("tune");
let pendingImport = null; // {file, parts, song}, until the user chooses the file's vocal part.

/** Set the song's tune to `file`. Its words or gaps replace lyrics that are empty or came from the previous tune. */
export function importTune(file) {
  updateState({ tab: "tune" });
  runner.runTask(async (sendRequest) => {
    runner.setStatus(`reading ${file.name}…`);
    const response = await sendRequest("tune", { song: state.song, tune: file });
    pendingImport = response.parts ? { file, parts: response.parts, song: state.song } : null;
    if (pendingImport) {
      updateState({});
      return runner.setStatus(`choose the part of ${file.name} that is sung`);
    }
    const initialText = response.words || response.gaps;
    const isPristine = !state.song.text.trim() || state.song.text === state.song.tune?.opening;
    const song = isPristine ? replaceText(state.song, initialText) : state.song;
    commitSong("the tune", { ...song, tune: { ...file, opening: initialText } });
  });
}

/** Send `action` to the server, and commit the tune and lyrics that it returns. */
function editTune(label, action, payload) {
  runner.runTask(async (sendRequest) => {
    const { song } = state;
    const response = await sendRequest(action, { song, ...payload });
    if (song.text !== state.song.text || song.tune !== state.song.tune) return;
    commitSong(label, { ...replaceText(state.song, response.text), tune: { ...song.tune, ...response.tune } });
  });
}

function renderNote({ at, text, stress, where }) {
  const properties = {
    className: joinClasses({ note: true, strong: stress === "/" }),
    title: capitalizeText(where),
    onclick: () => editTune("a note’s stress", "restress", { at, stress: NEXT_STRESS[stress] }),
  };
  const name = `${text || "No word"}, ${STRESS_NAMES[stress]}, ${where}`;
  const content = createAccessibleContent(name, createElement("i", {}, stress), createElement("span", {}, text || "·"));
  return createElement("button", properties, content);
}

function renderBreakButton(note, shouldBreak) {
  const [className, title, text] = shouldBreak
    ? ["break", "Break the line here", ""]
    : ["join", "Join the next line", "↵"];
  const onclick = () => editTune("a line break", "rebreak", { at: note.at + 1, breaks: shouldBreak });
  return createElement("button", { className, title, ariaLabel: title, onclick }, text);
}

function renderSplitButton(line) {
  const onclick = () => editTune("a note split", "split", { line });
  const title = "Insert a ^, which sings two syllables on one note";
  return createElement("button", { className: "link split", title, onclick }, "Split a note");
}

function renderRow({ notes, line, ends_verse: endsVerse, can_split: canSplit, lineAnalysis }) {
  const last = notes.at(-1);
  const renderSeparator = (note) => (note === last && endsVerse ? [] : renderBreakButton(note, note !== last));
  const cells = notes.flatMap((note) => [renderNote(note), renderSeparator(note)]);
  return createElement(
    "div",
    { className: joinClasses({ stave: true, "ends-verse": endsVerse }) },
    createElement("span", { className: "number" }, line === null ? "" : line + 1),
    createElement("div", { className: "notes" }, cells),
    renderProblems(lineAnalysis, line, canSplit ? [renderSplitButton(line)] : []),
  );
}

function renderPartOption({ track, name, notes, selected }) {
  const label = track ? `${track}. ${name || "Unnamed"}, ${notes} notes` : "Choose…";
  return createElement("option", { value: track, selected }, label);
}

function updatePlayButton(isPlaying) {
  $("play-tune").ariaPressed = String(isPlaying);
  $("play-tune").textContent = isPlaying ? "■ Stop" : "▶ Play";
}

$("play-tune").onclick = () => {
  if ($("play-tune").ariaPressed === "true") return stopPlayback();
  runner.runTask(async () => {
    const { tune } = await waitForAnalysis();
    const notes = tune.rows.flatMap((row) => row.notes);
    playNotes(notes, $("staves").querySelectorAll(".note"), () => updatePlayButton(false));
    updatePlayButton(true);
  });
};

$("part").onchange = () => {
  const { name, data } = pendingImport?.file ?? state.song.tune;
  if (Number($("part").value)) importTune({ name, data, track: Number($("part").value) });
};

$("add-gaps").onclick = () =>
  runner.runTask(async (sendRequest) => {
    const { gaps } = await sendRequest("tune", { song: state.song, tune: state.song.tune });
    const prefix = state.song.text.trim() ? state.song.text.replace(/\n*$/, "\n\n") : "";
    commitSong("a verse of gaps", replaceText(state.song, prefix + gaps));
  });

$("remove-tune").onclick = () => commitFields("removing the tune", { tune: null });
enableRovingTabindex($("staves"));

let previousTune = null;
addListener(() => {
  const { tune } = state.song;
  if (tune !== previousTune) stopPlayback();
  previousTune = tune;
  if (pendingImport?.song !== state.song) pendingImport = null;
  if (state.tab !== "tune") return;
  const tuneAnalysis = tune && state.analysis?.tune;
  const rows = (tuneAnalysis?.rows ?? []).map((row) => ({ ...row, lineAnalysis: state.analysis.lines[row.line] }));
  renderList($("staves"), rows, renderRow);
  const parts = pendingImport ? [{ track: 0 }, ...pendingImport.parts] : (tuneAnalysis?.parts ?? []);
  const options = parts.map((part) => ({ ...part, selected: part.track === (pendingImport ? 0 : tuneAnalysis.track) }));
  renderList($("part"), options, renderPartOption);
  $("parts").hidden = parts.length < 2;
  renderList($("tune-notices"), tuneAnalysis?.notices ?? [], (text) => createElement("p", {}, capitalizeText(text)));
  $("tune-name").textContent = tune?.name ?? "";
  $("no-tune").hidden = Boolean(tune);
  for (const id of ["play-tune", "download-tune", "download-score", "add-gaps", "remove-tune"]) $(id).disabled = !tune;
});
