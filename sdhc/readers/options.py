"""What a user can say about how a file is written, where the file leaves it in doubt."""

import io
from dataclasses import dataclass, fields
from typing import get_args

from sdhc.errors import InputError
from sdhc.readers.labels import Spellings


@dataclass(frozen=True)
class Dialect:
    """How a table was written. A model keeps its own table's, to settle the same doubts in later files."""

    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class ReadOptions:
    """None leaves a matter to the file.

    Args:
        sheet: The sheet of a workbook that has several.
        decimal: The decimal mark, "." or ",".
        encoding: Of a text file that is not in UTF-8, UTF-16 or Windows-1252, such as "cp1251".
        spellings: Whether labels that look alike, such as AA and Aa, are "distinct" or should "merge".
        earlier: How a file that this one should resemble was written.
    """

    sheet: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    spellings: Spellings | None = None
    earlier: Dialect | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark must be '.' or ',', not '{self.decimal}'.")
        if self.spellings not in (None, *get_args(Spellings)):
            raise InputError(f"Similar spellings must be 'distinct' or 'merge', not '{self.spellings}'.")
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8")
        except LookupError:
            raise InputError(f"There is no encoding '{self.encoding}'. Name one such as cp1251 or shift_jis.") from None

    def given(self) -> dict[str, str]:
        """The options that the user set."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, str)}

    def refuse_unused(self, source: str, *unusable: str) -> None:
        for name in unusable:
            if name in self.given():
                raise InputError(f"There is no {name} to choose for {source}. Leave that option out.")
