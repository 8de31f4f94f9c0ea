"""A progress bar for work that turns out to be long."""

import time
from typing import Any, Self

_PATIENCE = 2.0  # seconds before a bar appears


class Progress:
    """Counts rows over one or more sweeps. tqdm draws only on a terminal or in a notebook."""

    def __init__(self, label: str, rows: int, enabled: bool) -> None:
        self.label, self.rows, self.enabled = label, rows, enabled
        self.started = time.monotonic()
        self.bar: Any = None

    def __call__(self, done: int) -> None:
        if self.bar is None and self.enabled and time.monotonic() - self.started > _PATIENCE:
            from tqdm.auto import tqdm

            self.bar = tqdm(
                desc=self.label,
                total=self.rows,
                initial=done,
                unit=" rows",
                unit_scale=True,
                leave=False,
                disable=None,
            )
        if self.bar is not None:
            self.bar.update(min(done, self.rows) - self.bar.n)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self.bar is not None:
            self.bar.close()
