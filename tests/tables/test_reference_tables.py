import json
import math
import random
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction
from multiprocessing import get_context
from pathlib import Path

import pytest

from closedform import InputError
from closedform.cli import main
from closedform.tables import read_columns, read_table, reference_table, table_text, write_table

STORED = Path(__file__).parents[1] / "data" / "reference_table_format_1"


def test_values_are_rounded_as_ieee_arithmetic_rounds_them():
    rng = random.Random(0)
    x, y = ([rng.uniform(1, 2) * 2.0 ** rng.randint(-560, 560) for _ in range(150)] for _ in range(2))
    x, y = [*x, 1.0, 1.0 + 2**-52, 3 * 2.0**-540, 1e300], [*y, 2**-53, 2**-53, 2.0**-535, 1e300]  # Ties, and overflow.
    for formula, operation in {
        "x*y": float.__mul__,
        "x + y": float.__add__,
        "sqrt(x) + 0*y": lambda a, _: math.sqrt(a),
    }.items():
        table = reference_table(formula, points={"x": x, "y": y})
        assert [row.value for row in table.rows] == list(map(operation, x, y))


def test_a_tie_is_broken_by_a_far_smaller_term():
    assert reference_table("1 + 2**-53 + x/3", grid={"x": [-1e-200, 1e-200]}).rows[1].value == 1 + 2**-52


def test_the_decimal_is_of_the_double_and_not_of_its_short_form():
    assert Fraction(reference_table("x", grid={"x": [0.1]}, digits=60).rows[0].decimal) == Fraction(0.1)


def test_samples_are_seeded_inside_the_domain_and_have_edges():
    where = ["0 < p < q", "q <= 1", "n integer", "n >= 1"]
    table = reference_table("n*Abs(p - 1/4)/q", samples=12, where=where, seed=3)
    assert table == reference_table("n*Abs(p - 1/4)/q", samples=12, where=where, seed=3)
    assert table.rows[0] != reference_table("n*Abs(p - 1/4)/q", samples=12, where=where, seed=4).rows[0]
    for row in table.rows:
        n, p, q = map(Fraction, row.inputs)
        assert 0 < p < q <= 1
        assert n.denominator == 1
        assert row.value == float(n * abs(p - Fraction(1, 4)) / q)
    edges = {row.inputs[0] for row in reference_table("Abs(x - 3)", samples=1, where="x > 1").rows}
    assert {math.nextafter(1, 2), math.nextafter(3, 2), 3, sys.float_info.max} <= edges


def test_rows_without_a_value_say_why():
    rows = reference_table("log(x)", grid={"x": [0, -1]}).rows + reference_table("x/x", grid={"x": [0]}).rows
    assert [(row.value, row.status) for row in rows] == [
        (-math.inf, "divergent"),
        (None, "undecided"),
        (None, "undecided"),
    ]
    assert all(row.reason for row in rows)


def test_any_executor_gives_the_same_table_and_progress_reaches_the_end():
    calls = []
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        table = reference_table(
            "exp(x)", grid={"x": [0, 1, 2]}, executor=executor, progress=lambda *now: calls.append(now)
        )
    assert table == reference_table("exp(x)", grid={"x": [0, 1, 2]})
    assert calls[-1] == (3, 3)


@pytest.mark.parametrize("ending", [".csv", ".json"])
def test_files_open_whole(tmp_path, ending):
    table = reference_table("log(x)*Max(x,-y)", ["y", "x"], grid={"x": [0, -1, 0.1], "y": [-2]}, where="y < 0")
    write_table(table, tmp_path / f"table{ending}")
    assert read_table(tmp_path / f"table{ending}") == table
    assert ",-" not in table_text(table).split("\ny,x")[0]


@pytest.mark.parametrize("ending", [".csv", ".json"])
def test_stored_files_of_format_1_open_whole(ending):
    table = read_table(STORED.with_suffix(ending))
    assert (table.names, table.made["formula"]) == (("x",), "log(x)")
    assert [(*row.inputs, row.value) for row in table.rows] == [(-1, None), (0, -math.inf), (2, math.log(2))]


