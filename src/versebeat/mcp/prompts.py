"""The server's instructions, and the prompt that teaches the loop."""

from collections.abc import Mapping

from mcp import MCPError, types

INSTRUCTIONS = (
    "versebeat verifies the syllables, stress and rhymes of lyrics by their pronunciation. Write the lines yourself, "
    "call check_lyrics, and fix what it reports until every line fits. Use absolute paths for files."
)
PROMPT = types.Prompt(
    name="write_lyrics",
    description="Write lyrics to a rhythm or a tune: write, check, and fix until every line fits.",
    arguments=[
        types.PromptArgument(name="brief", description="What the lyrics are about, and their style.", required=True),
        types.PromptArgument(name="form", description="A tune's path, a hymn metre, a template, or a verse to match."),
    ],
)
_LOOP = """\
Write lyrics for the brief below. You choose the words, and the versebeat tools decide whether they fit.

1. Get a template: one line for each line to write. For a tune or a hymn metre, call read_melody. For a verse to match,
   call scan_lyrics and put each line's stress in a gap. With no form, choose one. In a gap such as
   <x/x/x/ rhyme=A with=jacket>, / is a stressed syllable, x unstressed and ? either. Gaps with the same label rhyme,
   rhyme=light rhymes with that word, near= accepts a near rhyme, and with= requires a word. Text outside gaps is kept.
2. Write the whole verse yourself, in natural word order and with the brief's details. Use find_rhymes as needed.
3. Call check_lyrics with your text and the template. For a tune, also call it with melody instead.
4. Fix only the lines that have a problem, and check again. A note is advice. If a name is mispronounced, pass
   pronunciations in every call. If a line fails twice, call fit_lyrics on it with its pattern, or put a gap in place
   of the failing words and call fill_gaps. Keep a suggestion only if it makes sense and changes no fact.
5. Show the lyrics when every line fits. After five rounds, show them anyway, and say which lines do not fit.
   Call write_melody only if I ask for a file.
"""


def build_prompt(name: str, arguments: Mapping[str, str]) -> types.GetPromptResult:
    """Return the prompt `name` with the user's `arguments`, or raise `MCPError`."""
    if name != PROMPT.name or not arguments.get("brief"):
        raise MCPError(types.INVALID_PARAMS, f"the only prompt is {PROMPT.name}, and it needs a brief")
    text = f"{_LOOP}\nBrief:\n{arguments['brief']}\n\nForm:\n{arguments.get('form') or 'none'}"
    return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=types.TextContent(text=text))])
