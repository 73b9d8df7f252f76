"""Workbooks, data frames and the options of the commands."""

import argparse
import datetime
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from closedform import InputError, numeric
from closedform.cli import data_options
from closedform.numeric.data import frame_counts, frame_groups, is_frame
from closedform.tables import read_counts, read_groups, workbooks

EXAMPLES = Path(__file__).parents[2] / "examples"
WIDE = [["A", "B"], [1.234, 2.345], [1.567, 2.678]]
CLEAN = {"A": [1.234, 1.567], "B": [2.345, 2.678]}
LONG = {"lab": ["A", "B", "A", "B", "B"], "lead": [1.234, 2.345, 1.567, 2.678, None]}


def samples(groups):
    return {name: values.tolist() for name, values in groups.samples.items()}


@pytest.fixture
def book(tmp_path):
    def written(change=lambda sheet: None, **sheets):
        with xlsxwriter.Workbook(tmp_path / "data.xlsx", {"default_date_format": "yyyy-mm-dd"}) as workbook:
            for name, rows in sheets.items():
                sheet = workbook.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
            change(sheet)
        return tmp_path / "data.xlsx"

    return written


def test_the_example_workbook_is_the_example_file():
    text, workbook = (read_groups(EXAMPLES / f"laboratories.{ending}") for ending in ("csv", "xlsx"))
    assert samples(text) == samples(workbook)
    assert samples(text)["Lab D"] == [9.7, 10.9, 10.2, 11.1, 10.0]


def test_sheets(book):
    assert samples(read_groups(book(Notes=[["Read me"]], Data=WIDE))) == CLEAN
    assert samples(read_groups(book(lambda sheet: sheet.hide(), Data=WIDE, Old=[["x"], [1]]))) == CLEAN
    path = book(Old=[["x"], [1]], Data=WIDE)
    assert samples(read_groups(path, sheet="data")) == samples(read_groups(path, sheet=2)) == CLEAN
    with pytest.raises(InputError, match=r"'Old', 'Data' all have numbers.*--sheet"):
        read_groups(path)
    with pytest.raises(InputError, match="no sheet 'New'"):
        read_groups(path, sheet="New")


def test_hidden_rows_need_a_choice_unless_they_have_no_numbers(book):
    path = book(lambda sheet: sheet.set_row(2, options={"hidden": True}), Data=[*WIDE[:2], [9, 8], WIDE[2]])
    with pytest.raises(InputError, match="row 3 has numbers, but is hidden"):
        read_groups(path)
    assert samples(read_groups(path, hidden="skip")) == CLEAN
    assert samples(read_groups(path, hidden="keep"))["A"] == [1.234, 9, 1.567]
    assert samples(read_groups(book(lambda sheet: sheet.set_row(0, options={"hidden": True}), Data=WIDE))) == CLEAN


def test_formulas_dates_merged_cells_and_numbers_stored_as_text(book):
    def change(sheet):
        sheet.merge_range("A2:A3", "A")
        sheet.merge_range("A4:A5", "B")
        sheet.write_formula("C5", "=2+0.678", None, 2.678)

    day = datetime.date(2024, 1, 2)
    rows = [["lab", "when", "lead"], [None, day, 1.234], [None, day, "1.567"], [None, day, 2.345]]
    assert samples(read_groups(book(change, Data=rows))) == CLEAN


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda sheet: sheet.write_formula("B3", "=1/0", None, "#DIV/0!"), "row 3, column B: '#DIV/0!'"),
        (lambda sheet: sheet.write_formula("B3", "=1+1", None, ""), "row 3, column B: this formula has no stored"),
        (lambda sheet: sheet.write_formula("B3", "=1+1"), "row 3, column B: this formula has no stored"),
        (lambda sheet: sheet.write("B3", datetime.date(2024, 5, 1)), "row 3, column B: '2024-05-01'"),
        (lambda sheet: sheet.write("B3", True), "row 3, column B: 'True'"),
        (lambda sheet: sheet.write("XFD1048576", 1), "limit"),
    ],
)
def test_cells_that_are_no_numbers(book, change, message):
    with pytest.raises(InputError, match=message):
        read_groups(book(change, Data=WIDE))


def test_formulas_that_were_never_computed_do_no_harm_in_a_row_of_means(book):
    rows = [[number or "run", *row] for number, row in enumerate(WIDE)]
    assert samples(read_groups(book(Data=[*rows, ["Mean", "=AVERAGE(B2:B3)", "=AVERAGE(C2:C3)"]]))) == CLEAN


def test_broken_and_oversized_archives(book, tmp_path, monkeypatch):
    path = book(Data=WIDE)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        read_groups(path)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(2**21))
    monkeypatch.setattr(workbooks, "MAX_TABLE_BYTES", 2**20)
    with pytest.raises(InputError, match="unpacked"):
        read_groups(path)


