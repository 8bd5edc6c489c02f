// Pronunciation overrides for the selected word. Each keystroke is committed, so a change of selection loses nothing.

import { $, createToggle, renderList, setStatus, setValue } from "./dom.js";
import { getSelectedWord } from "./selection.js";
import { addListener, commitFields, state } from "./store.js";

function getOverride(word) {
  const overrides = state.song.said[state.analysis.language] ?? {};
  return Object.hasOwn(overrides, word.key) ? overrides[word.key] : "";
}

function setOverride(pronunciation, isTyping = false) {
  const word = getSelectedWord();
  if (!word) return;
  const { language } = state.analysis;
  const overrides = { ...state.song.said[language], [word.key]: pronunciation };
  if (!pronunciation.trim()) delete overrides[word.key];
  const said = { ...state.song.said, [language]: overrides };
  commitFields(`the sound of “${word.word}”`, { said }, { mergeKey: isTyping && `typing ${word.key}` });
}

function renderVariant({ respelling, sound, isActive }) {
  return createToggle(isActive, { onclick: () => setOverride(sound) }, respelling);
}

const input = $("pronunciation");
input.oninput = () => setOverride(input.value, true);

addListener(() => {
  const word = getSelectedWord();
  $("versebeat").classList.toggle("has-one-word", Boolean(word));
  setStatus("pronunciation-status", Object.values(state.analysis?.refused ?? {}).join("; "), "error");
  if (!word) return;
  const override = getOverride(word);
  const isListed = word.readings.some((variant) => variant.sound === override);
  setValue(input, isListed && document.activeElement !== input ? "" : override);
  input.placeholder = word.respelling;
  const variants = word.readings.map((variant) => ({ ...variant, isActive: variant.respelling === word.respelling }));
  renderList($("variants"), variants.length > 1 || override ? variants : [], renderVariant);
});
