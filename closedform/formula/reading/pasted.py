"""Pasted Unicode, respelled in either grammar. Each character keeps its place in the original, for errors."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from closedform.formula.names import GREEK

RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁿⁱᵃᵇᶜᵈᵉᶠᵍʰʲᵏˡᵐᵖʳˢᵗᵘᵛʷˣʸᶻᵀᵝᵞᵟᶿ"
LOWERED = "₀₁₂₃₄₅₆₇₈₉₊₋ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ"
ACCENTS = {"\u0304": "bar", "\u0305": "bar", "\u0302": "hat", "\u0303": "tilde", "\u0307": "dot"}
ONLY_IN_LATEX = "∫∑∏∂→⟶⌊⌈𝔼ℙ"
_PIECE = re.compile(f"[{RAISED}]+|[{LOWERED}]+|.[{''.join(ACCENTS)}]?", re.DOTALL)

# Characters, their spelling in plain text, and in LaTeX.
_SPELLINGS = (
    ("−–‐‑", "-", "-"),
    ("×·⋅∙", "*", r"\cdot "),
    ("∗", "*", "*"),
    ("÷∕⁄", "/", "/"),
    ("≤⩽≦", "<=", r"\le "),
    ("≥⩾≧", ">=", r"\ge "),
    ("≠", " != ", r"\ne "),
    ("≡≔", "=", "="),
    ("∞", " oo ", r"\infty "),
    ("′’", "'", "'"),
    ("″", "''", "''"),
    ("∣", "|", "|"),
    ("∧", " and ", r"\land "),
    ("∨", " or ", r"\lor "),
    ("ⅇℯ", " exp(1) ", r"\mathrm{e}"),
    ("ⅈ", " sqrt(-1) ", r"\mathrm{i}"),
    ("ⅆ", "d", r"\mathrm{d}"),
    ("ℜ", " re", r"\Re "),
    ("ℑ", " im", r"\Im "),
    ("\u200b\u2060\u2061\u2062\ufeff", " ", " "),
)
_PLAIN = {character: plain for characters, plain, _ in _SPELLINGS for character in characters}
_LATEX = {character: latex for characters, _, latex in _SPELLINGS for character in characters}
_LATEX |= {"∫": r"\int ", "∑": r"\sum ", "∏": r"\prod ", "∂": r"\partial ", "→": r"\to ", "⟶": r"\to ", "∈": r"\in "}
_LATEX |= {"⌊": r"\lfloor ", "⌋": r"\rfloor ", "⌈": r"\lceil ", "⌉": r"\rceil ", "…": r"\dots ", "⋯": r"\dots "}
_LATEX |= {
    "𝔼": r"\mathbb{E}",
    "ℙ": r"\mathbb{P}",
    "ℝ": r"\mathbb{R}",
    "ℤ": r"\mathbb{Z}",
    "±": r"\pm ",
    "≈": r"\approx ",
}
_OTHER_SHAPES = {"ϕ": "phi", "φ": "varphi", "ϵ": "epsilon", "ε": "varepsilon", "ϑ": "vartheta", "ϖ": "varpi"}
_OTHER_SHAPES |= {"ℓ": "ell", "∆": "Delta"}


def as_plain(source: str) -> tuple[str, Sequence[int]]:
    return _respelled(source, _in_plain)


def as_latex(source: str) -> tuple[str, Sequence[int]]:
    return _respelled(source, _in_latex)


def _respelled(source: str, spell: Callable[[re.Match[str]], str]) -> tuple[str, Sequence[int]]:
    """The new text, and the place in `source` of each of its characters and of its end."""
    if source.isascii():
        return source, range(len(source) + 1)
    pieces = [(match[0] if match[0].isascii() else spell(match), match.start()) for match in _PIECE.finditer(source)]
    return "".join(text for text, _ in pieces), [*(place for text, place in pieces for _ in text), len(source)]


def _in_plain(match: re.Match[str]) -> str:
    piece, source, (start, end) = match[0], match.string, match.span()
    if piece[0] in RAISED:
        return ".T" if piece == "ᵀ" else f"**({' '.join(re.findall(r'[0-9]+|.', _level(piece)))})"
    if piece[0] in LOWERED:
        return f"_{_level(piece)} " if _level(piece).isalnum() else f"[{_level(piece)}]"
    letter, accent = _letter(piece)
    if piece in _PLAIN or not letter:
        return _PLAIN.get(piece) or _other(piece, "({}/{})")
    continued = source.startswith(tuple(f"_0123456789{LOWERED}"), end)
    return " " * (not source.endswith("_", 0, start)) + letter + accent + " " * (not continued)


def _in_latex(match: re.Match[str]) -> str:
    piece = match[0]
    if piece[0] in RAISED + LOWERED:
        return f"{'^' if piece[0] in RAISED else '_'}{{{''.join(map(_latex_letter, _level(piece)))}}}"
    return _LATEX.get(piece) or _latex_letter(piece)


def _latex_letter(piece: str) -> str:
    letter, accent = _letter(piece)
    if not letter:
        return _other(piece, r"\frac{{{}}}{{{}}}")
    letter = f"\\{letter} " if len(letter) > 1 else letter
    return f"\\{accent}{{{letter}}}" if accent else letter


def _level(script: str) -> str:
    return unicodedata.normalize("NFKC", script).replace("−", "-")


def _letter(piece: str) -> tuple[str, str]:
    """A letter's name, which is empty for anything else, and its accent."""
    base, *marks = list(piece if piece[0] in _OTHER_SHAPES else unicodedata.normalize("NFKD", piece))
    if len(marks) > 1 or not ACCENTS.keys() >= set(marks) or "DOUBLE-STRUCK" in unicodedata.name(piece[0], ""):
        return "", ""
    letter = base if base.isascii() and base.isalpha() else _OTHER_SHAPES.get(base) or _greek(base)
    return letter, "".join(ACCENTS[mark] for mark in marks)


def _greek(character: str) -> str:
    case, _, name = unicodedata.name(character, "").lower().replace("lamda", "lambda").partition(" letter ")
    name = {"greek small": name, "greek capital": name.capitalize()}.get(case, "")
    return name if name in GREEK else ""


def _other(piece: str, fraction: str) -> str:
    """A vulgar fraction or a space. The parser refuses anything else, at its place."""
    numerator, bar, denominator = unicodedata.normalize("NFKC", piece).partition("⁄")
    if bar and denominator:
        return fraction.format(numerator, denominator)
    return " " if piece.isspace() else piece