def test_every_number_is_the_nearest_double(tmp_path):
    rng = np.random.default_rng(1)
    words = [f"{rng.integers(10**18)}.{rng.integers(10**18)}e{rng.integers(-330, 280)}" for _ in range(2000)]
    words += ["9007199254740993.0000000000000000001", "2.2250738585072011e-308"]
    for mark in ".,":
        (tmp_path / "x.csv").write_text("\n".join(["x", *words]).replace(".", mark))
        assert read_counts(tmp_path / "x.csv").values.tolist() == [float(word) for word in words]


@pytest.mark.parametrize(("library", "maker"), [("pandas", "DataFrame"), ("polars", "DataFrame"), ("pyarrow", "table")])
def test_frames_of_each_library(library, maker):
    make = getattr(pytest.importorskip(library), maker)
    groups = frame_groups(make(LONG))
    assert is_frame(make(LONG))
    assert (samples(groups), groups.skipped) == (CLEAN, 1)
    assert samples(frame_groups(make(CLEAN))) == CLEAN
    assert frame_counts(make({"x": [1, 0], "freq": [5, 9]})).frequencies.tolist() == [9, 5]


def test_what_pandas_keeps_in_the_index():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(LONG)
    assert samples(frame_groups(frame.set_index("lab")["lead"])) == CLEAN
    assert samples(frame_groups(pd.Series(LONG["lead"], index=LONG["lab"]))) == CLEAN
    for summary in (frame.groupby("lab")["lead"].describe(), frame.groupby("lab").agg(["count", "mean", "std"])):
        assert frame_groups(summary).mean == pytest.approx([1.4005, 2.5115])
    assert frame_groups(pd.DataFrame(CLEAN).describe()).n.tolist() == [2, 2]
    with pytest.raises(InputError, match="rename_axis"):
        frame_counts(pd.Series([0, 0, 0, 1, 1, 2]).value_counts())
    assert samples(frame_groups(pd.DataFrame(CLEAN).stack())) == CLEAN
    tally = pd.Series({0: 23, 1: 7, 2: 3, 91: 1})
    with pytest.raises(InputError, match="rename_axis"):
        frame_counts(tally)
    assert frame_counts(tally.rename_axis("value").rename("frequency")).values.tolist() == [0, 1, 2, 91]
    assert frame_counts(pd.Series([6, None, 2, 9, 1, 7]).dropna()).values.tolist() == [6, 2, 9, 1, 7]
    counted = frame_counts(pd.Series([4, 2, 4, 4], name="flies").value_counts())
    assert (counted.values.tolist(), counted.frequencies.tolist()) == ([2, 4], [1, 3])
    assert frame_counts(pd.Series([4, None, 2], dtype="Int64", name="count")).values.tolist() == [4, 2]
    assert frame_counts(pd.Series([4, 0, 2, 0], name="count")[lambda x: x < 4]).values.tolist() == [0, 2, 0]


def test_summaries_in_series_must_be_in_one_order():
    labs = pytest.importorskip("pandas").DataFrame(LONG).groupby("lab")["lead"]
    result = numeric.common_mean(n=labs.count(), mean=labs.mean(), sd=labs.std(), mu0=2)
    assert result.log_bf_db == pytest.approx(numeric.common_mean(CLEAN, mu0=2).log_bf_db, abs=1e-10)
    with pytest.raises(InputError, match="n and mean do not have the same labels"):
        numeric.common_mean(n=labs.count(), mean=labs.mean()[::-1], sd=labs.std(), mu0=2)


def test_an_ambiguous_frame_names_the_call_that_settles_it():
    frame = pl.DataFrame({"g": [1, 2, 1, 2], "y": [1.5, 3.5, 2.5, 4.5]})
    with pytest.raises(InputError, match=r"tables\.read_groups"):
        frame_groups(frame)
    assert samples(read_groups(frame, group="g")) == {"1": [1.5, 2.5], "2": [3.5, 4.5]}
    assert not any(map(is_frame, ([1], {"a": [1]}, np.ones(2))))


def test_the_options_of_the_commands():
    groups, counts = argparse.ArgumentParser(), argparse.ArgumentParser()
    data_options.add_groups_file(groups)
    data_options.add_counts_file(counts)
    words = [str(EXAMPLES / "laboratories.xlsx"), "--sheet", "Lead", "--column", "lab b", "--column", "2"]
    assert data_options.groups_from(groups.parse_args(words)).names == ("Lab B", "Lab A")
    words = [str(EXAMPLES / "counts.csv"), "--column", "frequency", "--layout", "raw"]
    assert data_options.counts_from(counts.parse_args(words)).values.tolist() == [23, 7, 3, 1]
