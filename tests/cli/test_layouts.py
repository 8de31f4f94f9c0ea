"""Files as people have them give what a plain file of the same values gives."""

import calendar
import io
import re

import numpy as np
import pandas as pd
import pytest

import echocast as ec
from echocast.cli import main

MONTHS = pd.date_range("2020", periods=48, freq="MS", name="date")
VALUES = (20 + 9 * np.sin(np.arange(48) / 2) + np.random.default_rng(0).normal(size=48)).round(1)
MONTHLY = pd.Series(VALUES, MONTHS, name="v")
NAMES = list(calendar.month_abbr[1:])
BY_YEAR = pd.DataFrame(VALUES.reshape(4, 12), pd.Index(range(2020, 2024), name="Year"), NAMES)
ROWS = pd.DataFrame(VALUES.reshape(3, 16), ["north", "south", "east"])


@pytest.fixture
def run(tmp_path, capsys):
    def run(content, *options, command="forecast --horizon 3"):
        path = tmp_path / "data"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        main([*command.split(), str(path), *options])
        return capsys.readouterr()

    return run


def frame(text):
    return pd.read_csv(io.StringIO(text))


def long(rows, times):
    cells = rows.set_axis(times, axis=1).stack().dropna()
    return cells.rename_axis(["unique_id", "ds"]).rename("y").to_csv()


def lines(pattern):
    return "".join(pattern.format(date, value) + "\n" for date, value in MONTHLY.items())


ONE_SERIES = {
    "months across": BY_YEAR.to_csv(),
    "with a mean": "Title\n" + BY_YEAR.assign(Annual=BY_YEAR.mean(axis=1)).to_csv(sep=";"),
    "numbered months": BY_YEAR.set_axis(range(1, 13), axis=1).to_csv(),
    "German months": BY_YEAR.rename(columns={"Mar": "Mär", "Dec": "Dez"}).to_csv(),
    "months down": BY_YEAR.T.to_csv(index_label="Month"),
    "aligned, with a repeated header": "Index in 0.1 degrees, base 1951-1980\n\n"
    + "\n\n".join(part.reset_index().to_string(index=False) for part in (BY_YEAR[:2], BY_YEAR[2:]))
    + "\n2024"
    + " ****" * 12
    + "\n\nDivide by 10 to get degrees.\n",
    "comments": "# Means of 12 sites.\n#\n#  year month decimal mean\n"
    + "".join(f" {d:%Y %m} {d.year + d.month / 12 - 0.04:.2f} {v}\n" for d, v in MONTHLY.items()),
    "station": "Hill\nLat 52.1, Lon -1.3, 120 m\nEstimates carry a * after the value.\n"
    "  yyyy  mm   tmax    sun\n             degC  hours\n"
    + lines("  {0.year}  {0.month:2}   {1:4}#   ---").removesuffix("\n")
    + "  Provisional\nSite closed\n",
    "two tables": ",v\n" + lines("{:%Y%m},{}") + ",\n Yearly means ,\n,v\n2020,5\n2021,6\n",
    "another table": MONTHLY.to_csv() + "\nshop,staff,area\na,5,7\nb,6,8\n",
    "bars in text": "date,group,v\n" + lines("{:%F},Food|Dairy,{}"),
}


@pytest.mark.parametrize("name", ONE_SERIES)
def test_one_monthly_series(run, name):
    out, err = run(ONE_SERIES[name])
    assert out == run(MONTHLY.to_csv()).out, err
    assert frame(out).ds[0] == "2024-01-01"


@pytest.mark.parametrize(
    ("name", "word"),
    [("with a mean", "'Annual'"), ("two tables", "first table"), ("bars in text", "'group'")],
)
def test_what_is_left_out_is_named(run, name, word):
    assert word in run(ONE_SERIES[name]).err


def test_blank_months_do_not_take_the_summary_beside_them(run):
    table = BY_YEAR.assign(win=99.5).reset_index()
    table.loc[3, NAMES[6:]] = np.nan
    assert run(table.to_string(index=False, na_rep="")).out == run(MONTHLY[:42].to_csv()).out


@pytest.mark.parametrize("header", [True, False])
def test_a_series_in_each_row(run, header):
    rows = ROWS.set_axis([f"V{i}" for i in range(2, 18)], axis=1)
    rows.iloc[0, 12:] = np.nan
    out = run(rows.to_csv(index_label="V1", header=header, quoting=1)).out
    assert out == run(long(rows, range(1, 17))).out
    assert frame(out).ds.tolist() == [13, 14, 15, 17, 18, 19, 17, 18, 19]


@pytest.mark.parametrize("name", ["{}", "{0} [YR{0}]"])
def test_years_across(run, name):
    rows = ROWS.copy()
    rows.iloc[1, :4] = np.nan
    table = rows.reindex(["west", *rows.index], columns=range(17))
    table.columns = map(name.format, range(2008, 2025))
    table.insert(0, "Measure", "Output")
    out, err = run("Source,Accounts\n\nUpdated,2024-06-01\n\n" + table.to_csv(index_label="Region"))
    assert out == run(long(rows, range(2008, 2024))).out
    assert frame(out).ds[0] == 2024 and "west" in err and "'Measure'" in err


def test_ids_are_found_and_stay_text(run):
    text = long(ROWS.rename({"north": "=1+1"}), MONTHS[:16])
    out, err = run(text.replace("unique_id,ds,y", "shop,month,sales"))
    assert out == run(text).out and "'=1+1" in out and "'shop'" in err


