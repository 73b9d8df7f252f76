import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import sympy as sp

import closedform
from closedform import derive, read
from closedform.numeric import generate
from closedform.numeric.codegen import keys, store
from closedform.numeric.codegen.native import compiler, libraries

needs_compiler = pytest.mark.skipif(not compiler.command(), reason="no C compiler")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CLOSEDFORM_CACHE", str(tmp_path / "kernels"))
    return tmp_path / "kernels"


@pytest.fixture
def version(monkeypatch):
    monkeypatch.setattr(store, "installation", lambda: "this")


def test_a_second_process_runs_a_kernel_without_sympy_or_a_compiler_run():
    kernel = generate("Sum(log(1 + x[i]), (i, 1, k))")
    assert kernel([1e-20, 2e-20]) == kernel.unguarded([1e-20, 2e-20]) == pytest.approx(3e-20, rel=1e-15, abs=0)
    script = """
import subprocess, sys
from closedform import numeric
subprocess.run = None
kernel = numeric.generate("Sum(log(1 + x[i]), (i, 1, k))")
print(kernel([1e-20, 0]), kernel.unguarded(x=[0, 1e-30]), kernel.args, "sympy" in sys.modules)"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    if not keys.installation.__wrapped__():
        pytest.skip("the source was edited during the run")
    assert done.stdout == "1e-20 1e-30 ('x',) False\n", done.stderr


def test_a_result_is_made_once_for_each_subject_and_installation(version, monkeypatch, folder):
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda _: store.remembered("a", lambda: None), range(3))) == [None] * 3
    assert [store.remembered(subject, lambda: 2) for subject in "ab"] == [None, 2]
    assert folder.stat().st_mode & 0o777 == 0o700
    assert len(list(folder.iterdir())) == 2
    monkeypatch.setattr(store, "installation", lambda: "next")
    assert store.remembered("a", lambda: 3) == 3


def test_the_installation_covers_the_source_and_notices_an_edit_under_a_running_program(tmp_path, monkeypatch):
    (tmp_path / "derive").mkdir()
    monkeypatch.setattr(closedform, "__file__", str(tmp_path / "__init__.py"))
    monkeypatch.setattr(closedform, "IMPORTED_AT", float("inf"))
    found = set()
    for text in ("a = 1", "a = 2", "a = 1"):
        (tmp_path / "derive" / "rule.py").write_text(text)
        found.add(keys.installation.__wrapped__())
    assert len(found) == 2
    monkeypatch.setattr(closedform, "IMPORTED_AT", 0)
    assert keys.installation.__wrapped__() is None


def test_subjects_that_print_alike_have_different_keys():
    x = sp.Symbol("x")
    subjects = [1, 1.0, True, "1", x, sp.Symbol("x", positive=True), sp.Float(0.1), sp.Float(0.1 + 2e-17)]
    subjects += [read("x - x"), sp.S.Zero, derive.Poisson(), derive.Poisson(2), derive.Geometric(start=0)]
    assert len({*map(keys.key_of, subjects)} - {None}) == len(subjects)
    assert keys.key_of(derive.Poisson()) == keys.key_of(derive.Poisson())


def test_a_class_of_the_user_is_never_a_key():
    assert keys.key_of([sp.Function("f")(1)]) is keys.key_of([pytest.approx(1)]) is None


@pytest.mark.parametrize("harm", ["cut", "flipped", "swapped", "open file", "open folder", "foreign", "not a folder"])
def test_a_harmed_cache_is_not_believed(harm, version, folder, monkeypatch):
    store.remembered("a", lambda: 1)
    (entry,) = folder.iterdir()
    store.remembered("b", lambda: 1)
    (other,) = set(folder.iterdir()) - {entry}
    {
        "cut": lambda: entry.write_bytes(entry.read_bytes()[:-1]),
        "flipped": lambda: entry.write_bytes(entry.read_bytes().replace(b"K\x01", b"K\x03")),
        "swapped": lambda: other.replace(entry),
        "open file": lambda: entry.chmod(0o666),
        "open folder": lambda: folder.chmod(0o777),
        "foreign": lambda: monkeypatch.setattr(os, "getuid", lambda: entry.stat().st_uid + 1),
        "not a folder": lambda: monkeypatch.setenv("CLOSEDFORM_CACHE", str(entry)),
    }[harm]()
    assert store.remembered("a", lambda: 2) == 2


def test_a_read_only_cache_is_still_read(version, folder):
    store.remembered("a", lambda: 1)
    folder.chmod(0o500)
    assert [store.remembered(subject, lambda: 2) for subject in "ab"] == [1, 2]
    folder.chmod(0o700)


def test_old_entries_make_room(folder, monkeypatch):
    monkeypatch.setattr(store, "MOST_ENTRIES", 2)
    for start in ("11", "22", "33", "00"):
        store.write(start * 16, b"")
    assert len(list(folder.iterdir())) == 2


@needs_compiler
def test_a_library_is_kept_for_its_processor_and_needs_no_folder(folder, monkeypatch):
    code = libraries.Code("int f() {return 7;}")
    for name in ("one", "another"):
        monkeypatch.setattr(keys, "processor", lambda name=name: name)
        assert libraries.library(code).f() == 7
    assert len(list(folder.iterdir())) == 2
    folder.chmod(0o777)
    assert libraries.library(libraries.Code("int f() {return 8;}")).f() == 8
    assert len(list(folder.iterdir())) == 2
