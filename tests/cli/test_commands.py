import csv
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import echocast as ec
from echocast.cli import main

MONTHS = pd.date_range("2015", periods=72, freq="MS")
NOISE = np.random.default_rng(0).normal(size=72)
SALES = pd.Series(
    100 + np.arange(72) + 20 * np.sin(np.arange(72) * np.pi / 6) + NOISE, MONTHS, name="sales"
)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    SALES.to_csv("sales.csv", index_label="month")

    def run(line):
        status = main(line.split())
        return status, *capsys.readouterr()

    return run


def test_forecast_gives_what_the_library_gives(run):
    status, out, err = run("forecast sales.csv --horizon 3 --level 80 95")
    assert (status, err) == (0, "")
    assert run("forecast sales.csv --horizon 3 --level 95 --level 80")[1] == out
    result = pd.read_csv(io.StringIO(out), index_col="ds")
    expected = ec.AutoForecaster().fit(SALES).forecast(3, level=[80, 95])
    assert list(result.index) == ["2021-01-01", "2021-02-01", "2021-03-01"]
    assert list(result) == list(expected)
    np.testing.assert_allclose(result, expected)


def test_columns_come_side_by_side(run):
    pd.DataFrame({"z": SALES, "note": "x", "a": SALES[9:] * 2}).to_csv("two.csv")
    both = pd.read_csv(io.StringIO(run("forecast two.csv --horizon 2 --level 80")[1]))
    assert list(both) == ["ds", "z", "z-lo-80", "z-hi-80", "a", "a-lo-80", "a-hi-80"]
    alone = pd.read_csv(io.StringIO(run("forecast two.csv --horizon 2 --column A")[1]))
    np.testing.assert_allclose(alone.forecast, both.a)


def test_text_from_the_file_is_never_a_formula(run):
    names = ["=1+1", "+x", "-x", "@x", "a;=1", "b\n=2", "007", "-5"]
    safe = ["'=1+1", "'+x", "'-x", "'@x", "a;'=1", "b\n'=2", "007", "-5"]
    wide = pd.DataFrame(dict.fromkeys(names, SALES)).rename_axis("ds")
    wide.to_csv("wide.csv")
    wide.reset_index().melt("ds", var_name="unique_id", value_name="y").to_csv(
        "long.csv", index=False
    )
    assert next(csv.reader(io.StringIO(run("forecast wide.csv --horizon 1")[1]))) == ["ds", *safe]
    rows = csv.DictReader(io.StringIO(run("forecast long.csv --horizon 1")[1]))
    assert [row["unique_id"] for row in rows] == safe


def test_what_was_filled_is_noted(run):
    SALES.drop(MONTHS[30]).to_csv("gap.csv")
    status, _, err = run("forecast gap.csv --horizon 1")
    assert (status, err) == (0, "echocast: note: filled 1 absent date by interpolation\n")


@pytest.mark.parametrize(
    ("command", "word"),
    [("forecast --horizon 2", "2021-02-01"), ("backtest", "seasonal_naive"), ("analyze", "Hurst")],
)
def test_output_and_plot_files(run, tmp_path, command, word):
    assert run(f"{command} sales.csv --output out.txt --plot out.png") == (0, "", "")
    assert word in (tmp_path / "out.txt").read_text()
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("forecast nothing.csv --horizon 1", "nothing.csv: No such file"),
        ("forecast sales.csv --horizon 1 --column profit", "its columns are 'month', 'sales'"),
        ("forecast sales.csv --horizon 1 --output ./sales.csv", "would overwrite"),
        ("forecast sales.csv --horizon 1 --output no/out.csv", "folder"),
        ("forecast sales.csv --horizon 1 --plot out.txt", "must end in"),
        ("forecast sales.csv --horizon 99999999999", "limit"),
        ("backtest sales.csv --horizon 50 --windows 2", "72 rows"),
    ],
)
def test_a_fault_is_one_line(run, line, cause):
    status, out, err = run(line)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert cause in err


def test_a_usage_error_is_one_line_and_imports_nothing_heavy():
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "echocast",
        "forecast",
        "x",
        "--horizon",
        "0",
    ]
    child = subprocess.run(command, capture_output=True, text=True)
    assert child.returncode == 2
    assert child.stderr.splitlines()[-1].startswith("echocast: error: argument --horizon")
    assert "numpy" not in child.stderr


def test_a_column_of_values_may_be_called_ds(run):
    pd.DataFrame({"ds": SALES, "b": SALES}).to_csv("two.csv", index_label="month")
    status, out, _ = run("forecast two.csv --horizon 1 --time month")
    assert (status, out.splitlines()[0]) == (0, "ds,ds (3),b")


