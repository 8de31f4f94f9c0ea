"""The `echocast` command. See docs/command-line.md."""

import gc
import os
import re
import sys
import warnings
from collections.abc import Sequence
from functools import cache

from .arguments import parser

_RARE_COLLECTIONS = 200_000  # new objects between them; more than the imports make


def run() -> int:
    """`main` for a process that ends with it."""
    # Imports make many lasting objects. Searching them for garbage, as they come and again at exit,
    # would take longer than a small forecast.
    gc.set_threshold(_RARE_COLLECTIONS)
    status = main()
    gc.freeze()
    return status


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command and returns its exit status. Every fault is one line on standard error."""
    options = parser().parse_args(argv)
    note = cache(lambda text: _say("note", text))  # each once, though many columns may give it
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.simplefilter("ignore", DeprecationWarning)  # some libraries' are both
            warnings.showwarning = lambda message, *_, **__: note(str(message))
            from . import commands  # only now, so that --help and usage errors are quick

            getattr(commands, options.command)(options)
    except BrokenPipeError:
        # The reader has gone; without this, Python complains as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except ImportError as error:
        name = error.name or getattr(error.__context__, "name", "a library")  # pandas wraps it
        extra = "plot" if str(name).startswith("matplotlib") else "cli"
        _say("error", f"{name} is not installed; run: pip install 'echocast[{extra}]'")
    except OSError as error:
        _say("error", f"{error.filename}: {error.strerror}" if error.filename else error)
    except MemoryError:
        _say("error", f"{options.file}: out of memory")
    except ValueError as error:
        _say("error", f"{options.file}: {error}")
    else:
        return 0
    return 1


def _say(kind: str, message: object) -> None:
    line = "".join(c if c.isprintable() else " " for c in str(message).strip())
    # The library's advice, in the terms of the command line.
    line = re.sub(r"resample='([^']*)'", r"--resample \1", line)
    line = line.replace("has AutoForecaster average", "averages")
    line = line.replace("put the name of each in a column unique_id", "pass --id and their column")
    print(f"echocast: {kind}: {line}", file=sys.stderr)
