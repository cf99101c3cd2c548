"""The Your data page's controls: a file, and the roles of its columns. Uploads are kept for the session only."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from sdhc.data.archives import Upload, files_on_disk
from sdhc.data.photos.album import open_album
from sdhc.data.tables.examples import MAX_UNBINNED, Examples
from sdhc.data.tables.prepare import Prepared, Roles, prepare
from sdhc.data.tables.reader import SUFFIXES, parse_table, sheet_names
from sdhc.data.tables.table import Table
from sdhc.data.tables.windows import MIN_WINDOW
from sdhc.paths import ASSETS
from sdhc.progress import Report
from sdhc.studies.audit import Audit, audit_examples
from sdhc.studies.audit.auditing import audit_album
from sdhc_ui import guard, links

EXAMPLES = {"pumps": "Pumps", "pumps-uncorrelated": "Pumps, uncorrelated"}
EXAMPLE_ROLES = Roles("condition", "plant")
DECIMALS = {None: "As the file shows", ".": "Point: 1,234.5", ",": "Comma: 1.234,5"}


@dataclass(frozen=True)
class Source:
    name: str
    key: str
    """Names the content and how it was read."""
    table: Table
    uploaded: bool
    sheet: str | None
    decimal: str | None
    images: Path | Upload | None = None
    """The folder or zip, where the table labels images."""


def source() -> Source:
    upload = st.file_uploader(
        "Your table or images",
        [suffix[1:] for suffix in (*SUFFIXES, ".zip")],
        max_upload_size=guard.upload_megabytes(),
        help="One row for each example, under a header; or a zip of images with a metadata.csv. "
        "It stays on the machine that runs this app.",
    )
    if upload is not None and upload.name.lower().endswith(".zip"):
        return _images(Upload(upload.name, upload.getvalue()), hashlib.sha256(upload.getvalue()).hexdigest())
    if upload is None and guard.is_host():
        about = "A folder on this machine, with a metadata.csv that names each image and gives its labels."
        if typed := st.text_input("Or a folder of images", help=about, placeholder="Path of a folder").strip(' "'):
            folder = Path(typed).expanduser()
            files = [(file, file.stat().st_size, file.stat().st_mtime_ns) for file in files_on_disk(folder)]
            return _images(folder, hashlib.sha256(repr(files).encode()).hexdigest())
    if upload is None:
        name = links.choice(st.selectbox, "example", "Or a made-up example", EXAMPLES, "pumps") + ".csv"
        content = (ASSETS / "examples" / name).read_bytes()
        st.caption("Is a pump faulty? Nobody recorded its load, and one plant is warmer.")
        st.download_button("Get the example file", content, name, type="tertiary", icon=":material/download:")
    else:
        name, content = upload.name, upload.getvalue()
    digest = hashlib.sha256(content).hexdigest()
    sheets = _sheets(digest, name, content)
    sheet = st.selectbox("Sheet", sheets, key=f"sheet {digest}") if len(sheets) > 1 else None
    decimal = None if upload is None else st.selectbox("Decimal mark", list(DECIMALS), format_func=DECIMALS.__getitem__)
    table = _table(digest, name, sheet, decimal, content)
    return Source(name, repr((digest, name, sheet, decimal)), table, upload is not None, sheet, decimal)


def _images(images: Path | Upload, digest: str) -> Source:
    name = images.name if isinstance(images, Upload) else str(images)
    return Source(name, repr((digest, name)), _labels(digest, images), True, None, None, images)


def roles(source: Source) -> Roles | None:
    """None until the target and the nuisance are chosen."""
    names, table = list(source.table.kinds), source.table

    def column(label: str, about: str, default: str | None = None) -> str | None:
        index = None if source.uploaded or default is None else names.index(default)
        return st.selectbox(label, names, index, help=about, placeholder="Choose a column", key=f"{label} {source.key}")

    target = column("Target (a1)", "The classes that a model should predict.", EXAMPLE_ROLES.target)
    nuisance = column("Nuisance (a2)", "What it should not depend on, such as a site.", EXAMPLE_ROLES.nuisance)
    bins = None
    if nuisance and table.kinds[nuisance] != "text" and len(table.labels(nuisance).names) > MAX_UNBINNED:
        bins = st.number_input("Bins of the nuisance", 0, 50, None, placeholder="Automatic", help="0 for no binning.")
    with st.expander("Recordings and features"):
        recording = column("Recording or subject", "Its rows stay on one side of every split.")
        window = st.number_input(
            "Window length",
            MIN_WINDOW,
            value=None,
            placeholder="One row an example",
            help="For a signal in time order: make one example of every so many rows.",
            key=f"window {source.key}",
        )
        ignore = st.multiselect("Ignore", names, key=f"ignore {source.key}")
        keep = st.multiselect("Keep, though set aside", names, key=f"keep {source.key}")
    return Roles(target, nuisance, tuple(ignore), tuple(keep), recording, window, bins) if target and nuisance else None


@st.cache_resource(scope="session", max_entries=1, show_spinner=False)
def _sheets(digest: str, name: str, _content: bytes) -> list[str]:
    return sheet_names(_content, name)


@st.cache_resource(scope="session", max_entries=1, show_spinner="Reading the file")
def _table(digest: str, name: str, sheet: str | None, decimal: str | None, _content: bytes) -> Table:
    return parse_table(_content, name, sheet, decimal)


@st.cache_resource(scope="session", max_entries=1, show_spinner="Finding the images")
def _labels(digest: str, _images: Path | Upload) -> Table:
    return open_album(_images).table


@st.cache_resource(scope="session", max_entries=1, show_spinner="Making features")
def prepared(key: str, _table: Table, _roles: Roles) -> Prepared:
    return prepare(_table, _roles)


def run_audit(report: Report, examples: Examples) -> Audit:
    """What a worker runs. The table itself stays behind."""
    return audit_examples(examples, report=report)


def run_image_audit(report: Report, images: Path | Upload, roles: Roles) -> Audit:
    """Features of images take minutes, so here the worker prepares the examples too."""
    return audit_album(open_album(images), roles, report=report)
