import numpy as np
import pandas as pd
import pytest

from echocast.cli.arguments import parser
from echocast.cli.commands import _long
from echocast.cli.series import read_file

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:left out column")

DAYS = pd.date_range("2023-12-20", periods=40)
VALUES = (np.random.default_rng(0).normal(size=40) * 2000).round(2)


@pytest.fixture
def read(tmp_path):
    def read(content, *options):
        path = tmp_path / "data [1].csv"
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        frame = read_file(parser().parse_args(["analyze", str(path), *options]))
        return _long(frame, frame.attrs["values"])

    return read


def sheet(date="{:%Y-%m-%d}", number="{}".format, sep=",", top="date{0}sales\n", dates=DAYS):
    rows = (f"{date.format(d)}{sep}{number(v)}\n" for d, v in zip(dates, VALUES, strict=False))
    return top.format(sep) + "".join(rows)


def german(value):
    return f"{value:,}".translate(str.maketrans(",.", ".,"))


SAME = {
    "byte-order mark": "\ufeff" + sheet(),
    "carriage returns": sheet().replace("\n", "\r"),
    "decimal commas": sheet("{:%d.%m.%Y}", german, ";"),
    "decimal commas, no header": sheet("{:%d.%m.%y}", german, ";", top=""),
    "tabs": sheet(sep="\t"),
    "spaces": sheet(sep="  "),
    "thousands": sheet(number='"${:,}"'.format),
    "brackets": sheet(number=lambda v: f"({-v})" if v < 0 else v),
    "typographic minus": sheet(number=lambda v: f"{v} €".replace("-", "\u2212")),
    "titles": sheet(top="Sales; all shops, 2024\nExported,2024-02-01\n\ndate,sales\n,(EUR)\n"),
    "separator line": sheet(sep=";", top="sep=;\ndate;sales\n"),
    "empty rows": sheet().replace("\n", "\n\n,\n  \n"),
    "footnote": sheet() + "\nSource: shop ledger, 2023-2024\n",
    "joined files": sheet().replace("2024-01-10", "date,sales\n2024-01-10"),
    "month first": sheet("{0.month}/{0.day}/{0.year}"),
    "day first": sheet("{:%d/%m/%Y}"),
    "month names": sheet('"{:%A, %B %d, %Y}"'),
    "short month names": sheet("{:%d-%b-%Y}"),
    "weekdays": sheet("{:%a %d/%m/%Y}"),
    "closing dots": sheet("{:%d.%m.%Y.}"),
    "compact": sheet("{:%Y%m%d}"),
    "local midnights": sheet("{:%Y-%m-%d}T00:00:00+05:30"),
    "serial days": sheet("{}", dates=range(45280, 45320)),
    "epoch seconds": sheet("{}", dates=[int(day.timestamp()) for day in DAYS]),
    "three columns": sheet("{0.year},{0.month},{0.day}", top="Year,Month,Day,sales\n"),
    "three columns, no header": sheet("{:%Y;%m;%d}", sep=";", top=""),
}


@pytest.mark.parametrize("name", SAME)
def test_spellings_give_the_clean_result(read, name):
    frame = read(SAME[name])
    assert list(frame.ds) == list(DAYS)
    assert list(frame.y) == list(VALUES)


@pytest.mark.parametrize(
    ("spelling", "freq"),
    [
        ("{:%Y-%m}", "MS"),
        ("{:%b-%y}", "MS"),
        ("{:%B %Y}", "MS"),
        ("{:%m/%Y}", "MS"),
        ("{:%Y%m}", "MS"),
        ("{:%Y.%m}", "MS"),
        ("{:%m.%Y}", "MS"),
        ("{:%Y %b}", "MS"),
        ("{:%Y-%b}", "MS"),
        ("{:%B-%y}", "MS"),
        ("{:%b '%y}", "MS"),
        ("{:%Y M%m}", "MS"),
        ("{:%YM%m}", "MS"),
        ("{:%m/%d/%Y}", "MS"),
        ("{:%d/%m/%Y}", "MS"),
        ("{0.year}-Q{0.quarter}", "QS"),
        ("Q{0.quarter} {0.year}", "QS"),
        ("{:%G-W%V}", "W-MON"),
        ("{:%m/%d/%Y %I:%M %p}", "9h"),
        ("{:%d/%m/%Y %H.%M.%S}", "9h"),
        ("{:%d/%m/%Y %H}", "9h"),
        ("{:%Y%m%dT%H%M}", "90min"),
        ("{:%c}", "9h"),
    ],
)
def test_other_frequencies(read, spelling, freq):
    dates = pd.date_range("1967-01-01", periods=40, freq=freq)
    assert list(read(sheet(spelling, dates=dates)).ds) == list(dates)


