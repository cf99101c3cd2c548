"""Set up and start SD-HC: `python run.py [streamlit flags]`, or `python run.py test [pytest flags]`."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def set_up(requirements: str) -> None:
    """Make .venv and install into it, unless these very requirements are there already."""
    lists = b"".join(path.read_bytes() for path in [*sorted(ROOT.glob("requirements*.txt")), ROOT / "pyproject.toml"])
    stamp = ENVIRONMENT / f"{requirements}-{hashlib.sha256(lists + bytes(ROOT)).hexdigest()[:12]}"
    if stamp.exists():
        return
    print(f"Installing {requirements} into {ENVIRONMENT}. The first time takes a few minutes.", flush=True)
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "-r", requirements], cwd=ROOT):
        sys.exit("The installation failed; pip says why above. Mend that, and run this again.")
    stamp.touch()


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("SD-HC needs Python 3.11 or newer.")
    testing = arguments[:1] == ["test"]
    set_up("requirements-dev.txt" if testing else "requirements.txt")
    command = ["pytest", *arguments[1:]] if testing else ["streamlit", "run", "app/main.py", *arguments]
    try:
        return subprocess.call([str(PYTHON), "-m", *command], cwd=ROOT)
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
