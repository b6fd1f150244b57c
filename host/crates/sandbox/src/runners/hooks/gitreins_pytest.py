"""A pytest plugin that writes the report, selects tests, and stops or goes on after a failure.

PYTEST_DONT_REWRITE, or pytest would warn that this module was imported too early for that.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from gitreins_report import ON_FAILURE, ONLY, Report, from_root, is_selected

if TYPE_CHECKING:
    from collections.abc import Generator
    from pathlib import Path

TESTS_FAILED, NO_TESTS = 1, 5


def attach(config_module: Any) -> None:
    config_module.default_plugins += (__name__,)
    for hook, options in [(pytest_load_initial_conftests, {"hookwrapper": True}), (_Plugin.pytest_collection, {})]:
        config_module.hookimpl(tryfirst=True, **options)(hook)


def pytest_load_initial_conftests(early_config: Any) -> Generator[None, Any, None]:
    if Report.is_open:
        yield
        return
    plugin = _Plugin(early_config)
    early_config.pluginmanager.register(plugin)
    early_config.add_cleanup(lambda: plugin.report.close(plugin.is_whole))
    if ONLY is not None:
        early_config.known_args_namespace.cov_fail_under = 0
        # The hook's argument has had this name since pytest 7.
        if hasattr(early_config, "stash"):
            early_config.pluginmanager.register(_FileFilter())
    outcome = yield
    error = outcome.excinfo[1] if outcome.excinfo else None
    if type(error).__name__ == "ConftestImportFailure":
        file = from_root(str(vars(error)["path"]))
        cause = getattr(error, "__cause__", None) or error
        plugin.report.add("error", f"{type(cause).__name__}: {cause}", suite=file or "", file=file)


class _FileFilter:
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        is_module = collection_path.is_file() and collection_path.name != "__init__.py"
        return True if is_module and not is_selected(from_root(str(collection_path))) else None


class _Plugin:
    def __init__(self, config: Any) -> None:
        self.config, self.report, self.is_whole = config, Report("pytest"), True
        # The state and the message so far of each test that has started.
        self.running: dict[str, tuple[Any, str, str]] = {}

    def identity(self, nodeid: str) -> dict[str, Any]:
        path, _, name = nodeid.partition("::")
        place = os.path.join(str(self.config.rootdir), path)
        file = from_root(place) if os.path.isfile(place) else None
        function = name.split("[")[0].split("@")[0].split("::")[-1]
        return {"suite": file or path, "name": name, "function": function, "file": file}

    def is_wanted(self, nodeid: str) -> bool:
        test = self.identity(nodeid)
        return is_selected(test["file"], test["function"] or None)

    def pytest_configure(self, config: Any) -> None:
        if hasattr(config, "workerinput"):
            # A worker of xdist hands its results to the process that started it.
            self.report.withdraw()
        if ON_FAILURE:
            config.option.maxfail = int(ON_FAILURE == "stop")
            config.option.continue_on_collection_errors = ON_FAILURE == "continue"

    def pytest_collection(self) -> None:
        """By now xdist has started its workers, which need the hooks in order to select."""
        self.report.hide_hooks()

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        if ONLY is not None:
            items[:] = [item for item in items if self.is_wanted(item.nodeid)]

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed and self.is_wanted(report.nodeid):
            text = str(report.longrepr)
            causes = [line[4:] for line in text.splitlines() if line.startswith("E   ")]
            self.report.add("error", "\n".join(causes) or text, **{**self.identity(report.nodeid), "name": ""})

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.when == "setup":
            self.running.pop(report.nodeid, None)
        _, state, message = self.running.get(report.nodeid, (None, "passed", ""))
        is_subtest = hasattr(report, "context")
        if report.outcome == "rerun":
            state = "rerun"
        elif report.failed and state in ("passed", "skipped"):
            state = "error" if report.when in ("setup", "teardown") else "failed"
            message = getattr(getattr(report.longrepr, "reprcrash", None), "message", None) or str(report.longrepr)
        elif report.skipped and state == "passed" and not is_subtest:
            state = "skipped"
        self.running[report.nodeid] = (report, state, message)
        if report.when == "teardown" and state != "rerun":
            self.add(*self.running.pop(report.nodeid))

    def add(self, report: Any, state: str, message: str) -> None:
        path, line, _ = report.location
        is_in_its_file = line is not None and line >= 0 and report.nodeid.startswith(path)
        self.report.add(state, message, line=line + 1 if is_in_its_file else None, **self.identity(report.nodeid))

    def pytest_keyboard_interrupt(self, excinfo: Any) -> None:
        """pytest also ends this way after errors in collection, and xdist after the first failure."""
        self.is_whole = excinfo.typename == "Interrupted"

    def pytest_sessionfinish(self, session: Any) -> None:
        for report, state, message in self.running.values():
            if state in ("failed", "error"):
                self.add(report, state, message)
        selected_none = session.exitstatus == NO_TESTS and ONLY is not None
        if selected_none or (session.exitstatus == TESTS_FAILED and self.report.hold_failure()):
            session.exitstatus = 0
