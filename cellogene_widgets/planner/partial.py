"""Handing over what a call had found when it was interrupted."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd

from ..core.compute import Cancelled, uncancellable
from ..landscape import Question
from ..landscape.asking import attach

Receiver = Callable[[pd.DataFrame], Any] | None


@contextmanager
def if_interrupted(
    receiver: Receiver,
    so_far: Callable[[], pd.DataFrame | None],
    question: Question,
    uses: Collection[str],
) -> Iterator[None]:
    """Give a receiver the table so far, if there is one, when a block is interrupted."""
    try:
        yield
    except (Cancelled, KeyboardInterrupt):
        with uncancellable():
            if receiver and (table := so_far()) is not None:
                table.attrs.update(complete=False, stopped=True)
                attach(table, question, uses)
                receiver(table)
        raise
