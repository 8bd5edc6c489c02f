// Autosave of the open song, synchronization between browser tabs, and the Songs dialog.

import { isTextCurrent } from "./analysis.js";
import { $, createElement, generateId, setStatus } from "./dom.js";
import { TaskRunner } from "./server.js";
import { EMPTY_SONG, splitLines } from "./song.js";
import * as storage from "./songStorage.js";
import { addListener, loadSong, state } from "./store.js";

const STORAGE_ERROR = "this browser is not keeping your songs, so Save before you leave";
const channel = new BroadcastChannel("versebeat");

let handle = { id: generateId(), stamp: null }; // Identifies the open song's record.
let lastSaved = { song: EMPTY_SONG, title: "" }; // The contents last written to that record.
let pendingSaveCount = 0;
let hasSaveFailed = false;

/** Return `callback(sessionStorage)`, or `null` if the browser denies access, as it may in an iframe. */
function accessSession(callback) {
  try {
    return callback(sessionStorage);
  } catch {
    return null;
  }
}

/** Return the analyzed title (the last saved one while analysis is pending), or the tune's name, or the first line. */
export function getTitle() {
  const firstLine = splitLines(state.song.text).find((line) => line.trim()) ?? "";
  const title = isTextCurrent() ? state.analysis.title : lastSaved.title;
  return (title || state.song.tune?.name || firstLine).trim().slice(0, 80);
}

function openRecord(record) {
  handle = { id: record.id, stamp: record.stamp };
  lastSaved = record;
  accessSession((session) => session.setItem("versebeat-song", record.id));
  TaskRunner.cancelAllTasks();
  loadSong(record);
}

/** Open `song` under a new record. The previous song stays in the list. */
export function createSong(song = EMPTY_SONG) {
  openRecord({ id: generateId(), stamp: null, song: EMPTY_SONG, title: "", tab: "write" });
  if (song !== EMPTY_SONG) loadSong({ song });
}

async function autosaveSong() {
  const { song, past, future, tab } = state;
  const isPristine = song === EMPTY_SONG && !future.length;
  if (isPristine || (song === lastSaved.song && getTitle() === lastSaved.title && tab === lastSaved.tab)) return;
  const isSongSaved = song === lastSaved.song && !hasSaveFailed;
  lastSaved = { song, past, future, tab, title: getTitle() };
  if (isSongSaved) return storage.updateMetadata(handle, lastSaved);
  const savedHandle = handle;
  pendingSaveCount += 1;
  $("versebeat").classList.add("unsaved");
  try {
    const hasConflict = await storage.saveRecord(savedHandle, lastSaved);
    if (hasConflict)
      setStatus("song-status", "another tab changed this song too, so both versions are now under Songs");
    else if (hasSaveFailed) setStatus("song-status");
    hasSaveFailed = false;
    channel.postMessage(savedHandle.id);
    accessSession((session) => session.setItem("versebeat-song", handle.id));
  } catch {
    hasSaveFailed = true;
    setStatus("song-status", STORAGE_ERROR, "error");
  }
  pendingSaveCount -= 1;
  $("versebeat").classList.toggle("unsaved", pendingSaveCount > 0 || hasSaveFailed);
}

channel.onmessage = async ({ data: id }) => {
  const previousSong = state.song;
  const record = id === handle.id && (await storage.getRecord(id));
  const isIdle = state.song === previousSong && !pendingSaveCount && !hasSaveFailed;
  if (record && isIdle && id === handle.id && record.stamp !== handle.stamp) openRecord({ ...record, tab: state.tab });
};

addEventListener("beforeunload", (event) => {
  if (pendingSaveCount || (hasSaveFailed && state.song.text)) event.preventDefault();
});

function renderRecord(record) {
  const openSong = async () => {
    openRecord((await storage.getRecord(record.id)) ?? { ...record, stamp: null });
    $("library").close();
  };
  const deleteSong = async ({ target }) => {
    if (!target.classList.contains("confirm"))
      return Object.assign(target, { className: "confirm", textContent: "Delete for good" });
    await storage.deleteRecord(record.id);
    if (record.id === handle.id) createSong();
    await renderSongList();
  };
  const disabled = !storage.isReadable(record);
  const subtitle = disabled ? "Saved by a newer versebeat" : new Date(record.savedAt).toLocaleString();
  const properties = { className: "song", disabled, ariaCurrent: String(record.id === handle.id), onclick: openSong };
  const labels = [createElement("b", {}, record.title || "Untitled"), createElement("small", {}, subtitle)];
  const deleteButton = createElement("button", { onclick: deleteSong }, "Delete");
  return createElement("li", { className: "row" }, createElement("button", properties, labels), deleteButton);
}

async function renderSongList() {
  const records = await storage.listRecords().catch(() => []);
  $("song-list").replaceChildren(...records.map(renderRecord));
}

$("songs").onclick = async () => {
  await renderSongList();
  $("library").showModal();
};
$("close-library").onclick = () => $("library").close();
$("new-song").onclick = () => {
  createSong();
  $("library").close();
  $("lyrics").focus();
};

/** Open this browser tab's previous song, otherwise the most recently saved one, and start autosaving. */
export async function restoreSession() {
  try {
    await storage.openDatabase();
    const previousId = accessSession((session) => session.getItem("versebeat-song"));
    const id = previousId ?? (await storage.listRecords()).find(storage.isReadable)?.id;
    const record = id && (await storage.getRecord(id));
    if (record) openRecord(record);
  } catch {
    setStatus("song-status", STORAGE_ERROR, "error");
  }
  addListener(autosaveSong);
}
