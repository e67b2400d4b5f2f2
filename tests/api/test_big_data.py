"""Runs the recipes of docs/big-data.md as they stand."""

import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import optimize, special

PAGE = (Path(__file__).parents[2] / "docs" / "big-data.md").read_text()
WEIGHTS, BINS, DASK = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture
def rows(tmp_path, monkeypatch):
    random, size = np.random.default_rng(5), 60_000
    endpoints = np.append(random.integers(0, 40, size - 1), 99)
    columns = {
        "endpoint": [f"/api/{number}" for number in endpoints],
        "retries": random.negative_binomial(2, 0.4, size),
        "milliseconds": random.lognormal(3, 0.8, size),
    }
    monkeypatch.chdir(tmp_path)
    Path("requests").mkdir()
    for index, part in enumerate(pl.DataFrame(columns).iter_slices(20_000)):
        part.write_parquet(f"requests/{index}.parquet")
    return pl.DataFrame(columns)


def run(recipe, url=""):
    names = {}
    exec(recipe.replace("http://127.0.0.1:8000", url), names)
    return names


def test_weights_give_the_fit_of_the_raw_rows(rows, server):
    counts = rows["retries"].to_numpy()
    mean = counts.mean()
    size = optimize.brentq(lambda k: (special.psi(counts + k) - special.psi(k)).mean() - np.log1p(mean / k), 1, 4)
    fit = run(WEIGHTS, server.url)["fit"]
    assert fit["n"] == len(rows)
    assert fit["estimate"] == pytest.approx({"mean": mean, "size": size}, rel=1e-7)


def test_bins_lose_under_a_twentieth_of_a_standard_error(rows, server):
    logs = np.log(rows["milliseconds"].to_numpy())
    fit = run(BINS, server.url)["fit"]
    assert fit["n"] == len(rows)
    for name, raw in {"meanlog": logs.mean(), "sdlog": logs.std()}.items():
        assert abs(fit["estimate"][name] - raw) < fit["standard_errors"][name] / 20


def test_partitions_give_each_group_its_whole_fit(rows):
    table = run(DASK)["table"].set_index("endpoint")
    assert len(table) == 41
    assert table.loc["/api/99", "status"] == "no_mle"
    logs = pl.col("milliseconds").log()
    expected = rows.filter(pl.col("endpoint") != "/api/99").group_by("endpoint")
    for endpoint, *values in expected.agg(pl.len(), mean=logs.mean(), sd=logs.std(ddof=0)).iter_rows():
        assert table.loc[endpoint, ["n", "meanlog", "sdlog"]].tolist() == pytest.approx(values)
