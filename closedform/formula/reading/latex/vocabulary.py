"""LaTeX's commands, sorted by what the reader does with them."""

from closedform.formula import functions
from closedform.formula.names import GREEK, SHAPES


def _commands(names: str) -> frozenset[str]:
    return frozenset(f"\\{name}" for name in names.split())


def _meanings(table: dict[str, str]) -> dict[str, str]:
    return {command: meaning for meaning, names in table.items() for command in _commands(names)}


# Kinds of token. Besides these names there are a function's `word`, `prose`, a `digit`, a `hyper` (pFq) and a `sign`.
NAMES = ("letter", "bold", "upright", "italic")
THIN, WIDE, ROW = r"\,", r"\quad", "\\\\"
IGNORED = _commands(
    "displaystyle textstyle scriptstyle scriptscriptstyle limits nolimits nonumber notag ! / allowbreak nobreak"
    " negthinspace mathstrut strut relax protect qed square blacksquare hfill small"
)
IGNORED_WITH_ARGUMENT = _commands("label tag phantom vphantom hphantom color vspace")
TRANSPARENT = _commands("mathop mathbin mathrel mathord boxed ensuremath smash lefteqn NVar")
SIZES = _commands("left right middle big Big bigg Bigg")
SIZES |= {f"\\{size}{side}" for size in ("big", "Big", "bigg", "Bigg") for side in "lrm"}
UPRIGHT = _commands("mathrm mathsf mathtt mathup")
TEXT = _commands("text textrm textnormal textup textit textsf hbox mbox")
BOLD = _commands("mathbf boldsymbol bm varvec pmb vec textbf")
ALPHABETS = _meanings({"cal": "mathcal mathscr", "frak": "mathfrak", "bb": "mathbb mathds mathbbm Bbb"})
SWITCHES = {r"\rm": r"\mathrm", r"\bf": r"\mathbf", r"\cal": r"\mathcal", r"\it": r"\mathit", r"\sf": r"\mathsf"}
ACCENT_COMMANDS = _meanings(
    {"bar": "bar overline", "hat": "hat widehat", "tilde": "tilde widetilde"}
    | {name: name for name in ("dot", "ddot", "check", "breve")}
)
ARGUMENT_COUNTS = {"^": 1, "_": 1, r"\sqrt": 1, r"\frac": 2, r"\binom": 2}
LETTERS = {f"\\{name}": name for name in GREEK} | {f"\\{shape}": name for shape, name in SHAPES.items()}
SPELLINGS = (
    {"~": THIN, "==": "=", ":=": "=", "$$": "$"}
    | _meanings(
        {
            THIN: ", ; : > thinspace medspace thickspace enspace",
            WIDE: "quad qquad",
            ROW: "cr newline",
            "$": "( ) [ ]",
            "*": "cdot times ast star * cdotp",
            "/": "div",
            "=": "equiv coloneqq triangleq",
            "!=": "ne neq",
            "<": "lt",
            ">": "gt",
            "<=": "le leq leqslant leqq",
            ">=": "ge geq geqslant geqq",
            "and": "land wedge",
            "or": "lor vee",
            "|": "vert",
            "[": "lbrack",
            "]": "rbrack",
            "'": "prime",
            r"\{": "lbrace",
            r"\}": "rbrace",
            r"\frac": "dfrac tfrac cfrac nicefrac sfrac ifrac",
            r"\binom": "dbinom tbinom",
            r"\to": "rightarrow longrightarrow",
            r"\downarrow": "searrow",
            r"\uparrow": "nearrow",
            r"\top": "intercal",
            r"\dots": "ldots cdots dotsc dotsb dotsm vdots ddots",
            r"\|": "Vert lVert rVert parallel",
        }
    )
    | {"\\ ": THIN, "\\\n": THIN, "...": r"\dots"}
)
BRACKETS = {"(": ")", "[": "]", r"\{": r"\}", "{": "}", r"\lvert": r"\rvert", r"\left.": r"\rvert"}
BRACKETS |= {r"\lfloor": r"\rfloor", r"\lceil": r"\rceil", r"\begin": r"\end"}
GROUPING = ("(", "[", r"\{")

FUNCTION_COMMANDS = {command: f.name for f in functions.FUNCTIONS for command in f.latex if command not in LETTERS}
FUNCTION_COMMANDS |= {name: name[1:] for name in _commands("min max det Pr erf erfc sech csch sgn tr diag Var Cov")}
TRIGONOMETRIC = frozenset(name + h for name in ("sin", "cos", "tan", "cot", "sec", "csc") for h in ("", "h"))
GREEK_FUNCTIONS = {LETTERS[c]: f.name for f in functions.FUNCTIONS for c in f.latex if c in LETTERS}
FUNCTION_WORDS = {"tg": "tan", "ctg": "cot", "arctg": "atan", "sh": "sinh", "ch": "cosh", "th": "tanh"}
FUNCTION_WORDS |= {"ph": "arg", "Arg": "arg", "Tr": "trace", "Det": "det", "logGamma": "loggamma", "Li": "Li"}
FUNCTION_WORDS |= {"Erf": "erf", "Erfc": "erfc", "var": "Var", "cov": "Cov", "Var": "Var", "Cov": "Cov", "Pr": "Pr"}
KEYWORDS = dict.fromkeys(("if", "for", "when", "si"), r"\if") | {"and": "and", "or": "or"}
KEYWORDS |= dict.fromkeys(("otherwise", "else", "elsewhere"), r"\otherwise")

ALIGNMENTS = frozenset(("aligned", "align", "alignat", "alignedat", "eqnarray", "split", "gather", "gathered"))
ALIGNMENTS |= {"equation", "multline", "displaymath", "math"}
CASES = frozenset(("cases", "dcases"))
MATRICES = frozenset(("matrix", "pmatrix", "bmatrix", "Bmatrix", "vmatrix", "smallmatrix", "array"))

_NO_RELATION = "only =, ≠, <, ≤, > and ≥ can be read as relations"
_NO_CONDITIONS = "give one formula at a time, and put its conditions in `where`"
ADVICE = {
    r"\dots": "dots cannot be read: write a sum or a product with its limits",
    r"\|": "norms are not read: write |x|, or a sum of squares",
    r"\partial": r"write a derivative as \frac{\partial}{\partial x}",
    **dict.fromkeys(_commands("pm mp"), "this stands for two formulas: give each sign on its own"),
    **dict.fromkeys(_commands("approx sim simeq propto cong asymp ll gg to mapsto in pmod"), _NO_RELATION),
    **dict.fromkeys(_commands("if forall quad Rightarrow implies iff Leftrightarrow") | {",", ";"}, _NO_CONDITIONS),
    **dict.fromkeys(_commands("iint iiint oint"), r"write one \int, with its limits, for each variable"),
}
