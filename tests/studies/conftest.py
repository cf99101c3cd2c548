import pytest

from sdhc import DATASETS, DISCOVERIES, ENCODERS, METHODS, registry
from sdhc.cli import main


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty cache and an empty working folder."""
    monkeypatch.setenv("SDHC_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture
def tables(monkeypatch):
    """Takes whatever a test plugs in out again."""
    monkeypatch.setenv(registry.PLUGINS_VARIABLE, "")
    monkeypatch.setattr(registry, "_loaded", set(registry._loaded))
    monkeypatch.setattr(registry, "_sources", [])
    before = [
        (part, dict(part)) for table in (DATASETS, DISCOVERIES, ENCODERS, METHODS) for part in (table, table.digests)
    ]
    yield
    for part, rows in before:
        part.clear()
        part.update(rows)


@pytest.fixture
def command(home, capsys):
    """Runs `sdhc` in this process, and gives its status, stdout and stderr."""

    def run(*words):
        with pytest.raises(SystemExit) as stopped:
            main([str(word) for word in words])
        return stopped.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def trained(monkeypatch):
    """The config of every run that a study trains in this process."""
    from sdhc.execution import backends

    configs, fit = [], backends.fit

    def spy(inputs, *arguments):
        configs.extend(given.config for given in inputs)
        return fit(inputs, *arguments)

    monkeypatch.setattr(backends, "fit", spy)
    return configs
