// Open, Save, Copy, and drag and drop of files.

import { waitForAnalysis } from "./analysis.js";
import { $, createElement } from "./dom.js";
import { TaskRunner } from "./server.js";
import { parseSong, replaceText, serializeSong } from "./song.js";
import { createSong, getTitle } from "./songList.js";
import { state } from "./store.js";
import { importTune } from "./tune.js";

const MAX_FILE_BYTES = 2 * 2 ** 20; // Equals the server's MAX_FILE_BYTES.
const runner = new TaskRunner("song");

/** Return the transformed version while the Transform tab shows one, otherwise `state.song`. */
async function getDisplayedSong() {
  if (state.tab !== "transform" || !state.song.changes.length) return state.song;
  const { version } = await waitForAnalysis();
  return version ? replaceText(state.song, version.text) : state.song;
}

function downloadFile(fileName, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  createElement("a", { href, download: fileName }).click();
  URL.revokeObjectURL(href);
}

/** Copy `text` to the clipboard without changing the selection or the focus. */
async function copyText(text) {
  if (navigator.clipboard) return await navigator.clipboard.writeText(text);
  // navigator.clipboard is undefined on a page served to another host over plain HTTP.
  const setClipboardData = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", setClipboardData, { once: true });
  document.execCommand("copy");
}

function readBase64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(new Error(`cannot read ${file.name}`));
    reader.readAsDataURL(file.slice());
  });
}

function openFile(file) {
  runner.runTask(async (sendRequest) => {
    if (file.size > MAX_FILE_BYTES) throw new Error(`${file.name} is over the page’s limit of 2 MiB`);
    const upload = { name: file.name, data: await readBase64(file) };
    const response = await sendRequest("open", upload);
    if (response.is_tune) importTune(upload);
    else createSong(parseSong(response.text));
  });
}

$("copy").onclick = () =>
  runner.runTask(async () => {
    const song = await getDisplayedSong();
    await copyText(song.text);
    runner.setStatus(song === state.song ? "copied" : "copied the new version");
  });

$("save").onclick = () =>
  runner.runTask(async () => {
    const song = await getDisplayedSong();
    const fileStem = getTitle()
      .replace(/[^\p{L}\p{N}' -]+/gu, " ")
      .trim();
    downloadFile(`${fileStem || "lyrics"}.txt`, serializeSong(song));
    runner.setStatus(song === state.song ? "saved" : "saved the new version");
  });

const tuneRunner = new TaskRunner("tune");

/** Download the tune with its words, in the format of `suffix`. An empty `suffix` is the tune's own format. */
function downloadTune(suffix) {
  tuneRunner.runTask(async (sendRequest) => {
    const { name, data } = await sendRequest("underlay", { song: state.song, suffix });
    const bytes = Uint8Array.from(atob(data), (character) => character.charCodeAt(0));
    downloadFile(name, bytes);
  });
}

$("download-tune").onclick = () => downloadTune("");
$("download-score").onclick = () => downloadTune(".musicxml");

for (const id of ["open", "open-tune"]) $(id).onclick = () => $("file").click();
$("file").onchange = () => {
  if ($("file").files.length) openFile($("file").files[0]);
  $("file").value = "";
};

const hasFiles = (event) => event.dataTransfer.types.includes("Files");
document.addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  openFile(event.dataTransfer.files[0]);
});
