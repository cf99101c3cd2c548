"""Users' text stays text. Labels, alerts, captions and metrics all render Markdown, remote images included."""

import re
import string

_SIGNS = re.compile(f"[{re.escape(string.punctuation)}]")


def plain(value: object) -> str:
    """Any value, as Markdown that shows just what it says.

    Streamlit finds addresses and :directives: after escapes are resolved, so a word joiner breaks those up.
    """
    escaped = _SIGNS.sub(r"\\\g<0>", " ".join(str(value).split()))
    return re.sub(r"\\:(?=\S)|\\@|www(?=\\\.)", "\\g<0>\u2060", escaped)
