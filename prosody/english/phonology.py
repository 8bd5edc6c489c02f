"""CV patterns, stress and rhyme of ARPAbet phonemes, and function-word lists. Words are normalized."""

from collections.abc import Sequence
from itertools import chain

from versebeat.prosody.pronunciation import Pronunciation

type Phonemes = tuple[str, ...]

VOWELS = frozenset("AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW".split())
CONSONANTS = frozenset("B CH D DH F G HH JH K L M N NG P R S SH T TH V W Y Z ZH".split())
PHONEMES = CONSONANTS | {vowel + level for vowel in VOWELS for level in "012"}
_LONG_VOWELS = frozenset("AA IY UW AY AW OY EY OW".split())
_CV_BY_PHONEME = (
    {symbol: "VV" if symbol[:2] in _LONG_VOWELS or symbol == "ER1" else "V" for symbol in PHONEMES - CONSONANTS}
    | dict.fromkeys(CONSONANTS, "C")
    | {"CH": "CC", "JH": "CC"}
)

_LEVEL_TO_STRESS = str.maketrans("012", "x//")
_CLASS_TO_SLOT = str.maketrans("awysm", "?????")

ARTICLES = frozenset(["a", "an", "the"])
_VARIABLE_STRESS_WORDS = frozenset(["into", "onto", "unto", "cannot"])
# Monosyllabic function words fit either metrical position. These are usually unstressed.
_WEAK_WORDS = frozenset(
    """a an the and but or nor if as than that though tho' so for of o' to in i' on at by with wi' from through thro'
    till til 'til 'till since while whilst when where whence lest 'cause 'neath 'gainst 'mid 'midst 'mong 'twixt ere
    i me my we us our you your ye thou thee thy thine he him his she her it its they them their ya 'em this these those
    who whom whose which what how there am is are was were be been art wast wert has have had hath hast hadst do does
    did doth dost didst can could may might must shall should will would shalt wilt canst couldst shouldst wouldst
    i'm i'll i'd i've we're we'll we'd we've you're you'll you'd you've he's he'll he'd she's she'll she'd it's
    they're they'll they'd they've that's there's what's who's let's 'tis tis 'twas twas 'twere 'twill an' 'n' 'n &
    o oh no some like yet then o'er""".split()
)
# These are usually stressed.
_STRONG_WORDS = frozenset(
    """all not up down out off now here why each such too both one once just let more most own round near past mine
    yours ours hers theirs thus ah don't can't won't ain't""".split()
)
_OTHER_FUNCTION_WORDS = frozenset(
    """about above across after against along although amid among amongst another any around because before behind below
    beneath beside between beyond cannot either every itself myself neither never nor onto into other over themselves
    himself herself yourself thyself toward towards under unless until unto upon whether within without isn't wasn't
    didn't doesn't couldn't wouldn't shouldn't haven't being having doing done going gonna wanna gotta ought others
    many much few less least several same something nothing anything everything someone anyone everyone somebody nobody
    anybody everybody none yeah yes hey ooh whoa hello okay ain na la da ooo""".split()
)
LEAD_INS = frozenset("so and but oh o ooh yeah well now 'cause cause".split())
_INVALID_LINE_ENDINGS = frozenset(
    """a an the and but or nor if as than of o' i' th' t' an' 'n' 'n & my our your thy their its every whose 'cause till
    til 'til 'till unless because although whether whilst lest i'm i'll i'd i've we're we'll we'd we've you're you'll
    you'd you've he's he'll he'd she's she'll she'd it's they're they'll they'd they've that's there's what's who's
    let's 'tis tis 'twas twas 'twere 'twill""".split()
)


def is_vowel(phoneme: str) -> bool:
    """Return whether `phoneme` is a vowel, which ends in a stress digit."""
    return phoneme[-1].isdigit()


def count_syllables(phonemes: Sequence[str]) -> int:
    """Return the number of vowels in `phonemes`."""
    return sum(map(is_vowel, phonemes))


