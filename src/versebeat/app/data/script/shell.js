// The application shell: tabs, Undo and Redo, the lyrics editor, and the inputs bound to song fields.

import { $, setStatus, setValue } from "./dom.js";
import { selectRange } from "./selection.js";
import { replaceText } from "./song.js";
import { addListener, commitFields, commitSong, redoStep, state, undoStep, updateState } from "./store.js";

const EXAMPLE_LYRICS = `[Verse]
The kettle sings a quiet tune
The windows gather rain
I left a letter for the moon
And caught the morning train

[Chorus]
So carry me over the water
Wherever the ferry may go
I'm only a fisherman's daughter
With nothing but <da-DUM-da> to show`;

const tabs = [...$("tabs").children];
const boundInputs = $("versebeat").querySelectorAll("[data-field]");

$("lyrics").oninput = (event) => {
  const isTyping = /^(insert(Text|LineBreak|Composition)|deleteContent)/.test(event.inputType);
  const song = replaceText(state.song, $("lyrics").value.toWellFormed());
  commitSong(isTyping ? "typing" : "an edit", song, { mergeKey: isTyping && "typing" });
};
$("example").onclick = () => commitSong("the example", replaceText(state.song, EXAMPLE_LYRICS));

for (const input of boundInputs) {
  const { field, label } = input.dataset;
  const valueProperty = { checkbox: "checked", range: "valueAsNumber" }[input.type] ?? "value";
  const mergeKey = ["text", "range"].includes(input.type) ? field : null;
  input.oninput = () => commitFields(label, { [field]: input[valueProperty] }, { mergeKey });
}

for (const tab of tabs) tab.onclick = () => updateState({ tab: tab.dataset.tab });

function reportStep(verb, label) {
  if (label) setStatus("song-status", `${verb} ${label}`);
}
$("undo").onclick = () => reportStep("undid", undoStep());
$("redo").onclick = () => reportStep("redid", redoStep());

document.addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase();
  if ($("library").open) return;
  if (key === "escape") selectRange(null, null);
  const hasNativeUndo = event.target.matches("#pattern, #rhyme, #rhyme-query");
  if (!(event.ctrlKey || event.metaKey) || event.altKey || !["z", "y"].includes(key) || hasNativeUndo) return;
  event.preventDefault();
  $(key === "y" || event.shiftKey ? "redo" : "undo").click();
});

$("constraints").open = !matchMedia("(max-width: 760px)").matches;

let previousSong = null;
addListener(() => {
  const { song, past, future } = state;
  if (song !== previousSong && !$("song-status").classList.contains("error")) setStatus("song-status");
  previousSong = song;
  setValue($("lyrics"), song.text);
  for (const input of boundInputs) setValue(input, song[input.dataset.field]);
  $("versebeat").dataset.tab = state.tab;
  for (const tab of tabs) tab.ariaCurrent = String(tab.dataset.tab === state.tab);
  Object.assign($("undo"), { disabled: !past.length, title: `Undo ${past.at(-1)?.label ?? ""} (Ctrl+Z)` });
  Object.assign($("redo"), { disabled: !future.length, title: `Redo ${future.at(-1)?.label ?? ""} (Ctrl+Shift+Z)` });
  $("empty").hidden = Boolean(song.text.trim());
});
