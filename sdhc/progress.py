"""How long work says where it is."""

from collections.abc import Callable, Iterator, Sequence

from tqdm import tqdm

Report = Callable[[float, str], None]
"""Hears the share that is done, and of what. Raise from it to cancel."""


def batches[Item](
    todo: Sequence[Item], size: int, total: int, label: str, report: Report | None
) -> Iterator[list[Item]]:
    """Walk through what is left of `total` items, with progress to `report` or else to standard error."""
    done = total - len(todo)
    with tqdm(desc=label, total=total, initial=done, mininterval=2, disable=bool(report) or not todo) as bar:
        for start in range(0, len(todo), size):
            if report:
                report((done + start) / total, f"{label}: {done + start:,} of {total:,}")
            batch = list(todo[start : start + size])
            yield batch
            bar.update(len(batch))
