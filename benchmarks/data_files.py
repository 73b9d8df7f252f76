"""Reading a million rows of groups or counts, beside pandas reading the same file and splitting it."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from closedform.tables import read_counts, read_groups

ROWS = 10**6


def seconds(call, *arguments, **options):
    """The best of two runs."""
    times = []
    for _ in range(2):
        start = time.perf_counter()
        call(*arguments, **options)
        times.append(time.perf_counter() - start)
    return min(times)


def with_pandas(path, **options):
    frame = pd.read_csv(path, **options)
    return {name: part.to_numpy() for name, part in frame.groupby("lab")["value"]} if "lab" in frame else frame


def main():
    rng = np.random.default_rng(0)
    long = pl.DataFrame({"lab": rng.choice([f"Lab {i}" for i in range(20)], ROWS), "value": rng.normal(10, 1, ROWS)})
    wide = pl.DataFrame({name: rng.normal(10, 1, ROWS).round(4) for name in "ABC"})
    cases = [
        ("long", long, read_groups, ",", "."),
        ("long, decimal commas", long, read_groups, ";", ","),
        ("wide", wide, read_groups, ",", "."),
        ("counts", pl.DataFrame({"count": rng.poisson(3, ROWS)}), read_counts, ",", "."),
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.csv"
        for name, frame, read, separator, mark in cases:
            frame.write_csv(path, separator=separator, decimal_comma=mark == ",")
            ours, theirs = seconds(read, path), seconds(with_pandas, path, sep=separator, decimal=mark)
            print(f"{name:22} closedform {ours:5.2f} s   pandas {theirs:5.2f} s   ratio {theirs / ours:4.1f}")


if __name__ == "__main__":
    main()