def is_function_word(word: str) -> bool:
    """Return whether `word` is a monosyllabic function word, which may be stressed or unstressed."""
    return word in _WEAK_WORDS or word in _STRONG_WORDS


def is_content_word(word: str) -> bool:
    """Return whether `word` is not an article, pronoun, preposition, auxiliary or similar."""
    return not is_function_word(word) and word not in _OTHER_FUNCTION_WORDS


def is_invalid_line_ending(word: str) -> bool:
    """Return whether `word` requires a following word."""
    return word in _INVALID_LINE_ENDINGS


def convert_to_cv(phonemes: Sequence[str]) -> str:
    """Return the CV pattern of one word's `phonemes`, with a glottal stop before an initial vowel.

    >>> convert_to_cv(["S", "AH1", "CH"]), convert_to_cv(["AY1"]), convert_to_cv(["S", "IH1", "T", "IY0"])
    ('CVCC', 'CVV', 'CVCV')
    """
    if not phonemes:
        return ""
    cv = "C" * is_vowel(phonemes[0]) + "".join([_CV_BY_PHONEME[phoneme] for phoneme in phonemes])
    return cv[:-1] if phonemes[-1] == "IY0" else cv


def extract_rhyme(phonemes: Sequence[str]) -> str:
    """Return `phonemes` from the last stressed vowel on, without stress digits.

    >>> extract_rhyme("R IH1 V ER0".split())
    'IH V ER'
    """
    vowels = [index for index, phoneme in enumerate(phonemes) if is_vowel(phoneme)]
    stressed = [index for index in vowels if phonemes[index][-1] != "0"] or vowels
    return " ".join([phoneme.rstrip("012") for phoneme in phonemes[stressed[-1] :]]) if stressed else ""


def build_pronunciation(word: str, parts: Sequence[Phonemes], source: str) -> Pronunciation:
    """Return the `Pronunciation` of `word`, which has several `parts` if it is a number or an initialism."""
    phonemes = tuple(chain.from_iterable(parts))
    levels = get_stress_levels(phonemes)
    if len(levels) == 1:
        stress = "x" if word in _WEAK_WORDS else "/"
        stress_classes = (
            "a" if word in ARTICLES else "w" if word in _WEAK_WORDS else "s" if word in _STRONG_WORDS else "m"
        )
    else:
        levels = levels if "1" in levels else levels.replace("2", "1", 1)
        # A secondary stress counts as stressed, unless it is adjacent to the primary one.
        stress = levels.replace("12", "10").replace("21", "01").translate(_LEVEL_TO_STRESS)
        stress_classes = _classify_syllables(levels, stress)
        if word in _VARIABLE_STRESS_WORDS and len(levels) == 2:
            stress_classes = stress.replace("/", "s").replace("x", "w")
    slots = stress_classes.translate(_CLASS_TO_SLOT)
    cv = "".join(map(convert_to_cv, parts))
    return Pronunciation(phonemes, cv, stress, slots, extract_rhyme(phonemes), source, stress_classes)


def get_stress_levels(phonemes: Sequence[str]) -> str:
    """Return the stress digit of each vowel: 1 for primary, 2 for secondary and 0 for unstressed."""
    return "".join([phoneme[-1] for phoneme in phonemes if is_vowel(phoneme)])


def _classify_syllables(levels: str, stress: str) -> str:
    """Return the `Pronunciation.stress_classes` of a polysyllabic word."""
    stress_classes = ""
    for index, (level, mark) in enumerate(zip(levels, stress, strict=True)):
        if level == "1":  # Of adjacent primary stresses, as in `fifteen`, either may be demoted.
            stress_classes += "m" if "11" in levels[max(index - 1, 0) : index + 2] else "/"
        elif level == "2":
            stress_classes += "s" if mark == "/" else "w"
        else:
            stress_classes += "x" if "/" in stress[max(index - 1, 0) : index + 2] else "y"
    return stress_classes
