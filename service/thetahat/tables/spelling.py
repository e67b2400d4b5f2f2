"""How people spell numbers, flags and missing values. The patterns suit both `re` and polars."""

import re

MISSING = frozenset({"", "na", "n/a", "#n/a", "n.a.", "<na>", "nan", "null", "none", "\\n"})
"""In lower case, as are the flags and tosses."""

MISSING_LABELS = MISSING - {"none"}

FLAG_WORDS = {
    **dict.fromkeys(["true", "t", "yes", "y", "wahr", "ja", "vrai", "oui", "verdadero"], 1.0),
    **dict.fromkeys(["false", "f", "no", "n", "falsch", "nein", "faux", "non", "falso"], 0.0),
}
FLAGS = FLAG_WORDS | {digit + zeros: float(digit) for digit in "01" for zeros in ("", ".0", ".00", ".000", ",0", ",00")}
COIN_WORDS = {"h": 1.0, "head": 1.0, "heads": 1.0, "t": 0.0, "tail": 0.0, "tails": 0.0}
TOSS_SEQUENCE = re.compile(r"[ht01][ht01 ,]*")

MINUS = "\u2212"
SPACING = " '\u2019\u00a0\u2009\u202f"
"""What may set thousands apart, whatever the decimal mark."""

OTHER_MARK = {".": ",", ",": "."}


def _number_pattern(mark: str) -> str:
    fraction, thousands = f"[{mark}][0-9]*", f"[{OTHER_MARK[mark]}{SPACING}]"
    plain = f"(?:[0-9]+(?:{fraction})?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    grouped = f"[1-9][0-9]{{0,2}}(?:{thousands}[0-9]{{3}})+(?:{fraction})?"
    lakhs = f"[1-9][0-9]?(?:{thousands}[0-9]{{2}})+{thousands}[0-9]{{3}}(?:{fraction})?"
    return f"^[-+{MINUS}]?(?:{plain}|{grouped}|{lakhs})$"


NUMBER = {mark: re.compile(_number_pattern(mark)) for mark in ".,"}
"""A number, by its decimal mark."""

_VALUE = re.compile(r"[\W_]*\d[\d\W]*(?:[eE][-+]?\d+)?|[-+]?(?i:inf|infinity)|#[A-Z/0]+[!?]")
_NUMBER_IN_WORDS = re.compile(r"\W*\d[\d.,]*\s+\S+|\S+\s+\d+[.,]\d+")
_DATE_OR_TIME = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}(?:[ T].*)?|\d{4}-\d\d|\d\d?:\d\d.*")
_STARTS_AS_NUMBER = re.compile(r"\W*\d")


def marks_of(cell: str) -> set[str]:
    """The decimal marks under which `cell` is a number."""
    return {mark for mark, pattern in NUMBER.items() if pattern.match(cell)}


def is_value(cell: str) -> bool:
    """Whether a cell is data and no name: a number, a date, or a near miss such as `<5`, `$12` or `#DIV/0!`."""
    return bool(_VALUE.fullmatch(cell) or _DATE_OR_TIME.fullmatch(cell))


def is_number_in_words(cell: str) -> bool:
    """Such as `12 kg` or `about 1.5`."""
    return bool(_NUMBER_IN_WORDS.fullmatch(cell))


def is_measurement(cell: str) -> bool:
    """Whether a cell may be meant as a number, as `12 kg` is and a date is not."""
    return bool(_STARTS_AS_NUMBER.match(cell)) and not _DATE_OR_TIME.fullmatch(cell)


def is_toss(cell: str) -> bool:
    word = cell.lower()
    return word in FLAGS or word in COIN_WORDS or bool(TOSS_SEQUENCE.fullmatch(word))


def folded(name: str) -> str:
    """A name without the case, spaces and underscores that a user need not copy exactly."""
    return re.sub(r"[\s_\ufeff\u200b]+", "", name).casefold()
