"""Derive a divergence that libraries lack, export it to C and R, and tabulate it for the tests of that code.

Run it with `python`. It writes three files in the current folder.
"""

from pathlib import Path

from closedform import derive, numeric, tables

if __name__ == "__main__":
    # What is lost by taking a log-normal lifetime for a Weibull one?
    result = derive.kl(derive.LogNormal(mu=0, sigma="s"), derive.Weibull(shape="k", scale=1))
    print(result)
    print(result.check().status)

    kernel = numeric.generate(result, args=["s", "k"])
    Path("lognormal_weibull.c").write_text(kernel.source("c"), encoding="utf-8")
    Path("lognormal_weibull.R").write_text(kernel.source("r"), encoding="utf-8")

    table = tables.reference_table(result.expr, grid={"s": [0.01, 0.5, 2], "k": [0.5, 1, 3]}, digits=30)
    tables.write_table(table, "lognormal_weibull.csv")
    print(tables.table_text(table, "csv"))
