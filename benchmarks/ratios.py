"""Every speed ratio against its peer, each measured side by side. Run it on an otherwise idle machine.

It needs the `bench` extra, and R with BayesFactor. Name some benchmarks, such as `kernels`, to run only those.
Each benchmark's `ratios()` yields (job, peer, their time over ours, the target or None).
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context

BENCHMARKS = ("reference", "derivations", "kernels", "common_mean", "hellinger", "studies")


def measured(name):
    return list(import_module(name).ratios())


def main():
    print("| Job | Peer | Times as fast | Target |\n|---|---|--:|--:|")
    for name in sys.argv[1:] or BENCHMARKS:
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:  # So that no benchmark's threads slow the next.
            rows = fresh.submit(measured, name).result()
        for job, peer, ratio, target in rows:
            aim = "" if target is None else f"{target:,}" + " (missed)" * (ratio < target)
            print(f"| {job} | {peer} | {ratio:,.{int(ratio < 20)}f} | {aim} |", flush=True)


if __name__ == "__main__":
    main()
