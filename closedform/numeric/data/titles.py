"""What the title of a column, or the label of a row, says that it holds."""

import re
import unicodedata
from enum import Enum
from functools import lru_cache

from closedform.formula.limits import MAX_TABLE_COLUMNS

LONGEST_TITLE = 200  # Characters that are looked at.
# Words that make a statistic another one.
ALTERING = (
    r"pop\w*|rel|relative|pooled|log|geo\w*|means?|of|error|p|square[ds]|twice|expanded|percent|pct|between"
    r"|average|avg|xbar|estimat\w+|biased|mle?|coef\w*|trimmed|missing"
)
_QUALIFIER = rf"(?!(?:{ALTERING})\b)[^\W\d]+"
_UNIT = r"[fpnµμumcdkMG]?(?:g|m|s|l|L|mol|M|V|A|W|J|Pa|Hz|K|N|Bq|Gy|eV|Ω)|ppm|ppb|ppt|%|°[CF]?|min|h|IU|U|units?|wt ?%"
_UNIT_CELL = re.compile(rf"[(\[].*[)\]]|(?:in )?(?:{_UNIT})[23²³]?(?:[/·* ].{{1,10}})?")
_UNIT_SUFFIX = re.compile(rf"\s*[(\[]([^()\[\]]*)[)\]]|(?:,|\s/|\sin)\s+((?:{_UNIT})(?:/\S+)?)$")


def _qualified(names: str) -> str:
    """Also with one more word, as in `sample sd` or `mean_weight`, or a pivot table's `Average of net weight`."""
    return rf"(?:{_QUALIFIER} )?(?:{names})(?: {_QUALIFIER}| of(?: {_QUALIFIER}){{1,3}})?"


def _numbered(names: str) -> str:
    return rf"(?:{names})s?(?: ?(?:id|no|nr|num|number|code|name|label|#))?"


class Role(Enum):
    """Each value matches a whole title, in lower case and without its unit. The first that matches counts."""

    SE = _qualified("se|sem|s e|s e m|(?:std|st|standard) ?err(?:or)?(?:(?: of(?: the)?)? mean)?|standardfehler")
    SD = "s|s ?i|sigma|σ|" + _qualified(
        "sds?|s d|std|(?:std?|standard) ?dev(?:iations?)?|standardabweichung|écart type"
    )
    VARIANCE = "s ?i? ?2|s2 ?i|sd2|sd? squared|sigma ?2|σ2|" + _qualified("var|variances?|varianz|varianza")
    MEAN = "x ?bar(?: i)?|x̄|ȳ|y ?bar|mu|μ|" + _qualified("means?|average|avg|mittelwert|moyenne|media|promedio")
    SIZE = (
        r"n ?i?|(?:sample |group )?sizes?|nobs|reps|replicates|num|number|anzahl|len"
        r"|(?:(?!missing)\w+ )?counts?|counta? of .+|(?:valid|sample|total) n|n (?:valid|total)"
        r"|(?:n|no|num|number|#) (?:of .+|obs\w*|rep\w*|samples|values|measurements|results)"
    )
    FREQUENCY = (
        r"f|fi|(?:observed |obs |abs |absolute )?(?:freq|frequency|frequencies)|observed(?: counts?| number)?"
        r"|occurrences|tally|häufigkeit|effectifs?|fréquence|frecuencia"
    )
    SHARE = r"(?:rel|relative) freq\w*|prob|probability|proportion|(?:valid )?percent(?:age)?|share|%"
    DERIVED = r"(?:cum|cumulative|expected|fitted)\b.*|total|sum|median|min|max|minimum|maximum|range|cv|rsd|\d+%"
    UNCERTAINTY = r"(?:.+ )?(?:uncertainty|unc|error|err)|u|±|\+/"
    GROUP = _numbered("lab|labor|laboratory|laboratorie|laboratoire|laboratorio|group|grp|gruppe|groupe|grupo")
    FACTOR = _numbered(
        "site|method|instrument|device|machine|operator|analyst|batch|treatment|study|source|cent(?:er|re)"
        "|participant|condition|institute|team|name|label|category|variable"
    )
    QUANTITY = _numbered("analyte|measurand|quantity|parameter|element|compound|unit|einheit")
    INDEX = r"|#|i|no|nr|unnamed \d+|level \d|index level \d|.+ (?:id|no|nr|#)|" + _numbered(
        "id|index|idx|row|line|rep|repl|replicate|replication|repeat|repetition|run|trial|obs|sample|specimen|subject"
        "|vial|aliquot|bottle|patient|case|item|seq|sequence|order|date|datum|day|week|month|year|timestamp|datetime"
    )
    VALUE = (
        r"(?:measured |observed )?(?:value|result|measurement|reading|observation|response|outcome)s?|val"
        r"|conc|concentration|wert|messwert|valeur|valor"
    )
    NOTE = r"(?:note|comment|remark|flag)s?|status|bemerkung"
    FLAG = r"(?:ex|in)cluded?|omit(?:ted)?|valid|use|outlier|reject(?:ed)?"
    CONDITION = (
        r"time|hours?|minutes?|seconds|(?:\w+ )?(?:temp|temperature|humidity|pressure)|ph|volume|dilution|blank"
        r"|diff|difference|ratio|bias|z ?score|mu ?0|target|nominal|(?:reference|certified|assigned|true) value"
    )
    BIN = r"bins?|(?:class |bin )?(?:mid|mid ?point)|(?:class|bin) (?:centre|center|mark)"
    LOWER = r"from|(?:lower|low|left)(?: (?:bound|limit|edge|end))?|start|lo"
    UPPER = r"to|(?:upper|high|right)(?: (?:bound|limit|edge|end))?|end|hi"