def test_a_date_beside_a_time_of_day(read):
    dates = pd.date_range("2004-03-10", periods=40, freq="7h")
    frame = read(sheet("{:%d/%m/%Y;%H.%M.%S}", german, ";", "Date;Time;CO;;\n", dates) + ";;;;\n")
    assert list(frame.ds) == list(dates)
    assert list(read(sheet("{0:%Y-%m-%d},{0.hour}", top="day,hour,v\n", dates=dates)).ds) == list(
        dates
    )


def test_hours_that_count_to_24(read):
    hours = pd.date_range("2024-01-01", periods=40, freq="h")
    rows = "".join(f"{time:%Y-%m-%d},{time.hour + 1},5\n" for time in hours)
    assert list(read("date,hour,v\n" + rows).ds) == list(hours + pd.Timedelta("1h"))


def test_a_year_beside_a_week(read):
    weeks = pd.date_range("2020-09-07", periods=40, freq="W-MON")
    assert list(read(sheet("{:%G,%V}", top="Year,Week,v\n", dates=weeks)).ds) == list(weeks)


def test_dates_that_were_not_found_get_a_note(read):
    with (
        pytest.warns(UserWarning, match="left out"),
        pytest.warns(UserWarning, match="in order; if column 'when'"),
    ):
        assert list(read(sheet("{:%j/%y}", top="when,v\n")).y) == list(VALUES)


def test_ids_that_differ_only_in_case_get_a_note(read):
    with pytest.warns(UserWarning, match="'north' and 'North' as two series"):
        assert read("unique_id,ds,y\nnorth,1,5\nNorth,2,6\n").unique_id.nunique() == 2


def test_offsets_that_change_give_even_instants(read):
    dates = pd.date_range("2024-03-30", periods=40, freq="h", tz="Europe/Berlin")
    assert list(read(sheet("{}", dates=dates)).ds) == list(dates)


@pytest.mark.parametrize("offset", [" GMT+0100", " +01", "+01:00"])
def test_offsets_after_other_spellings(read, offset):
    dates = pd.date_range("2024-03-20", periods=40, freq="5h", tz="Etc/GMT-1")
    assert list(read(sheet("{:%d %b %Y %H:%M:%S}" + offset, dates=dates)).ds) == list(dates)


def test_two_digit_years_lie_at_most_five_years_ahead(read):
    year = pd.Timestamp.today().year
    dates = pd.date_range(str(year + 5), periods=2, freq="YS")
    assert list(read(sheet("{:%b-%y}", dates=dates)).ds.dt.year) == [year + 5, year - 94]


@pytest.mark.parametrize("first", [1, 100_001, 220_101, 100_000_000, 5_000_000_000])
def test_other_numbers_are_not_dates(read, first):
    assert read(sheet("{}", dates=range(first, first + 9))).ds[0] == first


def test_one_column(read):
    for text in ("v\n1.5\n2\n-3.25\n", "1.5\n2\n-3.25", "Preis\n1,5\n2\n-3,25\n"):
        assert read(text).to_numpy().tolist() == [[1, 1.5], [2, 2], [3, -3.25]]
    np.testing.assert_array_equal(read('v\nNA\n1\n""\n3\nn/a\n').y, [np.nan, 1, np.nan, 3, np.nan])


def test_counters_are_times_and_not_values(read):
    assert read(",v\n0,5\n1,3\n2,4\n").to_numpy().tolist() == [[0, 5], [1, 3], [2, 4]]
    assert read("t,v\n0,5\n0.1,3\n0.2,4\n").ds.tolist() == [0, 0.1, 0.2]
    assert read("v,Year\n5,2001\n3,2002\n4,2003\n").ds.tolist() == [2001, 2002, 2003]


def test_what_pandas_and_numpy_write_by_default(read):
    series = pd.Series(VALUES)
    for text in (
        series.to_csv(),
        series.to_csv(index=False),
        series.set_axis(DAYS).reset_index().to_csv(),
    ):
        assert list(read(text).y) == list(VALUES)
    assert list(read("# a b\n1.5 2.5\n3.5 4.5\n", "--column", "b").y) == [2.5, 4.5]


def test_a_total_is_left_out_with_a_note(read):
    with pytest.warns(UserWarning, match="row 42, 'Total'"):
        assert len(read(sheet() + "Total,12\n")) == 40


