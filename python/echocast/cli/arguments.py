"""The commands and their options."""

import argparse
from contextlib import suppress
from functools import partial
from typing import NoReturn

from .. import __version__


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"echocast: error: {message} (see {self.prog} --help)\n")


def parser() -> argparse.ArgumentParser:
    root = _Parser(prog="echocast", description="Forecast and analyse the series in a file.")
    root.add_argument("--version", action="version", version=f"echocast {__version__}")
    commands = root.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.add_argument(
            "file", metavar="FILE", help="text, workbook, Parquet or NumPy; - is stdin"
        )
        sub.add_argument("-o", "--output", metavar="FILE", help="write here, not to the terminal")
        _add_reading_options(sub)
        return sub

    forecast = command("forecast", "print the next rows as CSV")
    forecast.add_argument("--horizon", type=_count, required=True, help="rows to forecast")
    forecast.add_argument("--future", metavar="FILE", help="the regressors of the rows to come")
    backtest = command("backtest", "score past forecasts beside persistence and seasonal naive")
    backtest.add_argument("--horizon", type=_count, help="rows a forecast (default: one season)")
    backtest.add_argument("--windows", type=_count, help="forecasts to score (default: up to 3)")
    backtest.add_argument("--no-refit", action="store_true", help="fit once, before the first")
    analyze = command("analyze", "print the predictability report")
    analyze.add_argument(
        "--dt", type=_step, help="time between rows (default: from the file, or 1)"
    )
    root.set_defaults(regressor=None, future=None)

    for sub in (forecast, backtest):
        add_list = partial(sub.add_argument, action="extend", nargs="+")
        add_list("--level", type=_level, help="intervals, such as 80 95")
        add_list("--quantiles", type=_quantile, help="such as 0.1 0.5 0.9")
        add_list("--regressor", metavar="COLUMN", help="columns that are known in advance")
        add_list("--season-length", type=_count, metavar="ROWS", help="default: from the data")
    for sub, picture in ((forecast, "forecast"), (backtest, "errors"), (analyze, "attractor")):
        sub.add_argument("--plot", metavar="FILE", help=f"draw the {picture} as PNG, SVG or PDF")
    return root


def _add_reading_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("reading the file").add_argument
    add("-c", "--column", action="append", help="name or number; may repeat (default: all numbers)")
    add("--time", action="append", metavar="COLUMN", help="the dates, or none; may repeat")
    add("--id", action="append", metavar="COLUMN", help="names the series of a row; may repeat")
    add("--series-in", choices=["columns", "rows"], help="which way the table runs")
    add("--sheet", help="of a workbook, or an array of an .npz; by name or number (default: 1)")
    add("--resample", metavar="INTERVAL", help="average the rows of each, such as 15min or 1D")
    add("--delimiter", type=_delimiter, metavar="CHARACTER", help="between cells; or tab, or space")
    add("--decimal", choices=["point", "comma"], help="the decimal mark")
    add("--date-format", type=_date_format, help="dmy, mdy, ymd, or a pattern such as %%d.%%m.%%Y")
    add("--header-row", type=int, metavar="ROW", help="the row of column names; 0 if there is none")
    add("--encoding", type=_encoding, default="utf-8", help="default: UTF-8")
    add("--missing", action="append", metavar="TEXT", help="marks a missing value; may repeat")
    add("--skip-unreadable", action="store_true", help="treat unreadable numbers as missing")


def _date_format(text: str) -> str:
    if text not in ("dmy", "mdy", "ymd") and "%" not in text:
        raise argparse.ArgumentTypeError(f"must be dmy, mdy, ymd or a pattern, got {text!r}")
    return text


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number of at least 1, got {text!r}")
    return int(text)


def _step(text: str) -> float:
    with suppress(ValueError):
        if 0 < (step := float(text)) < float("inf"):
            return step
    raise argparse.ArgumentTypeError(f"must be a positive number, got {text!r}")


def _level(text: str) -> float:
    with suppress(ValueError):
        if 1 <= (level := float(text.removesuffix("%"))) < 100:
            return level
    raise argparse.ArgumentTypeError(f"must be a percentage, such as 80, got {text!r}")


def _quantile(text: str) -> float:
    with suppress(ValueError):
        if 0 < (share := float(text)) < 1:
            return share
    raise argparse.ArgumentTypeError(f"must lie between 0 and 1, such as 0.9, got {text!r}")


def _delimiter(text: str) -> str:
    text = {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)
    if len(text) != 1 or not text.isascii() or text in '"\r\n':
        raise argparse.ArgumentTypeError(f"must be one character, tab or space, got {text!r}")
    return text


def _encoding(name: str) -> str:
    try:
        b"x".decode(name, "ignore")
    except LookupError:
        raise argparse.ArgumentTypeError(f"unknown encoding {name!r}") from None
    return name
