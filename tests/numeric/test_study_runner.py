import math
import multiprocessing
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest
from scipy import stats

from closedform import InputError, derive, numeric
from closedform.numeric.studies import runner
from closedform.numeric.studies.moments import Moments


@dataclass(frozen=True)
class Exponentials:
    stream: str = "waiting times"
    width: int = 1

    @property
    def setting(self):
        return {"stream": self.stream}

    def __call__(self, rng, count):
        x = rng.exponential(size=count)
        return {("x", ()): x, ("x > 1", ()): x > 1, ("short x", ()): np.where(x < 1, x, np.inf)}


@pytest.mark.parametrize("offset", [0, 1e9])
def test_moments_of_blocks_add_up_to_those_of_the_whole(offset):
    x = offset + np.random.default_rng(1).gamma(2, size=1000)
    total = Moments.of([np.array([np.nan])])
    for block in np.split(x, [1, 3, 400, 990]):
        total += Moments.of([block])
    assert total.count == 1000
    assert total.mean == pytest.approx(x.mean(), rel=1e-14)
    assert total.sums[:, 0] == pytest.approx(1000 * stats.moment(x - offset, [2, 3, 4]), rel=1e-6)


def test_errors_are_those_of_theory():
    n = 200_000
    x, share, short = runner.replicate([Exponentials()], n, seed=3)
    assert (x.error, x.sd_error) == pytest.approx((n**-0.5, math.sqrt(2 / n)), rel=0.05)
    assert abs(x.mean - 1) < 4 * x.error and abs(x.sd - 1) < 4 * x.sd_error
    assert share.is_share and not x.is_share
    assert share.error == pytest.approx(math.sqrt((math.e - 1) / math.e**2 / n), rel=0.01)
    assert short.count == round(n * (1 - share.mean))
    assert abs(short.mean - (math.e - 2) / (math.e - 1)) < 4 * short.error


def test_blocks_are_independent():
    """Blocks with the same numbers would leave the means further apart than their errors say."""
    entries = runner.replicate([Exponentials(str(i), width=5000) for i in range(60)], 200, seed=0)
    assert np.std([(e.mean - 1) / e.error for e in entries if e.quantity == "x"]) == pytest.approx(1, abs=0.3)


def test_numbers_depend_on_the_seed_and_not_on_workers_or_neighbours(monkeypatch):
    one, other = Exponentials(width=500), Exponentials("other")
    alone = runner.replicate([one], 1050, seed=5)
    assert runner.replicate([other, one], 1050, seed=5)[3:] == alone
    assert runner.replicate([one], 1050, seed=6)[0].mean != alone[0].mean
    monkeypatch.setattr(runner, "BLOCKS_AT_A_TIME", 4)
    for workers in (1, 5):
        calls = []
        with ThreadPoolExecutor(workers) as pool:
            assert runner.replicate([one], 1050, 5, pool, lambda *call, calls=calls: calls.append(call)) == alone
        assert calls == sorted(calls) and (calls[0], calls[-1]) == ((0, 11), (11, 11))


def test_a_million_replications_are_never_held_at_once():
    tracemalloc.start()
    try:
        with ThreadPoolExecutor(2) as pool:
            assert runner.replicate([Exponentials()], 10**6, 0, pool)[0].count == 10**6
        assert tracemalloc.get_traced_memory()[1] < 8 * 10**6 / 2
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "change", [{"replications": 1}, {"replications": 2.5}, {"replications": 10**9}, {"seed": -1}, {"executor": 4}]
)
def test_bad_arguments_are_named(change):
    with pytest.raises(InputError, match=next(iter(change))):
        runner.replicate([Exponentials()], **{"replications": 10, "seed": 0} | change)


def own_study(executor=None):
    own = derive.Density("t**x", "x", (0, 5), ["x integer", "t > 0"])
    study = numeric.simulate_hellinger(
        derive.Binomial(5, 0.3), [own, "Poisson"], range(7), n=[20, 40], replications=60, seed=7, executor=executor
    )
    return study.records()


def test_processes_give_the_same_numbers_with_a_users_own_model():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert own_study(pool) == own_study()


def test_a_dask_cluster_gives_the_same_numbers(tmp_path):
    from distributed import Client, LocalCluster

    def means(executor=None):
        return numeric.simulate_common_mean(2, 5, 1, [0, 1], replications=20, executor=executor).records()

    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    no_dashboard = {"scheduler_kwargs": {"dashboard": False, "local_directory": tmp_path}, "local_directory": tmp_path}
    workers = {"n_workers": 2, "threads_per_worker": 1, "processes": False}
    with LocalCluster(**loopback, **no_dashboard, **workers) as cluster, Client(cluster) as client:
        assert own_study(client.get_executor()) == own_study()
        assert means(client.get_executor()) == means()
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) == 4
