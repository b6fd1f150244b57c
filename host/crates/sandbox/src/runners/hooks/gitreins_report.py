"""The report of one run of a Python test runner, and what the host asks of that run."""

from __future__ import annotations

import os
from json import dumps, loads
from os.path import realpath

FOLDER = os.path.dirname(__file__)
# The host shortens a message further, once it has taken secrets out.
MAX_MESSAGE = 10_000

with open(os.path.join(FOLDER, "settings.json"), "rb") as _file:
    _settings = loads(_file.read())
ROOT: str = _settings["root"] + os.sep
ONLY: list[dict[str, str | None]] | None = _settings["only"]
ON_FAILURE: str | None = _settings["on_failure"]


def from_root(path: str) -> str | None:
    real = realpath(path)
    return real[len(ROOT) :] if real.startswith(ROOT) else None


def is_selected(file: str | None, function: str | None = None) -> bool:
    """Without a function: whether any test in the file is."""
    if ONLY is None or file is None:
        return True
    return any(it["file"] == file and (function is None or it["function"] in (None, function)) for it in ONLY)


class Report:
    # A run that starts during another is one of its tests' doing.
    is_open = False

    def __init__(self, runner: str) -> None:
        Report.is_open = True
        self.has_failure = False
        self._variables: dict[str, str] = {}
        self._path = os.path.join(FOLDER, "reports", os.urandom(8).hex() + ".jsonl")
        # It stays open, since a test may replace `open` or the file system.
        self._file = open(self._path, "ab", buffering=0)  # noqa: SIM115
        self._write({"runner": runner})

    def _write(self, line: dict[str, object]) -> None:
        self._file.write(dumps(line, ensure_ascii=False).encode(errors="replace") + b"\n")

    def hide_hooks(self) -> None:
        """Gives the tests the user's own environment, so that a runner which they start does not report."""
        for name, entry, separator in _settings["additions"]:
            value = os.environ.get(name, "")
            if entry in value:
                self._variables[name] = value
                os.environ[name] = value.replace(entry + separator, "").replace(separator + entry, "")
                if os.environ[name] == entry:
                    del os.environ[name]

    def add(self, state: str, message: str = "", **test: object) -> None:
        """A test has a `suite`, `name`, `function`, `file` and `line`. A file that did not load has no name."""
        self.has_failure |= state in ("failed", "error")
        self._write({"test": {**test, "state": state, "message": message.replace(ROOT, "")[:MAX_MESSAGE]}})

    def hold_failure(self) -> bool:
        """Whether the runner is to exit 0 though a test failed, so that the rest of the command runs."""
        holds = self.has_failure and ON_FAILURE == "continue"
        if holds:
            os.close(os.open(os.path.join(FOLDER, "held"), os.O_WRONLY | os.O_CREAT, 0o600))
        return holds

    def close(self, is_whole: bool = True) -> None:
        if is_whole:
            self._write({"end": True})
        self._file.close()
        os.environ.update(self._variables)
        Report.is_open = False

    def withdraw(self) -> None:
        """Leaves no report of this run."""
        os.remove(self._path)
