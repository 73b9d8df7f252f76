"""Raw values and frequency tables as people save them. In the texts, ¶ ends a line."""

from math import inf

import pytest

from closedform import InputError
from closedform.tables import read_counts

TABLE = "0,23¶1,7¶2,3¶91,1"


@pytest.fixture
def read(tmp_path):
    def read_text(text, **options):
        (tmp_path / "data.csv").write_text(text.replace("¶", "\n"), encoding="utf-8")
        return read_counts(tmp_path / "data.csv", **options)

    return read_text


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (f"value,frequency¶{TABLE}", {}),
        (f"k,n¶{TABLE}", {}),
        (f"Count,Freq.¶{TABLE}¶Total,34", {}),
        (f"Deaths,Number of corps¶{TABLE}¶,34", {}),
        (f"Days,Frequency¶{TABLE}", {}),
        (f"# of goals,count¶{TABLE}", {}),
        (f"Flies¶¶x,observed¶{TABLE}¶NA,4¶¶Source: a paper", {}),
        ("frequency;value¶1;91¶20;0¶7;1¶3;2¶3;0", {}),
        ('"","Var1","Freq"¶"1","0",23¶"2","1",7¶"3","2",3¶"4","91",1', {}),
        ("x,observed,expected,%¶0,23,20.1,68¶1,7,9.5,20¶2,3,2.2,9¶91,1,0,3", {}),
        (",,Frequency,Valid Percent¶Valid,0,23,67.6¶,1,7,20.6¶,2,3,8.8¶,91,1,2.9¶,Total,34,100", {}),
        ('"Var1" "Freq"¶"1" "0" 23¶"2" "1" 7¶"3" "2" 3¶"4" "91" 1', {}),
        ("value,0,1,2,91¶frequency,23,7,3,1", {}),
        ("Goals,0,1,2,91,Total¶Number of matches,23,7,3,1,34", {}),
        (f"goals,matches¶{TABLE}", {"frequency": "matches"}),
        (f"goals,matches¶{TABLE}", {"layout": "frequencies"}),
        (TABLE, {"layout": "frequencies", "decimal": "point"}),
    ],
)
def test_frequency_tables(read, text, options):
    data = read(text, **options)
    assert (data.values.tolist(), data.frequencies.tolist()) == ([0, 1, 2, 91], [23, 7, 3, 1])


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("count¶3¶0¶0¶5", {}),
        ("frequency¶3¶0¶0¶5", {}),
        ("3¶0¶NA¶0¶5", {}),
        ("3, 0, 0, 5", {}),
        ("3 0 0 5", {}),
        (",0¶0,3¶1,0¶2,0¶3,5", {}),
        ("day,count¶1,3¶2,0¶3,0¶4,5¶Total,8", {}),
        (",count¶0,3¶1,0¶2,0¶3,5", {}),
        ("field,insects¶a,3¶b,0¶c,0¶d,5", {}),
        ("date,cases¶2024-01-01,3¶2024-01-02,0¶2024-01-03,0¶2024-01-04,5", {}),
        ("tray,count¶1,3¶2,0¶3,0¶4,5", {"column": "count"}),
        ("3;0¶0;5", {"layout": "raw"}),
    ],
)
def test_raw_values(read, text, options):
    data = read(text, **options)
    assert (data.values.tolist(), data.frequencies) == ([3, 0, 0, 5], None)


@pytest.mark.parametrize(
    ("classes", "discrete", "edges"),
    [
        (["0", "1", "2+"], True, [0, 1, 2, inf]),
        (["0", "1", ">= 2"], True, [0, 1, 2, inf]),
        (["≤1", "2", ">2"], True, [-inf, 2, 3, inf]),
        (["<2", "2 to 4", "5 or more"], True, [-inf, 2, 5, inf]),
        (["0-4", "5–9", "10-14"], True, [0, 5, 10, 15]),
        (["0-5", "5-10", "10-15"], True, [0, 5, 10, 15]),
        (["0-5", "5-10", ">10"], False, [0, 5, 10, inf]),
        (["[0, 5)", "[5,10)", "[10, inf)"], True, [0, 5, 10, inf]),
        (["(0, 5]", "(5, 10]", "(10, 12]"], True, [1, 6, 11, 13]),
        (["(0, 5]", "(5, 10]", "(10, 12]"], False, [0, 5, 10, 12]),
        (["-1,5 - -0,5", "-0,5 - 0,5", "0,5 - 2"], False, [-1.5, -0.5, 0.5, 2]),
    ],
)
def test_classes(read, classes, discrete, edges):
    text = "size;trees¶" + "¶".join(f"{one};{count}" for one, count in zip(classes, (4, 9, 2), strict=True))
    counts, found = read(text).cells(discrete)
    assert (counts.tolist(), found.tolist()) == ([4, 9, 2], edges)


