// Injected by the tests: records errors, tones, highlights and clipboard writes, and simulates paste and drop.

Object.assign(window, { uncaughtErrors: [], tones: [], highlightedTexts: [], clipboardText: null });

addEventListener("error", (event) => window.uncaughtErrors.push(event.message));
addEventListener("unhandledrejection", ({ reason }) => window.uncaughtErrors.push(String(reason?.stack ?? reason)));

const originalStart = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (time) {
  window.tones.push([time, this.frequency.value]);
  originalStart.call(this, time);
};

new MutationObserver((mutations) => {
  for (const { target, oldValue } of mutations) {
    const wasPlaying = oldValue?.split(" ").includes("playing");
    if (wasPlaying) window.highlightedTexts.push(target.querySelector("i + span")?.textContent);
  }
}).observe(document.body, { subtree: true, attributeFilter: ["class"], attributeOldValue: true });

navigator.clipboard.writeText = async (text) => {
  window.clipboardText = text;
};

window.pasteLyrics = (text) => {
  const textarea = document.getElementById("lyrics");
  textarea.value = text;
  textarea.dispatchEvent(new InputEvent("input", { inputType: "insertFromPaste" }));
};

window.dropFile = (fileName, content) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([content], fileName));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
};
