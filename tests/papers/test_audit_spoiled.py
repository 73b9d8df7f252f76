"""A slip in a derived formula or in fast code must fail the audit itself."""

import json
import os
import subprocess
import sys

# Python loads this in the audit's process and in its workers, before anything else.
SPOILER = """
from dataclasses import replace
from importlib import import_module


def spoil(module, name, change):
    module = import_module("closedform." + module)
    sound = getattr(module, name)
    setattr(module, name, lambda *args, **options: change(sound(*args, **options)))


def other_sign(derivation):
    (quantile,) = derivation.expr.atoms(import_module("closedform.formula.special").normal_quantile)
    return replace(derivation, expr=derivation.expr.xreplace({quantile: -quantile}))
"""


def spoiled_audit(folder, spoiling, *ids):
    """The exit status, and each cross-check's result by its id."""
    (folder / "sitecustomize.py").write_text(SPOILER + "\n".join(spoiling))
    words = [sys.executable, "-m", "closedform", "audit", "--json", *(f"--only={id}" for id in ids)]
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    # The cache is keyed on the source files, which this spoiling leaves as they are.
    settings = {"PYTHONPATH": path, "CLOSEDFORM_CACHE": str(folder / "cache")}
    done = subprocess.run(words, capture_output=True, text=True, env=os.environ | settings)
    return done.returncode, {check["id"]: check for check in json.loads(done.stdout)["cross_checks"]}


def test_a_factor_of_2_or_a_sign_in_a_derived_formula(tmp_path):
    spoiling = [
        "spoil('derive.common_mean', 'normaliser', lambda derived: replace(derived, expr=2 * derived.expr))",
        "spoil('derive.hellinger.power', 'sample_size', other_sign)",
    ]
    # The last one shows that the fast code is generated from the derived formula, and not typed again.
    spoiled = "common-mean-normaliser", "hellinger-n-star", "hellinger-sample-size"
    status, checks = spoiled_audit(tmp_path, spoiling, *spoiled, "hellinger-distance")
    assert status == 1
    assert all(checks[id]["digits"] < 1 and not checks[id]["error"] for id in spoiled)
    assert checks["hellinger-distance"]["agrees"]


def test_fast_code_that_is_slightly_wrong_or_raises(tmp_path):
    spoiling = [
        "spoil('numeric', 'common_mean', lambda found: replace(found, log_bf_flat=found.log_bf_flat * (1 + 2e-8)))",
        "spoil('numeric', 'gamma_squared', lambda found: 1 / 0)",
    ]
    status, checks = spoiled_audit(tmp_path, spoiling, "common-mean-f*", "hellinger-gamma-squared")
    assert status == 1
    assert (checks["common-mean-flat"]["agrees"], checks["common-mean-flat"]["digits"]) == (False, 7.6)
    assert "ZeroDivisionError" in checks["hellinger-gamma-squared"]["error"]
    assert checks["common-mean-fractional"]["agrees"]
