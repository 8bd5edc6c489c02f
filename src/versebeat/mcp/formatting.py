"""The service's results as short text for a language model. Line numbers start at 1, as in error messages."""

import json
from collections.abc import Iterable, Iterator, Sequence

from versebeat.lyrics.scansion import JsonObject
from versebeat.service.results import Candidate, TransformResult, describe_errors


def format_scansion(result: JsonObject) -> Iterator[str]:
    """Yield each sung line's syllable count and stress, then the words whose pronunciation is uncertain."""
    for number, line in enumerate(result["lines"], 1):
        if line["words"]:
            counts = line["possible_syllables"]
            count_range = f" ({counts[0]} to {counts[-1]} can be sung)" if len(counts) > 1 else ""
            yield f"line {number}: {line['text']}"
            yield f"  {line['stress']}  {line['syllables']} syllables{count_range}"
    yield from _describe_pronunciations(word for line in result["lines"] for word in line["words"])


def format_check(result: JsonObject) -> Iterator[str]:
    """Yield the verdict, then only the lines that have problems or remarks."""
    lines = result["lines"]
    failed_count = sum(not line["fits"] for line in lines)
    yield f"{len(lines) - failed_count} of {len(lines)} lines fit." + " Change those with a problem." * bool(
        failed_count
    )
    yield from _describe_findings(result)


def format_rhymes(result: JsonObject) -> Iterator[str]:
    """Yield the rhymes of each kind, the most common first."""
    for group in result["groups"]:
        yield f"{group['kind']} ({len(group['texts'])} of {group['count']}): {', '.join(group['texts'])}"
    if not result["groups"]:
        yield "No rhymes. Set near, drop syllables and pattern, or end the line on another word."
    if word := result["word"]:
        yield from _describe_pronunciations([word])
        vowel = word["rhyme"].partition(" ")[0]
        others = [one for one in word["alternatives"] if one["number"] and one["rhyme"].partition(" ")[0] != vowel]
        for other in others[:1]:
            override = _format_override(word["text"], other["phonemes"])
            yield f'note: "{word["text"]}" was read as {word["respelling"]}; for {other["respelling"]}, set {override}'


def format_candidates(candidates: Sequence[Candidate]) -> Iterator[str]:
    """Yield the best candidate in full, and of each other one only the lines that differ from it."""
    best_lines = candidates[0]["sequence"].splitlines()
    yield from best_lines
    yield ""
    for rank, candidate in enumerate(candidates):
        lines = candidate["sequence"].splitlines()
        indices = [index for index, line in enumerate(lines) if not rank or line not in best_lines[index : index + 1]]
        if rank:
            yield f"alternative {rank}:"
        for index in indices:
            dropped = [word for fill in candidate["fills"] if fill["line"] == index for word in fill.get("dropped", [])]
            if rank:
                yield f"  line {index + 1}: {lines[index]}" + f"  (drops: {', '.join(dropped)})" * bool(dropped)
            elif dropped:
                yield f"line {index + 1} drops: {', '.join(dropped)}"
    yield from (f"problem: {message}" for message in describe_errors(candidates[0]))
    if scorers := candidates[0]["scorers"]:
        yield f"made by: {', '.join(scorers)}"


def format_transform(result: TransformResult) -> Iterator[str]:
    """Yield the new text, then each distinct replacement with its alternatives."""
    yield from [*result["text"].splitlines(), ""]
    changes: dict[tuple[str, str], JsonObject] = {}
    for change in result["replacements"]:
        changes.setdefault((change["original"], change["replacement"]), change)
    for (original, replacement), change in changes.items():
        alternatives = f" (or: {'; '.join(change['alternatives'])})" * bool(change["alternatives"])
        yield f"line {change['line'] + 1}: {original} -> {replacement}{alternatives}"
    if not changes:
        yield "No word was changed. Raise strength, lock fewer words, or set method to parody."
    yield from (f"problem: {message}" for message in describe_errors(result))


def format_melody(result: JsonObject) -> Iterator[str]:
    """Yield the tune's summary, its sheet of gaps, and its own lyrics."""
    lines = result["lines"]
    counts = ", ".join(str(len(line["pattern"])) for line in lines)
    yield f"{result['title'] or 'Untitled'} ({result['format']}). Syllables per line: {counts}."
    if len(result["parts"]) > 1:
        yield f"track {result['track']} of: " + "; ".join(f"{part['track']} {part['name']}" for part in result["parts"])
    yield from (f"note: {notice}" for notice in result["notices"])
    yield from ["template:", *result["sheet"].splitlines()]
    if any(line["text"] for line in lines):
        yield f"its own lyrics (verses in the file: {result['verses']}):"
        yield from (line["text"] or line["gap"] for line in lines)


def format_saved_song(result: JsonObject) -> Iterator[str]:
    """Yield the output path, and any words that go against the tune."""
    yield f"Wrote {result['path']}"
    yield from _describe_findings(result)


def _describe_findings(result: JsonObject) -> Iterator[str]:
    for line in result["lines"]:
        findings = [f"problem: {problem}" for problem in line["problems"]]
        if findings and "pattern" in line:
            findings.append(f"expected: {line['pattern']}")
        findings += [f"note: {remark}" for remark in line.get("remarks", [])]
        findings += [f"fits with {_format_override(one['word'], one['phonemes'])}" for one in line.get("readings", [])]
        findings += [f"try: {repair}" for repair in line.get("mends", [])]
        if findings:
            yield f"line {line['line'] + 1}: {line['text']}"
            yield from (f"  {finding}" for finding in findings)
    yield from (f"note: {notice}" for notice in result.get("notices", []))


def _describe_pronunciations(words: Iterable[JsonObject]) -> Iterator[str]:
    """Yield a note for each distinct word that is not in the lexicon."""
    for word in {word["text"].lower(): word for word in words}.values():
        if word["source"] == "guessed":
            yield f'note: "{word["text"]}" was guessed as {word["phonemes"]}; if that is wrong, set pronunciations'
        elif word["source"] == "unknown":
            yield f'note: "{word["text"]}" cannot be pronounced; set pronunciations'


def _format_override(word: str, phonemes: str) -> str:
    return f"pronunciations={json.dumps({word: phonemes}, ensure_ascii=False)}"