def test_a_heading_keeps_joiners_and_loses_controls(run):
    SALES.rename("a\u200cb\x1bc").to_csv("named.csv", index_label="month")
    assert run("analyze named.csv")[1].startswith("Series a\u200cb c\n")


PRICE = np.random.default_rng(1).uniform(4, 6, 72)
DRIVEN = pd.DataFrame({"month": MONTHS, "sales": SALES.array - 10 * PRICE, "price": PRICE})


@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize("future", ["", "--future next.csv"])
def test_regressors_and_their_future_values(run, future, dated):
    table = DRIVEN if dated else DRIVEN.drop(columns="month")
    table.assign(sales=table.sales[:69])[: 69 if future else 72].to_csv("d.csv", index=False)
    table[69:].drop(columns="sales").to_csv("next.csv", index=False)
    status, out, err = run(f"forecast d.csv --horizon 3 --regressor price {future}")
    assert (status, err) == (0, "")
    series = table.set_index("month") if dated else table
    model = ec.AutoForecaster().fit(series.sales[:69], exog=series.price[:69])
    expected = model.forecast(3, exog=series.price[69:])
    np.testing.assert_allclose(pd.read_csv(io.StringIO(out)).forecast, expected)
    status, _, err = run(f"forecast d.csv --horizon 4 --regressor price {future}")
    assert status == 1 and "--future" in err


def test_regressors_of_a_panel_and_of_several_columns(run):
    DRIVEN.assign(sales=DRIVEN.sales[:69], twice=2 * DRIVEN.sales[:69]).to_csv("w.csv", index=False)
    wide = pd.read_csv(io.StringIO(run("forecast w.csv --horizon 3 --regressor price")[1]))
    np.testing.assert_allclose(wide.twice, 2 * wide.sales)
    shops = pd.concat([DRIVEN.assign(shop="n"), DRIVEN.assign(shop="s")]).assign(offer=1)
    shops[shops.index < 69].to_csv("p.csv", index=False)
    shops[shops.index >= 69].drop(columns="sales")[::-1].to_csv("next.csv", index=False)
    line = "p.csv --id shop --regressor price offer --quantiles 0.9"
    result = pd.read_csv(io.StringIO(run(f"forecast {line} --horizon 3 --future next.csv")[1]))
    np.testing.assert_allclose(result.forecast, [*wide.sales] * 2, rtol=0.02)
    assert (result["forecast-q-90"] > result.forecast).all()
    assert "pinball" in run(f"backtest {line} --no-refit")[1]


@pytest.mark.parametrize("words", [("False", "True"), ("no", "YES")])
def test_a_regressor_may_be_a_flag(run, words):
    flags = (NOISE > 0.5).astype(int)
    table = DRIVEN.assign(sales=DRIVEN.sales[:69] + 30 * flags[:69])
    table.assign(offer=flags).to_csv("numbers.csv", index=False)
    table.assign(offer=np.array(words)[flags]).to_csv("words.csv", index=False)
    numbers = run("forecast numbers.csv --horizon 3 --regressor price offer")
    assert numbers[0] == 0
    assert run("forecast words.csv --horizon 3 --regressor price offer") == numbers


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"unique_id": "a"}, "has dates and ids, but the file has dates"),
        ({"month": MONTHS[69:].tz_localize("UTC") + pd.Timedelta("5h")}, "with a time zone"),
        ({"price": [1, None, 3]}, "no row for 2020-11-01"),
    ],
)
def test_a_future_that_does_not_match_names_the_cause(run, change, cause):
    DRIVEN[:69].to_csv("d.csv", index=False)
    DRIVEN[69:].drop(columns="sales").assign(**change).to_csv("next.csv", index=False)
    status, _, err = run("forecast d.csv --horizon 3 --regressor price --future next.csv")
    assert status == 1 and cause in err


def test_the_future_may_be_in_another_zone(run):
    hours = pd.date_range("2024", periods=72, freq="h", tz="Europe/Berlin")
    table = DRIVEN.assign(month=hours)
    table[:69].to_parquet("d.parquet")
    table[69:].drop(columns="sales").to_parquet("next.parquet")
    table[69:].drop(columns="sales").to_csv("next.csv", index=False)  # read as UTC
    line = "forecast d.parquet --horizon 3 --regressor price --future next"
    assert run(f"{line}.csv")[1] == run(f"{line}.parquet")[1]
    assert run(f"{line}.csv")[0] == 0


def test_the_future_has_a_delimiter_of_its_own(run):
    DRIVEN[:69].to_csv("d.csv", index=False)
    plan = DRIVEN[69:].drop(columns="sales")
    plan.to_csv("commas.csv", index=False)
    plan.to_csv("semicolons.csv", index=False, sep=";", decimal=",")
    line = "forecast d.csv --horizon 3 --regressor price --future"
    assert run(f"{line} semicolons.csv") == (0, run(f"{line} commas.csv")[1], "")