@pytest.mark.parametrize(
    ("doubtful", "direction", "plain"),
    [
        (
            ROWS.to_csv(index=False, header=False),
            "rows",
            long(ROWS.set_axis([1, 2, 3]), range(1, 17)),
        ),
        (BY_YEAR.to_csv(header=False), "rows", MONTHLY.to_csv()),
        (
            ROWS.T.set_axis(["x1", "x2", "x3"], axis=1).set_axis(list("abcdefghijklmnop")).to_csv(),
            "columns",
            ROWS.T.to_csv(index=False, header=["x1", "x2", "x3"]),
        ),
    ],
    ids=range(3),
)
def test_a_doubtful_direction_is_settled_by_the_option(run, doubtful, direction, plain):
    out, err = run(doubtful)
    assert not out and "--series-in" in err
    assert run(doubtful, "--series-in", direction).out == run(plain).out != ""


def test_repeated_times_are_averaged(run):
    hours = pd.Series(VALUES, pd.date_range("2023-10-28", periods=48, freq="h"), name="v")
    out, err = run(pd.concat([hours[:46], hours[45:46] + 2, hours[46:]]).to_csv())
    hours.iloc[45] += 1
    pd.testing.assert_frame_equal(frame(out), frame(run(hours.to_csv()).out))
    assert "averaged" in err


def test_the_interval_that_is_offered_works(run):
    minutes = np.random.default_rng(0).integers(4, 16, 48).cumsum()
    log = pd.Series(VALUES, MONTHS[0] + pd.to_timedelta(minutes, "min"), name="v")
    option = re.search(r"--resample \w+", run(log.to_csv()).err)[0]
    assert option == "--resample 15min"
    result = frame(run(log.to_csv(), *option.split()).out)
    expected = ec.AutoForecaster(resample="15min").fit(log).forecast(3)
    np.testing.assert_allclose(result.forecast, expected)
    assert list(pd.to_datetime(result.ds)) == list(expected.index)


def test_a_workbook_and_its_sheets(run):
    quarters = [f"Q{quarter}_{year}" for year in range(12, 24) for quarter in range(1, 5)]
    with pd.ExcelWriter(file := io.BytesIO(), engine="openpyxl") as book:
        pd.DataFrame({"Quarter": quarters, "Sales": VALUES}).to_excel(book, index=False)
        MONTHLY.to_excel(book, sheet_name="Months", startrow=2, startcol=1)
    out, err = run(file.getvalue())
    assert out == run(MONTHLY.set_axis(pd.date_range("2012", periods=48, freq="QS")).to_csv()).out
    assert "'Months'" in err
    assert run(file.getvalue(), "--sheet", "months").out == run(MONTHLY.to_csv()).out
    assert "no sheet '3'" in run(file.getvalue(), "--sheet", "3").err


def test_rates_are_per_unit_of_the_first_column(run):
    wave = np.sin(np.arange(300) / 3).round(4)
    timed = "".join(f"{0.05 * row:.4f} {value}\n" for row, value in enumerate(wave))
    assert frame(run(timed).out).ds.tolist() == [15, 15.05, 15.1]
    report = str(ec.measures.predictability(wave, 0.05))
    assert report in run(timed, command="analyze").out
    assert report in run("\n".join(map(str, wave)), "--dt", "0.05", command="analyze").out


def test_npz(run):
    np.savez(file := io.BytesIO(), signal=VALUES)
    assert run(file.getvalue()) == run(MONTHLY.to_csv(index=False))


@pytest.mark.parametrize(
    "index",
    [
        MONTHS.tz_localize("Asia/Tokyo"),
        MONTHS.to_period(),
        pd.period_range("2020", periods=48, freq="Y"),
        pd.timedelta_range(0, periods=48, freq="10s"),
        pd.RangeIndex(1976, 2024, name="year"),
        pd.Index(np.arange(48) * 5, name="sample"),
        pd.Index(np.arange(48) ** 2),
    ],
    ids=range(7),
)
def test_parquet_gives_what_its_frame_gives(run, index):
    table = pd.DataFrame({"v": VALUES, "tags": [[1, 2]] * 48}, index)
    out, err = run(table.to_parquet())
    expected = ec.AutoForecaster().fit(table.v).forecast(3)
    assert frame(out).ds.astype(str).tolist() == list(expected.index.astype(str)), err
    np.testing.assert_allclose(frame(out).forecast, expected)
    assert "'tags'" in err


def test_a_regressor_may_hold_categories(run):
    kinds = np.random.default_rng(1).choice(["rain", "sun", "fog"], 48)
    table = pd.DataFrame({"ds": MONTHS, "y": VALUES + 9 * (kinds == "sun"), "sky": kinds})
    out = run(table.assign(y=table.y[:45]).to_csv(index=False), "--regressor", "sky").out
    model = ec.AutoForecaster().fit(table[:45].astype({"sky": "category"}))
    expected = model.forecast(3, exog=table[45:].drop(columns="y"))
    np.testing.assert_allclose(frame(out).forecast, expected.forecast)


def test_a_label_may_be_empty_where_another_names_the_row(run):
    labels = pd.DataFrame(
        {"Province": ["", "Ontario", "Quebec"], "Country": ["Chad", "Canada", "Canada"]}
    )
    labels.loc[3] = ["", "Peru"]
    values = pd.DataFrame(VALUES.reshape(4, 12), columns=range(2010, 2022))
    ids = frame(run(labels.join(values).to_csv(index=False)).out)["unique_id"].unique()
    assert list(ids) == ["Chad", "Ontario / Canada", "Quebec / Canada", "Peru"]
