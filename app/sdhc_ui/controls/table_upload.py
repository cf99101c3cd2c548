"""The Your data page's controls: a file, and how to read it. Uploads are kept for the session only."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import streamlit as st

from sdhc.auditing import Audit, audit_examples
from sdhc.auditing.pipeline import audit_album
from sdhc.data.photos.album import open_album
from sdhc.data.tables.examples import Examples
from sdhc.data.tables.prepare import Prepared, prepare
from sdhc.data.tables.roles import Roles
from sdhc.paths import ASSETS
from sdhc.progress import OnProgress
from sdhc.readers.archives import Upload, files_on_disk
from sdhc.readers.labels import Spellings
from sdhc.readers.options import ReadOptions
from sdhc.readers.table import Table
from sdhc.readers.table_files import SUFFIXES, TEXT, parse_table, sheet_names, suffix_of
from sdhc_ui.access import permissions
from sdhc_ui.controls import links

EXAMPLES = {"pumps": "Pumps", "pumps-uncorrelated": "Pumps, uncorrelated"}
DECIMALS = {None: "As the file shows", ".": "Point: 1,234.5", ",": "Comma: 1.234,5"}
SPELLINGS = {None: "Merge rare slips only", "distinct": "Distinct: AA is not Aa", "merge": "Merge: AA is Aa"}
ENCODINGS = {
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp932": "Japanese",
    "gb18030": "Chinese, simplified",
    "big5": "Chinese, traditional",
    "cp949": "Korean",
    "mac_roman": "Old Macintosh",
}


@dataclass(frozen=True)
class TableSource:
    name: str
    digest: str
    """Of the content. Every control is keyed by it, so that no choice carries over to another file."""
    table: Table
    is_example: bool
    images: Path | Upload | None = None
    """The folder or zip, where the table labels images."""

    @property
    def key(self) -> str:
        """Names the content and how it was read."""
        return repr((self.digest, self.name, self.table.options))


def choose_source() -> TableSource:
    """An upload, or else a folder of the host's, or else an example."""
    upload_help = (
        "One row for each example, under a header; or a zip of images with a metadata.csv. "
        "It stays on the machine that runs this app."
    )
    if not permissions.is_host():  # The browser refuses a file that is too large, and never tells the server.
        upload_help += f" The host can upload larger files. {permissions.how_to_be_host()}"
    upload = st.file_uploader(
        "Your table or images",
        [suffix.removeprefix(".") for suffix in (*SUFFIXES, ".zip")],
        max_upload_size=permissions.upload_megabytes(),
        help=upload_help,
    )
    if upload is not None:
        return _uploaded(upload.name, upload.getvalue())
    if permissions.is_host():
        tooltip = "A folder on this machine, with a metadata.csv that names each image and gives its labels."
        typed = st.text_input("Or a folder of images", help=tooltip, placeholder="Path of a folder").strip(' "')
        if typed:
            return _folder(Path(typed).expanduser())
    return _example()


def _uploaded(name: str, content: bytes) -> TableSource:
    digest = hashlib.sha256(content).hexdigest()
    if name.lower().endswith(".zip"):
        return _images(Upload(name, content), digest)
    options = _read_options(digest, _sheets(digest, name, content), is_text=suffix_of(name) in TEXT)
    return TableSource(name, digest, _table(digest, name, options, content), is_example=False)


def _folder(folder: Path) -> TableSource:
    versions = [(file, file.stat().st_size, file.stat().st_mtime_ns) for file in files_on_disk(folder)]
    return _images(folder, hashlib.sha256(repr(versions).encode()).hexdigest())


def _example() -> TableSource:
    name = links.choice(st.selectbox, "example", "Or a made-up example", EXAMPLES, "pumps") + ".csv"
    content = (ASSETS / "examples" / name).read_bytes()
    st.caption("Is a pump faulty? Nobody recorded its load, and one plant is warmer.")
    st.download_button("Get the example file", content, name, type="tertiary", icon=":material/download:")
    digest = hashlib.sha256(content).hexdigest()
    return TableSource(name, digest, _table(digest, name, ReadOptions(), content), is_example=True)


def _read_options(digest: str, sheets: list[str], is_text: bool) -> ReadOptions:
    sheet = st.selectbox("Sheet", sheets, key=f"sheet {digest}") if len(sheets) > 1 else None
    with st.expander("How the file is written"):
        decimal = st.selectbox(
            "Decimal mark", list(DECIMALS), format_func=DECIMALS.__getitem__, key=f"decimal {digest}"
        )
        spellings = st.selectbox(
            "Similar spellings", list(SPELLINGS), format_func=SPELLINGS.__getitem__, key=f"spellings {digest}"
        )
        encoding = None
        if is_text:
            encoding = st.selectbox(
                "Encoding",
                list(ENCODINGS),
                index=None,
                format_func=lambda name: f"{ENCODINGS[name]} ({name})" if name in ENCODINGS else name,
                placeholder="Unicode or Western",
                accept_new_options=True,
                help="Choose or type one if letters look wrong.",
                key=f"encoding {digest}",
            )
    return ReadOptions(sheet=sheet, decimal=decimal, encoding=encoding, spellings=cast(Spellings | None, spellings))


def _images(images: Path | Upload, digest: str) -> TableSource:
    name = images.name if isinstance(images, Upload) else str(images)
    options = _read_options(digest, [], is_text=True)
    return TableSource(name, digest, _labels(digest, options, images), is_example=False, images=images)


@st.cache_resource(scope="session", max_entries=1, show_spinner=False)
def _sheets(digest: str, name: str, _content: bytes) -> list[str]:
    return sheet_names(_content, name)


@st.cache_resource(scope="session", max_entries=1, show_spinner="Reading the file")
def _table(digest: str, name: str, options: ReadOptions, _content: bytes) -> Table:
    return parse_table(_content, name, options)


@st.cache_resource(scope="session", max_entries=1, show_spinner="Finding the images")
def _labels(digest: str, options: ReadOptions, _images: Path | Upload) -> Table:
    return open_album(_images, options).table


@st.cache_resource(scope="session", max_entries=1, show_spinner="Making features")
def prepared(key: str, _table: Table, _roles: Roles) -> Prepared:
    return prepare(_table, _roles)


def run_audit(on_progress: OnProgress, examples: Examples) -> Audit:
    """What a worker runs. The table itself stays behind."""
    return audit_examples(examples, on_progress=on_progress)


def run_image_audit(on_progress: OnProgress, images: Path | Upload, options: ReadOptions, roles: Roles) -> Audit:
    """Features of images take minutes, so here the worker prepares the examples too."""
    return audit_album(open_album(images, options), roles, on_progress=on_progress)
