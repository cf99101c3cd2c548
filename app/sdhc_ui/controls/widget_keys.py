"""Keys that tie a control to the things it acts on."""

import hashlib
from collections.abc import Iterable


def about(control: str, subjects: Iterable[str]) -> str:
    """With other subjects it is another widget, so Streamlit ignores a late click that was meant for the old ones."""
    digest = hashlib.sha256(repr(list(subjects)).encode()).hexdigest()
    return f"{control}_{digest[:12]}"