def test_the_pytest_file_passes_a_good_function_and_fails_a_poor_one(tmp_path):
    table = reference_table("log(1 + x)", grid={"x": [1e-10, 2]})
    (tmp_path / "naive.py").write_text("import math\ndef log1p(x): return math.log(1 + x)\n")
    write_table(table, tmp_path / "test_good.py", function="math:log1p")
    write_table(table, tmp_path / "test_poor.py", function="naive:log1p")
    output = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True).stdout
    assert "1 failed, 3 passed" in output
    assert "FAILED test_poor.py::test_reference_value[(1e-10,)]" in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"grid": {"x": [1]}}, "No values are given for y"),
        ({"grid": {"x": [1], "y": [1], "z": [1]}}, "has no z"),
        ({"grid": {"x": range(2000), "y": range(2000)}}, "1,000,000 rows"),
        ({"grid": {"x": [math.nan], "y": [1]}}, "finite numbers"),
        ({"points": {"x": [1, 2], "y": [1]}}, "different lengths"),
        ({"points": {"x": [1, -2], "y": [1, 1]}, "where": "x > 0"}, r"Point 2 \(x = -2.0"),
        ({"samples": 3, "where": ["x > 1", "x < 0"]}, "condition"),
        ({"samples": 3, "grid": {}}, "only one"),
        ({"args": ["x"]}, "each once"),
    ],
)
def test_bad_requests(arguments, message):
    with pytest.raises(InputError, match=message):
        reference_table("x + y", **arguments)


@pytest.mark.parametrize(
    "content",
    [
        b"x,lambda\n0.5,-2\n1e-3,3\n",
        b"\xef\xbb\xbfMy points\r\n\r\nX;Lambda;note\r\n0,5;-2;a\r\n;;\r\n1E-03;3;b\r\n",
        "λ\tx\n−2\t1/2\n3\t.001\n".encode("utf-16"),
        b'# from a run\n"x", "lambda",\n"0,5", -2,\n0x1.0624dd2f1a9fcp-10, +3,\n',
        b"x   lambda\n0.5 -2\n0.001  3",
    ],
)
def test_points_as_people_save_them(tmp_path, content):
    (tmp_path / "points.csv").write_bytes(content)
    assert read_columns(tmp_path / "points.csv", ["x", "lambda"]) == {"x": [0.5, 0.001], "lambda": [-2, 3]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x;y\n1,234;1\n", "line 2, column x: 1,234 could"),
        ("x;y\n1.234;0,5\n", "line 2, column x: 1.234 could"),
        ("x,y\n0,5,1\n", "line 2 has more cells"),
        ("x;y\n1.234;2\n", "line 2, column x: 1.234 could"),
        ("x,y\n#DIV/0!,1\n2,3\n", "line 2, column x: '#DIV/0!'"),
        ("x,y\n1,\n", "line 2, column y: the cell is empty"),
        ("x,y\n\n1,n/a\n", "line 3, column y: 'n/a'"),
        ("x,y,x\n1,2,3\n", "more than one column named x"),
        ("1,2\n3,4\n", "no header row"),
        ("x,y\n", "from 1 to"),
    ],
)
def test_ambiguous_or_broken_points_are_refused_with_the_place(tmp_path, text, message):
    (tmp_path / "points.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_columns(tmp_path / "points.csv", ["x", "y"])


def test_marks_between_thousands(tmp_path):
    (tmp_path / "points.csv").write_text("x\n1.234,5\n-1 234 567,25\n", encoding="utf-8")
    assert read_columns(tmp_path / "points.csv", ["x"]) == {"x": [1234.5, -1234567.25]}


def test_the_table_command(tmp_path, capsys):
    assert main(["table", "x*y", "--grid", "y=-1:1:3", "--grid", "x=1:100:3:log", "--json"]) == 0
    assert [row["value"] for row in json.loads(capsys.readouterr().out)["rows"]] == [-1, -10, -100, 0, 0, 0, 1, 10, 100]
    points = tmp_path / "points.csv"
    points.write_text("x\n0\n")
    assert main(["table", "1/x", "--points", str(points)]) == 3
    assert main(["table", "x", "--points", str(points), "--output", str(points)]) == 2
    assert main(["table", "x", "--output", str(tmp_path / "test_x.py"), "--function", "os:system('x')"]) == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["x\n0\n"]


def test_the_value_command(capsys):
    assert main(["value", "-1/x", "--digits", "5", "--at", "x=3"]) == 0
    assert capsys.readouterr().out.startswith("-0.33333\n  certified, 5 digits")
    assert main(["value", "Sum(1/k, (k, 1, oo))", "--json"]) == 0
    assert json.loads(capsys.readouterr().out).items() >= {"status": "divergent", "value": None, "infinity": 1}.items()
    assert [main(["value", *words]) for words in (["0/0"], ["x", "--at", "x"], ["x", "--at", "x=1", "x=2"])] == [
        3,
        2,
        2,
    ]
