import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from distql.study import columns
from distql.study.statistics import MeanCurve, centres, describe


@given(st.lists(st.integers(-5, 5), min_size=1, max_size=30))
def test_the_centres_are_scipys(returns):
    found = centres(returns)
    assert found["mean"] == pytest.approx(np.mean(returns))
    assert found["iqm"] == pytest.approx(stats.trim_mean(returns, 0.25))


def test_the_intervals_are_scipys():
    returns = np.random.default_rng(1).exponential(size=200)
    found = centres(returns)
    statistics = {"mean": np.mean, "iqm": lambda x, axis: stats.trim_mean(x, 0.25, axis)}
    for name, statistic in statistics.items():
        expected = stats.bootstrap([returns], statistic, method="percentile", rng=0)
        interval = found[f"{name}_low"], found[f"{name}_high"]
        assert interval == pytest.approx(expected.confidence_interval, abs=0.01)


def test_a_run_that_never_reaches_the_target_counts_as_the_slowest():
    def median(*stopped_by):
        runs = {"steps": [10, 30, 20], "episodes": [1, 3, 2], "stopped_by": stopped_by}
        return describe({key: [] for key in columns.RESULTS} | runs, True)["median_steps"]

    assert median("score", "score", "budget") == 30
    assert median("score", "budget", "budget") is None


def test_a_run_that_stopped_early_stays_in_the_mean_curve():
    curve = MeanCurve(3)
    for returns in ([1, 8, np.nan], [np.nan, 2, 4]):
        curve.add(np.array([[returns, returns]]))
    found = curve.columns(budget=30)
    assert found["mean_return"].tolist() == [1, 5, 6]
    assert found["position"].tolist() == [10, 20, 30]
    assert found["high"][2] == pytest.approx(6 + 1.96 * 2)
