"""Set up and start SD-HC: `python run.py [streamlit flags]`, or `python run.py test [pytest flags]`.

Whichever Python runs this file, uv finds or downloads the one in .python-version and installs into .venv.
"""

import hashlib
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
SCRIPTS = "Scripts" if os.name == "nt" else "bin"
PYTHON_VERSION = (ROOT / ".python-version").read_text().strip()
UV = "uv==0.14.0"
WHEELS_ONLY = "--only-binary=:all:"
PYTEST = ["pytest", "--numprocesses=2", "--dist=loadgroup"]


def run(*command: object, failure: str) -> None:
    if subprocess.call([str(word) for word in command], cwd=ROOT):
        sys.exit(f"\n{failure}")


def has_right_python() -> bool:
    check = f"import sys; sys.exit(not sys.version.startswith('{PYTHON_VERSION}.'))"
    try:
        return subprocess.call([ENVIRONMENT / SCRIPTS / "python", "-c", check], stderr=subprocess.DEVNULL) == 0
    except OSError:
        return False


def was_moved() -> bool:
    """An environment's scripts hold the path that it was made at."""
    activate = ENVIRONMENT / SCRIPTS / "activate"
    return not activate.is_file() or bytes(ENVIRONMENT) not in activate.read_bytes()


def stamp(requirements: str) -> Path:
    """A file that says these very requirements were installed for this folder."""
    lists = [*sorted(ROOT.glob("requirements*.txt")), ROOT / "pyproject.toml"]
    digest = hashlib.sha256(bytes(ROOT) + b"".join(path.read_bytes() for path in lists))
    return ENVIRONMENT / f"{requirements}-{digest.hexdigest()[:12]}"


def fetch_uv(folder: Path) -> Path:
    venv.create(folder, with_pip=True)
    pip = [folder / SCRIPTS / "python", "-m", "pip", "--quiet", "--disable-pip-version-check"]
    run(*pip, "install", WHEELS_ONLY, UV, failure="Could not fetch uv, the installer. Check the connection.")
    return folder / SCRIPTS / "uv"


def check_wheels(uv: Path, requirements: str) -> None:
    """Stop before anything large is fetched if a library has no build for this platform."""
    command = [str(uv), "pip", "compile", "--quiet", WHEELS_ONLY, "--python-version", PYTHON_VERSION, requirements]
    resolved = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if resolved.returncode:
        sys.exit(
            "SD-HC cannot be installed here. It needs a connection, and ready-made builds of PyTorch and openTSNE, "
            "which exist for Linux, Windows on x86-64, and Apple silicon, but not for Intel Macs. "
            f"The installer says:\n{resolved.stderr.strip()}"
        )


def install(uv: Path, requirements: str) -> None:
    unfinished = ENVIRONMENT / "unfinished"
    failure = "The installation failed, for the reason above. Mend that, and run this again."
    if unfinished.exists() or was_moved() or not has_right_python():
        run(uv, "venv", "--clear", "--force", "--seed", "--python", PYTHON_VERSION, ENVIRONMENT, failure=failure)
    unfinished.touch()
    flags = [WHEELS_ONLY, "--python", ENVIRONMENT]
    if sys.dont_write_bytecode:  # Then every start would compile PyTorch's Python files again.
        flags.append("--compile-bytecode")
    run(uv, "pip", "install", *flags, "-r", requirements, failure=failure)
    unfinished.unlink()


def set_up(requirements: str) -> None:
    """Install into .venv. If that has been done, this needs no network."""
    if stamp(requirements).exists() and has_right_python():
        return
    print(f"Installing into {ENVIRONMENT}. On Linux, PyTorch is a download of several GB.", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        uv = fetch_uv(Path(folder))
        check_wheels(uv, requirements)
        install(uv, requirements)
    stamp(requirements).touch()
    stamp("requirements.txt").touch()  # The other list includes this one.


def main(arguments: list[str]) -> int:
    testing = arguments[:1] == ["test"]
    command = [*PYTEST, *arguments[1:]] if testing else ["streamlit", "run", "app/main.py", *arguments]
    try:
        set_up("requirements-dev.txt" if testing else "requirements.txt")
        return subprocess.call([str(ENVIRONMENT / SCRIPTS / "python"), "-m", *command], cwd=ROOT)
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
