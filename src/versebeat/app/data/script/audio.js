// Playback of clicks and notes, with synchronized highlighting. Times and durations are in seconds.

const CLICKS = { "/": [1320, 0.6], 1: [1100, 0.5], "?": [990, 0.35], x: [740, 0.2] }; // [frequency in Hz, gain]
const CLICK_DURATION = 0.07;
const START_DELAY = 0.08; // Leaves time to schedule all tones before the first one starts.
let audioContext = null;
const cleanupCallbacks = [];

function scheduleTone(frequency, gain, time, duration) {
  const tone = new OscillatorNode(audioContext, { frequency, type: duration > CLICK_DURATION ? "triangle" : "sine" });
  const envelope = new GainNode(audioContext);
  envelope.gain.setValueAtTime(gain, time);
  envelope.gain.setValueAtTime(gain, time + Math.max(0, duration - CLICK_DURATION));
  envelope.gain.exponentialRampToValueAtTime(0.001, time + duration);
  tone.connect(envelope).connect(audioContext.destination);
  tone.start(time);
  tone.stop(time + duration);
  return tone;
}

function getAudioTime() {
  audioContext ??= new AudioContext();
  return audioContext.currentTime;
}

export function playClick(mark) {
  scheduleTone(...CLICKS[mark], getAudioTime(), CLICK_DURATION);
}

export function stopPlayback() {
  for (const callback of cleanupCallbacks.splice(0)) callback();
}

function scheduleCallback(delay, callback) {
  const timer = setTimeout(callback, (START_DELAY + delay) * 1000);
  cleanupCallbacks.push(() => clearTimeout(timer));
}

function scheduleHighlight(element, start, duration) {
  if (!element) return;
  const removeHighlight = () => element.classList.remove("playing");
  scheduleCallback(start, () => {
    element.classList.add("playing");
    element.scrollIntoView({ block: "nearest" });
  });
  scheduleCallback(start + duration - 0.01, removeHighlight);
  cleanupCallbacks.push(removeHighlight);
}

/** Play a beat or stress pattern, and highlight `elements[i]` during `symbols[i]`. */
export function playRhythm(symbols, slotsPerSecond, elements) {
  stopPlayback();
  const startTime = getAudioTime() + START_DELAY;
  const marks = [...symbols].map((symbol, index) => (symbol === "V" && symbols[index - 1] === "C" ? "1" : symbol));
  let slot = 0;
  marks.forEach((mark, index) => {
    if (mark === "C" && marks[index + 1] === "1") return; // A consonant and its vowel share a slot.
    const tone = CLICKS[mark] && scheduleTone(...CLICKS[mark], startTime + slot / slotsPerSecond, CLICK_DURATION);
    cleanupCallbacks.push(() => tone?.disconnect());
    scheduleHighlight(elements[index], slot / slotsPerSecond, 1 / slotsPerSecond);
    slot += 1;
  });
}

/** Play `notes`, whose `sounds` are [pitch, start, duration], and highlight `elements`. Call `onEnd` on stopping. */
export function playNotes(notes, elements, onEnd = () => {}) {
  stopPlayback();
  const startTime = getAudioTime() + START_DELAY;
  const firstOnset = notes[0].sounds[0][1];
  let end = 0;
  notes.forEach(({ sounds }, index) => {
    for (const [pitch, onset, duration] of sounds) {
      const tone = scheduleTone(440 * 2 ** ((pitch - 69) / 12), 0.25, startTime + onset - firstOnset, duration);
      cleanupCallbacks.push(() => tone.disconnect());
      end = onset + duration - firstOnset;
    }
    const start = sounds[0][1] - firstOnset;
    scheduleHighlight(elements[index], start, end - start);
  });
  cleanupCallbacks.push(onEnd);
  scheduleCallback(end, stopPlayback);
}