def test_classes_in_two_columns_any_order_and_with_gaps(read):
    counts, edges = read("from,to,count¶10,,2¶0,4,7¶8,9,1").cells(discrete=True)
    assert (counts.tolist(), edges.tolist()) == ([7, 0, 1, 2], [0, 5, 8, 10, inf])


def test_large_frequencies_and_values_are_not_expanded(read):
    data = read("x,frequency¶0,1000000000¶1e9,1")
    assert (data.values.tolist(), data.frequencies.tolist()) == ([0, 1e9], [1e9, 1])


def test_percentages_are_not_taken_for_a_sample_of_a_hundred(read):
    assert read("x,percent¶0,75¶1,25").frequencies.tolist() == [0.75, 0.25]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"goals,matches¶{TABLE}", "--column and --frequency"),
        (f"accidents,days¶{TABLE}", "--column and --frequency"),
        (f",0¶{TABLE}", "--column and --frequency"),
        (",0¶0,23¶1,7¶2+,3", "--column and --frequency"),
        (",count¶2,3¶0,2¶1,1", "--column and --frequency"),
        ("hour,count¶0,5¶1,3¶2,1", "--column and --frequency"),
        ("id,observed¶1,5¶2,3¶3,1", "--column and --frequency"),
        ("midpoint,frequency¶2.5,5¶7.5,3", "intervals"),
        ("x,probability¶0,0.5¶1,0.3", "add up to 0.8"),
        (f"days,count¶{TABLE}", "--column and --frequency"),
        (f"days,patients¶{TABLE}", "--column and --frequency"),
        ("cases,count¶0,5¶1,3¶2,1", "--column and --frequency"),
        ("tray,count¶1,3¶2,0¶3,0¶4,5", "--column and --frequency"),
        ("colour,frequency¶red,3¶blue,4", "the values"),
        (TABLE, "one number or two"),
        (TABLE.replace(",", ";"), "--column and --frequency"),
        ("x,frequency¶0,3¶1,-2", "line 3, column frequency"),
        ("x,frequency¶0,1.234¶1,20", "line 2, column frequency"),
        ("x,frequency¶0,1.000¶1,20", "line 2, column frequency: 1.000 could"),
        ("x,frequency¶0,NA¶1,20", "line 2, column frequency: this frequency is missing"),
        ("x,frequency¶0,3¶,2¶1,4", "line 3, column x: this frequency has no value"),
        ("x,frequency¶0,3¶04-Jan,2¶7+,1", "line 3, column x: '04-Jan' is neither"),
        ("x,frequency¶0,3¶1,2¶More,1", "line 4, column x: 'More' is neither"),
        ("x,frequency¶0,¶1,", "no frequency above 0"),
        ("x,frequency¶0,0¶1,0", "no frequency above 0"),
        ("count¶3¶7+¶1", "line 3, column count: '7\\+'"),
        ("count¶three¶3¶1", "line 2, column count: 'three'"),
    ],
)
def test_what_is_ambiguous_or_broken_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("rows", "discrete", "message"),
    [
        ("0-4,1¶3-8,2", True, "line 3.*overlaps"),
        ("0-5,1¶5-10,2¶11-15,1", True, "some ranges share"),
        ("0-4,1¶5-9,2", False, "between 4 and 5"),
        ("0,1¶1+,2", False, "line 2"),
    ],
)
def test_classes_that_make_no_cells(read, rows, discrete, message):
    with pytest.raises(InputError, match=message):
        read(f"x,n¶{rows}").cells(discrete)
