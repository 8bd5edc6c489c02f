// Song records in IndexedDB.
//
// A record is {format, id, stamp, title, savedAt, tab, song, past, future}. `stamp` is a revision id, regenerated on
// every save, so a browser tab can detect a concurrent write by another tab.

import { generateId } from "./dom.js";
import { EMPTY_SONG } from "./song.js";

const RECORD_FORMAT = 1;
let database = null;

function promisifyRequest(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

export async function openDatabase() {
  const request = indexedDB.open("versebeat", 1);
  request.onupgradeneeded = () => request.result.createObjectStore("songs", { keyPath: "id" });
  database = await promisifyRequest(request);
}

const openStore = (mode) => database.transaction("songs", mode).objectStore("songs");

/** Return whether `record.format` is supported. A record of a newer format is never opened or overwritten. */
export const isReadable = (record) => record.format <= RECORD_FORMAT;

/** Fill in missing song fields from `EMPTY_SONG`, in `record` and in each of its history steps. */
function applyDefaults(record) {
  const fillSong = (entry) => ({ ...entry, song: { ...EMPTY_SONG, ...entry.song } });
  return { ...fillSong(record), past: record.past.map(fillSong), future: record.future.map(fillSong) };
}

/** Return all records, most recently saved first. */
export async function listRecords() {
  const records = await promisifyRequest(openStore().getAll());
  return records.sort((a, b) => b.savedAt - a.savedAt);
}

export async function getRecord(id) {
  const record = await promisifyRequest(openStore().get(id));
  return record && isReadable(record) ? applyDefaults(record) : null;
}

export const deleteRecord = (id) => promisifyRequest(openStore("readwrite").delete(id));

/** Update a record's `title` and `tab`. `stamp` is unchanged, so two browser tabs that do this do not conflict. */
export function updateMetadata(handle, { title, tab }) {
  const store = openStore("readwrite");
  store.get(handle.id).onsuccess = ({ target: { result: record } }) => {
    if (record?.stamp === handle.stamp) store.put({ ...record, title, tab });
  };
}

/**
 * Save `contents` under `handle`, an {id, stamp} that is updated in place. If the stored stamp differs, the other
 * tab's record is preserved and `handle` moves to a new one. Resolve to whether there was such a conflict.
 */
export function saveRecord(handle, contents) {
  const store = openStore("readwrite");
  let [hasConflict, previousHandle] = [false, null];
  const compareAndPut = (id) => {
    store.get(id).onsuccess = ({ target }) => {
      if (id !== handle.id) return compareAndPut(handle.id); // An earlier save changed handle.id.
      hasConflict = Boolean(target.result) && target.result.stamp !== handle.stamp;
      previousHandle = { ...handle };
      Object.assign(handle, { id: hasConflict ? generateId() : id, stamp: generateId() });
      store.put({ ...contents, ...handle, format: RECORD_FORMAT, savedAt: Date.now() });
    };
  };
  compareAndPut(handle.id);
  return new Promise((resolve, reject) => {
    store.transaction.oncomplete = () => resolve(hasConflict);
    store.transaction.onabort = () => {
      Object.assign(handle, previousHandle);
      reject(store.transaction.error);
    };
  });
}
