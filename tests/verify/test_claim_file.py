import json
import re
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from closedform import InputError
from closedform.verify.claim_file import Claim, Statement, Unchecked, read_claim_file

HEAD = "format = 1\n"
CLAIM = HEAD + '[[claim]]\nid = "first"\n'
VALID = CLAIM + 'formula = "x = x"\n'

# Every key of format 1. Later releases must go on reading this text as it is.
FORMAT_1 = r"""
format = 1
title = "A paper"
note = "About it"
where = "x > 0"
define = ["a = 2", '\phi_{1}(u) = u']

[[claim]]
id = "one"
location = 7
title = "The first"
formula = '\frac{a}{x} = b'
where = ["b > 0"]
define = ["b = 1", "phi_1(u) = 2*u"]
printed = 'a/x = b'
note = "A slip"
expect = "refuted"
corrected.define = "b = a/x"
corrected.where = "x < 9"
corrected.printed = 'b = a/x'
corrected.note = "Better"

[[claim]]
formula = "x < 0"
corrected = "x > 0"

[[unchecked]]
location = "Theorem 2"
statement = "It converges"
reason = "Prose"
"""


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        path = tmp_path / "paper.toml"
        path.write_bytes(text.encode(encoding))
        return read_claim_file(path)

    return read


def test_every_key_of_format_1(read):
    file = read(FORMAT_1)
    formula, shared = r"\frac{a}{x} = b", ("a = 2", r"\phi_{1}(u) = u")
    printed = Statement(formula, ("x > 0", "b > 0"), ("a = 2", "b = 1", "phi_1(u) = 2*u"), "a/x = b", "A slip")
    where, define = ("x > 0", "b > 0", "x < 9"), ("a = 2", "phi_1(u) = 2*u", "b = a/x")
    assert (file.name, file.title, file.note) == ("paper", "A paper", "About it")
    assert file.claims == (
        Claim("one", printed, "7", "The first", "refuted", Statement(formula, where, define, "b = a/x", "Better")),
        Claim("2", Statement("x < 0", ("x > 0",), shared), corrected=Statement("x > 0", ("x > 0",), shared)),
    )
    assert file.unchecked == (Unchecked("It converges", "Prose", "Theorem 2"),)


def test_a_file_saved_on_windows_reads_the_same(read):
    assert read(FORMAT_1.replace("\n", "\r\n"), "utf-8-sig") == read(FORMAT_1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "starts with the line `format = 1`"),
        ("format = 2\nnovelty = 1", "upgrade closedform to read format 2"),
        ('format = "1"', "key 'format': must be the whole number 1"),
        ("format = true", "key 'format': must be the whole number 1"),
        (HEAD, "no [[claim]]"),
        (HEAD + "[claim]\nformula = 'x = x'", "[[claim]], in double brackets"),
        (HEAD + "[[claims]]\nformula = 'x = x'", "key 'claims': unknown key; did you mean 'claim'?"),
        (CLAIM, "claim 1 ('first'), key 'formula': is missing"),
        (CLAIM + "formula = ' '", "key 'formula': is empty"),
        (CLAIM + "formula = 3", "key 'formula': must be text in quotes, not 3"),
        (VALID + "wehre = 'x > 0'", "claim 1 ('first'), key 'wehre': unknown key; did you mean 'where'?"),
        (VALID + "definitions = []", "did you mean 'define'?"),
        (VALID + "zzz = 1", "the keys here are id, location"),
        (VALID + "where = [['x > 0']]", "key 'where': must be text in quotes, not a list"),
        (VALID + "expect = 'undecided'", "must be 'holds' or 'refuted', not 'undecided'"),
        (VALID + "corrected.note = 'See above'", "key 'corrected': changes nothing"),
        (VALID + "corrected.formla = 'x = x'", "claim 1 ('first'), corrected, key 'formla'"),
        (VALID + VALID.removeprefix(HEAD), "claims 1 and 2 have the same id, 'first'"),
        (VALID + "[[unchecked]]\nstatement = 'It converges'", "unchecked 1, key 'reason': is missing"),
        (CLAIM + "formula = x = x", "line 4"),
        ("```toml\n" + VALID, "The line starts '```toml'"),
        (CLAIM + "formula =\xa0'x = x'", "no-break space"),
        (CLAIM + "formula = “x = x”", "straight quotes"),
        (CLAIM + "formula = 'f'(x) = 1'", "triple quotes"),
        (CLAIM + r'formula = "\sum_i x_i = 1"', "write LaTeX in single quotes"),
        (CLAIM + r'formula = "\upsilon = 1"', "write LaTeX in single quotes"),
        (VALID + r'note = "with \theta"', r"key 'note': \theta has lost its backslash"),
        (VALID + r'where = ["\nu > 0"]', r"key 'where': \nu has lost its backslash"),
        (HEAD + "title = " + "[" * 5000, "nested too deeply"),
    ],
    ids=lambda value: value[-40:],
)
def test_a_fault_is_named_with_its_place(read, text, message):
    with pytest.raises(InputError, match=r"paper\.toml.*" + re.escape(message)):
        read(text)


@pytest.mark.parametrize("quotes", ['"', '"""'])
@pytest.mark.parametrize("command", ["frac", "beta", "theta", "times", "rho", "nu", "ne"])
def test_an_eaten_backslash_is_explained(read, quotes, command):
    with pytest.raises(InputError, match=rf"key 'formula': \\{command} has lost its backslash.*single quotes"):
        read(f"{CLAIM}formula = {quotes}x \\{command} 1{quotes}\nexpect = 'holds'")


def test_typed_line_breaks_and_doubled_backslashes_are_kept(read):
    text = CLAIM + "formula = '''\n\\nu +\nu\t= 1'''\n" + r'where = "\\nu > 0"' + "\n" + r'note = "One.\nTwo."'
    assert read(text).claims[0].statement == Statement("\\nu +\nu\t= 1", (r"\nu > 0",), note="One.\nTwo.")


def test_files_that_cannot_be_read(read, tmp_path):
    with pytest.raises(InputError, match="save the file as UTF-8"):
        read(VALID, "utf-16")
    with pytest.raises(InputError, match=r"absent\.toml: No such file"):
        read_claim_file(tmp_path / "absent.toml")


VALUES = st.recursive(st.text("ab =\\\t\n", max_size=5) | st.integers() | st.booleans(), st.lists, max_leaves=3)
KEYS = st.sampled_from(["id", "where", "define", "expect", "corrected", "corrected.where", "location", "claim"])


@settings(max_examples=100, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.dictionaries(KEYS, VALUES, max_size=3))
def test_any_value_gives_a_claim_or_an_input_error(read, entries):
    lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in entries.items())
    with suppress(InputError):
        statement = read(HEAD + "[[claim]]\nformula = 'x = 1'\n" + lines).claims[0].statement
        assert all(isinstance(text, str) and text for text in (statement.formula, *statement.where, *statement.define))
