// The entry point. On import, each module binds its own controls and subscribes to the state in store.js.

import "./shell.js";
import "./sheet.js";
import "./rhythm.js";
import "./pronunciation.js";
import "./write.js";
import "./rhymes.js";
import "./transform.js";
import "./files.js";
import { $ } from "./dom.js";
import { setServer } from "./server.js";
import { restoreSession } from "./songList.js";
import { state, updateState } from "./store.js";

/** Show where lyrics are sent, and the Brief fields. This runs before the page accepts any input. */
function showChatModel({ name, host, brief }) {
  state.hasChatModel = true;
  $("versebeat").classList.add("chat");
  const destination = `your lyrics to the chat model ${name} at ${host}`;
  $("write-destination").textContent = `These three buttons send ${destination}.`;
  $("mend-destination").textContent = `Mend sends ${destination}.`;
  $("transform-destination").textContent = `A parody sends ${destination}.`;
  if (brief) for (const id of ["brief", "parody-brief"]) $(id).placeholder = brief;
}

export async function startApp(server, chat) {
  setServer(server);
  if (chat) showChatModel(chat);
  await restoreSession();
  updateState({});
  $("versebeat").inert = false;
}
