// The document model. A song is an immutable plain object, and its keys are stored and sent to the server.

export const EMPTY_SONG = {
  text: "",
  language: "", // "" detects the language from `text`.
  said: {}, // Pronunciation overrides, by language and then by normalized word.
  sung: {}, // Each word's phonemes and stress, by line text, for lines that were generated for a rhythm.
  theme: "",
  ban: "",
  brief: "", // Facts, story, voice and style for a chat model.
  near: false,
  method: "default", // This field and the next five belong to the transform.
  strength: 1,
  include: "",
  lockedWords: [],
  lockedLines: [], // Zero-based line indices.
  changes: [], // Replacements: {line, start, end, original, method, options, choice, picked, group}.
  tune: null, // {name, data (base64), track, stresses, ends, opening (the lyrics that it supplied)}.
};

// biome-ignore lint/suspicious/noControlCharactersInRegex: Python's str.splitlines splits at all of these.
const LINE_BREAK = /\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]/;
export const splitLines = (text) => text.split(LINE_BREAK);

const splitWords = (line) => line.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

/** Return the fraction of words that two lines share, or 2 if they are identical, so that an exact match wins. */
function computeSimilarity(lineA, lineB) {
  if (lineA === lineB) return 2;
  const [wordsA, wordsB] = [splitWords(lineA), splitWords(lineB)];
  return wordsA.filter((word) => wordsB.includes(word)).length / Math.max(wordsA.length, wordsB.length, 1);
}

/** Return a function that maps an index in `oldLines` to its index in `newLines`, or to -1 if it was deleted. */
function createLineMapper(oldLines, newLines) {
  const minLength = Math.min(oldLines.length, newLines.length);
  let [head, tail] = [0, 0]; // Lengths of the common prefix and suffix.
  while (head < minLength && oldLines[head] === newLines[head]) head += 1;
  while (head + tail < minLength && oldLines.at(-1 - tail) === newLines.at(-1 - tail)) tail += 1;
  const editedLines = newLines.slice(head, newLines.length - tail);
  const isSingleLineEdit = editedLines.length === 1 && oldLines.length === newLines.length;
  return (oldIndex) => {
    if (oldIndex < head || isSingleLineEdit) return oldIndex;
    if (oldIndex >= oldLines.length - tail) return oldIndex + newLines.length - oldLines.length;
    const getPenalty = (index) => Math.abs(head + index - oldIndex) / 1e6; // Small enough to break ties only.
    const scores = editedLines.map((line, index) => computeSimilarity(oldLines[oldIndex], line) - getPenalty(index));
    const bestScore = Math.max(...scores);
    return bestScore > 1 / 3 ? head + scores.indexOf(bestScore) : -1;
  };
}

/** Return whether similar lines hold over 1/4 of the letters. Shared tags and chords alone stay below that. */
function isSameSong(oldLines, newLines, mapLine) {
  const countLetters = (lines) => lines.flatMap(splitWords).join("").length;
  const shared = oldLines.filter((line, index) => computeSimilarity(line, newLines[mapLine(index)] ?? "") >= 1 / 2);
  return countLetters(shared) > Math.min(countLetters(oldLines), countLetters(newLines)) / 4;
}

/**
 * Return a copy of `song` with the lyrics `text`. Line locks follow their lines through edits and moves, and
 * `changes` are preserved on unedited lines. If `text` is a different song, all locks are cleared.
 */
export function replaceText(song, text) {
  const [oldLines, newLines] = [splitLines(song.text), splitLines(text)];
  const mapLine = createLineMapper(oldLines, newLines);
  const shouldKeepLocks = isSameSong(oldLines, newLines, mapLine);
  const changes = song.changes.filter((change) => newLines[mapLine(change.line)] === oldLines[change.line]);
  return {
    ...song,
    text,
    sung: Object.fromEntries(Object.entries(song.sung).filter(([line]) => newLines.includes(line))),
    lockedWords: shouldKeepLocks ? song.lockedWords : [],
    lockedLines: shouldKeepLocks ? song.lockedLines.map(mapLine).filter((index) => index >= 0) : [],
    changes: changes.map((change) => ({ ...change, line: mapLine(change.line) })),
  };
}

/** Return a copy of `song` with a candidate's `text` and its pronunciations, `sung`. */
export function applyCandidate(song, { text, sung }) {
  return replaceText({ ...song, sung: { ...song.sung, ...sung } }, text);
}

// A song file is the lyrics, followed by one ChordPro directive that holds the settings as a URL query.
const FILE_FORMAT = 1;
const FOOTER = /\n?\n\{x_versebeat: ([^\s{}]*)\}\s*$/;
const STRING_FIELDS = ["language", "theme", "ban", "brief"];

export function serializeSong(song) {
  const fields = [
    ...STRING_FIELDS.filter((name) => song[name]).map((name) => [name, song[name]]),
    ...song.lockedWords.map((word) => ["lock", word]),
    ...song.lockedLines.map((index) => ["lock-line", index + 1]),
    ...Object.entries(song.said).flatMap(([language, overrides]) =>
      Object.entries(overrides).map(([word, pronunciation]) => [`say.${language}.${word}`, pronunciation]),
    ),
  ];
  if (!fields.length) return song.text;
  return `${song.text}\n\n{x_versebeat: ${new URLSearchParams([["format", FILE_FORMAT], ...fields])}}\n`;
}

export function parseSong(content) {
  const text = content.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
  const fields = new URLSearchParams(text.match(FOOTER)?.[1]);
  if (Number(fields.get("format")) > FILE_FORMAT) throw new Error("this song was saved by a newer versebeat");
  const said = { en: {}, pt: {} };
  for (const [name, pronunciation] of fields) {
    const [, language, word] = name.match(/^say\.(en|pt)\.(.+)/) ?? [];
    if (word) said[language][word] = pronunciation;
  }
  return {
    ...EMPTY_SONG,
    text: text.replace(FOOTER, ""),
    language: Object.hasOwn(said, fields.get("language")) ? fields.get("language") : "",
    theme: fields.get("theme") ?? "",
    ban: fields.get("ban") ?? "",
    brief: fields.get("brief") ?? "",
    said,
    lockedWords: fields.getAll("lock"),
    lockedLines: fields
      .getAll("lock-line")
      .map((lineNumber) => lineNumber - 1)
      .filter(Number.isInteger),
  };
}
