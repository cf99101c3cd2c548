"""Users' text stays text. Labels, alerts, captions and metrics all render Markdown, remote images included."""

import re
import string

_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")


def plain(value: object) -> str:
    """Any value, as Markdown that shows just what it says.

    Streamlit finds addresses and :directives: after escapes are resolved, so a word joiner breaks those up.
    """
    escaped = _PUNCTUATION.sub(r"\\\g<0>", " ".join(str(value).split()))
    return re.sub(r"\\:(?=\S)|\\@|www(?=\\\.)", "\\g<0>\u2060", escaped)


def counted(count: int, noun: str) -> str:
    """For example "1 run" or "2 runs"."""
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"