def test_a_long_run_of_words_is_an_unusable_end_and_no_footnote(read):
    with pytest.warns(UserWarning, match="left out"), pytest.raises(ValueError, match="row 92"):
        read("v\n" + "1\n" * 90 + "some words\n" * 30)


def test_marks_of_missing_values(read):
    text = "v\n" + "\n".join(map(str, [-200, *range(20), -200, -200]))
    with pytest.warns(UserWarning, match="took -200"):
        assert read(text).y.isna().sum() == 3
    assert read(text, "--missing", "none").y.min() == -200
    assert read(text, "--missing=-200", "--missing", "7").y.isna().sum() == 4


@pytest.mark.parametrize("values", [[1, 2, 3, 999], [-200, *range(20)]])
def test_a_lone_value_that_looks_like_a_code_is_kept(read, values):
    assert list(read("v\n" + "\n".join(map(str, values))).y) == values


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        (
            sheet("{:%d/%m/%Y}", dates=DAYS[12:20]),
            "row 3.*02/01/2024.*--date-format dmy",
            ["--date-format", "dmy"],
        ),
        (
            "a;b\n2020;1.234\n2021;2.345\n",
            "row 2, column 'b'.*--decimal",
            ["--decimal", "comma", "-c", "b"],
        ),
        (
            sheet().replace("2023-12-22,", "\n2023-12-22,?"),
            r"row 5, column 'sales': '\?.*--skip-unreadable",
            ["--skip-unreadable"],
        ),
        ("v\n1\n2\n12k\n4\n", "row 4.*12k", ["--missing", "12k"]),
        (
            sheet().replace("2023-12-20", "2023-12-32"),
            "row 2, column 'date'.*--time",
            ["--time", "none"],
        ),
        (sheet().replace("2023-12-22", ""), "row 4.*--time none", ["--time", "none"]),
        (sheet(top="date,Maß\n").encode("cp1252"), "row 1.*--encoding", ["--encoding", "cp1252"]),
        (sheet().encode("utf-16"), "--encoding", ["--encoding", "utf-16"]),
        (sheet("{:%d~%m~%Y}"), "row 2.*--date-format", ["--date-format", "%d~%m~%Y"]),
    ],
    ids=range(9),
)
def test_a_doubt_names_its_row_and_the_option_that_settles_it(read, content, message, options):
    with pytest.raises(ValueError, match=message):
        read(content)
    assert read(content, *options).y.notna().sum() >= 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("date,v\n", "no column of numbers"),
        ("a,b\nx,y\nz,w\n", "no column of numbers"),
        (sheet(number=german), "row 2 has more cells"),
        (sheet().replace("2023-12-22", '"2023-12-22'), "row 4 opens a quote"),
        (b"PAR1 broken", "as Parquet"),
        (b"\x93NUMPY\x01\x00", "as .npy"),
        (b"PK\x03\x04", "workbook"),
    ],
    ids=range(8),
)
def test_unusable_files(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


TOKYO = DAYS.tz_localize("Asia/Tokyo") + pd.Timedelta("1h")


@pytest.mark.parametrize("dates", [DAYS, DAYS.date, TOKYO.as_unit("us"), TOKYO.as_unit("ns")])
def test_parquet(read, dates):
    frame = read(pd.DataFrame({"v": VALUES}, pd.Index(dates)).to_parquet())
    assert list(frame.ds) == list(pd.DatetimeIndex(dates))
    assert list(frame.y) == list(VALUES)


def test_parquet_keeps_months_and_their_zone(read):
    months = pd.date_range("2020", periods=40, freq="MS", tz="Asia/Tokyo")
    assert read(pd.DataFrame({"v": VALUES}, months).to_parquet()).ds.dt.is_month_start.all()
    periods = months.tz_localize(None).to_period()
    frame = read(pd.DataFrame({"v": VALUES}, periods).to_parquet(), "--column", "1")
    assert list(frame.ds) == list(periods)


def test_npy(read, tmp_path):
    with open(tmp_path / "data [1].csv", "wb") as file:
        np.save(file, np.column_stack([VALUES, -VALUES]))
    assert list(read(None, "--column", "2").y) == list(-VALUES)
    assert list(read(None).unique_id.unique()) == ["column 1", "column 2"]


@pytest.mark.parametrize("cell", ["", "7"])
def test_a_column_with_too_few_numbers_gets_a_note(read, cell):
    other = cell and "broken"
    with pytest.warns(UserWarning, match="left out column 'b'"):
        frame = read(f"t,a,b\n1,5,{cell}\n2,6,{other}\n3,4,{other}\n4,3,{other}\n")
    assert list(frame.y) == [5, 6, 4, 3]
