"""How long work says where it is. Training, audits, studies and the app's workers all use `OnProgress`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tqdm import tqdm


@dataclass(frozen=True)
class Progress:
    share: float
    """How much is done, from 0 to 1."""
    activity: str
    live: Mapping[str, Any] = field(default_factory=dict)
    """The runs in training, by their config's key: each one's `Job`, or the app's picture of it."""


OnProgress = Callable[[Progress], None]
"""Called many times as the work goes. Raise from it to cancel."""


def ignore_progress(progress: Progress) -> None:
    pass


def as_step(on_progress: OnProgress | None, start: float, end: float, activity: str | None = None) -> OnProgress:
    """Report one step of longer work: its shares of 0 to 1 become `start` to `end`, under its own activity or this."""
    report = on_progress or ignore_progress

    def report_step(progress: Progress) -> None:
        share = start + progress.share * (end - start)
        report(replace(progress, share=share, activity=activity or progress.activity))

    return report_step


def batches[Item](
    todo: Sequence[Item], size: int, total: int, label: str, on_progress: OnProgress | None
) -> Iterator[list[Item]]:
    """Walk through what is left of `total` items, with progress to `on_progress` or else to standard error."""
    done = total - len(todo)
    with tqdm(desc=label, total=total, initial=done, mininterval=2, disable=bool(on_progress) or not todo) as bar:
        for start in range(0, len(todo), size):
            if on_progress:
                on_progress(Progress((done + start) / total, f"{label}: {done + start:,} of {total:,}"))
            batch = list(todo[start : start + size])
            yield batch
            bar.update(len(batch))
