"""What a person sees while molflow works."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import TypeVar

T = TypeVar("T")

# Control characters, marks that reorder the text around them, and bytes of a file name that are not text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text on one line, with whatever a terminal would act on spelt out, as in `\\x1b`."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def counted(count: int, noun: str) -> str:
    """As in "1 row" and "2,500 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def track(
    iterable: Iterable[T], description: str, total: int | None = None, *, rows: Callable[[T], int] | None = None
) -> Iterator[T]:
    """The items, with a progress bar on stderr if that is a terminal or a notebook.

    With `rows`, the bar counts the rows that it finds in each item.
    """
    if not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        yield from iterable
        return

    from tqdm import tqdm

    if total is None and not rows and isinstance(iterable, Sized):
        total = len(iterable)
    with tqdm(desc=printable(description), total=total, unit=" rows" if rows else "it", delay=1, leave=False) as bar:
        for item in iterable:
            yield item
            bar.update(rows(item) if rows else 1)