SUMMARY_TITLES = "Summaries need the titles n, mean, and one of variance, sd and se"
STATISTICS = (Role.MEAN, Role.SIZE, Role.DERIVED, Role.UNCERTAINTY, Role.VARIANCE, Role.SD, Role.SE)
CODES = (Role.INDEX, Role.GROUP, Role.FACTOR, Role.QUANTITY, Role.NOTE, Role.FLAG)


@lru_cache(maxsize=2 * MAX_TABLE_COLUMNS)
def plain(title: str) -> str:
    """In lower case, without a unit or punctuation."""
    spaced = re.sub(
        r"(?<=[a-z]{2})(?=[A-Z])", " ", _UNIT_SUFFIX.sub("", title[:LONGEST_TITLE]) or title[:LONGEST_TITLE]
    )
    return " ".join(re.sub(r"[-_.:^*()\[\]]", " ", spaced.lower().replace("²", "2").replace("^2", "2")).split())


@lru_cache(maxsize=2 * MAX_TABLE_COLUMNS)
def role(title: str) -> Role | None:
    return next((one for one in Role if re.fullmatch(one.value, plain(title))), None)


def is_unit(text: str) -> bool:
    return bool(_UNIT_CELL.fullmatch(text))


def unit(title: str) -> str:
    """The unit in a title such as `Lab A (mg/L)`, or nothing."""
    found = (one or other for one, other in _UNIT_SUFFIX.findall(title))
    return next((text.replace(" ", "") for text in found if is_unit(text)), "")


def stem(title: str) -> str:
    """What `Lab A` shares with `Lab B`, `x1` with `x2`, and `A` with `B`."""
    return re.sub(r" ?(\d+|\b(?:\w|[ivx]+))$", "", plain(title))


def tidy(name: str) -> str:
    """On one line, with accents composed and without characters that cannot be seen."""
    words = unicodedata.normalize("NFC", name).split()
    return " ".join("".join(filter(str.isprintable, word)) for word in words)


def quoted(text: str) -> str:
    """Users' text for a message: short, and with control characters spelled out."""
    return repr(text if len(text) <= 40 else text[:39] + "…")


def listed(texts: list[str], most: int = 6) -> str:
    return ", ".join(map(quoted, texts[:most])) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def counted(number: float, noun: str) -> str:
    return f"{number:,.12g} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"
