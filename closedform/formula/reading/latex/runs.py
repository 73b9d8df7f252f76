"""What a row of letters is: a product, one name, a function, or a word of prose."""

import re

from closedform.formula.names import ACCENTS, GREEK, SHAPES
from closedform.formula.reading import calls
from closedform.formula.reading.latex import vocabulary as words
from closedform.formula.reading.notation import CONSTANTS, Notation
from closedform.formula.reading.tokens import Token

LONGEST_PRODUCT = 4  # More letters than this in a row are taken for a word.
_HIDDEN_WORD = re.compile(r"sin|cos|tan|cot|log|ln|exp|erf|sqrt|lim|max|min|^(?:pi|mu|nu|xi|eta|with|then|all|is|as)$")


def letters(run: Token, font: str, called: bool, notation: Notation) -> list[Token]:
    """A row of letters is a product, unless it spells a name or a function."""
    text = run.text
    if font in ("upright", "text"):
        return upright(run, notation)
    if font == "subscript" and len(text) > 2 and text not in "ijklmn":
        return [run._replace(kind="upright")]
    if len(text) > 1 and (notation.knows(text) or _is_spelled_letter(text)):
        return [run._replace(kind="letter", text=SHAPES.get(text, text))]
    if len(text) > 1 and font != "subscript":
        if _function(text) and (len(text) > 2 or text == "ln" or (called and text.istitle())):
            return [run._replace(kind="word", text=_function(text))]
        if text in words.KEYWORDS.keys() - {"si"} or text in CONSTANTS.keys() - {"pi"}:
            return upright(run, notation)
        if _HIDDEN_WORD.search(text) or len(re.sub("d.", "", text)) > LONGEST_PRODUCT:
            return [run._replace(kind="prose")]
    return [piece._replace(kind="letter") for piece in pieces(run, list(text))]


def upright(run: Token, notation: Notation) -> list[Token]:
    if notation.knows(run.text):
        return [run._replace(kind="upright")]
    if run.text in words.KEYWORDS:
        return [run._replace(kind="sign", text=words.KEYWORDS[run.text])]
    if re.fullmatch("d[a-eg-z]", run.text):
        differential, variable = pieces(run, list(run.text))
        return [differential._replace(kind="upright"), variable._replace(kind="letter")]
    name = _function(run.text)
    return [run._replace(kind="word", text=name) if name else run._replace(kind="upright")]


def _function(word: str) -> str:
    return words.FUNCTION_WORDS.get(word) or (word if calls.is_known(word) else "")


def _is_spelled_letter(text: str) -> bool:
    """Such as lambda or xbar. The shortest Greek names could as well be products."""
    stem = next((text.removesuffix(accent) for accent in ACCENTS if text.endswith(accent)), text)
    greek = stem in GREEK or stem in SHAPES
    return (greek and len(text) > 2 and text != "eta") or (len(stem) == 1 and stem != text)


def pieces(run: Token, texts: list[str]) -> list[Token]:
    pieces, start = [], run.start
    for text in texts:
        end = min(start + len(text), run.end)
        pieces.append(Token(run.kind, text, min(start, run.end - 1), end))
        start = end
    return pieces


def as_prose(token: Token) -> Token:
    return token._replace(kind="prose") if token.kind == "upright" and len(token.text) > 1 else token


def in_alphabet(token: Token, alphabet: str) -> Token:
    if alphabet == "bb" and token.text in ("1", "I"):
        return token._replace(kind="word", text="indicator")
    if alphabet == "bb":
        return token._replace(kind="word", text=token.text if token.text in ("E", "P") else f"{token.text}bb")
    return token._replace(kind="letter" if token.text.isalpha() else "prose", text=token.text + alphabet)
