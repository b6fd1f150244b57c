"""Makes unittest's text runner, which Django's uses too, write the report, select tests, and stop or go on."""

from __future__ import annotations

import os
import sys
import traceback
from typing import Any

from gitreins_report import ON_FAILURE, ONLY, Report, from_root, is_selected


def attach(main_module: Any) -> None:
    program, runner = main_module.TestProgram, main_module.runner.TextTestRunner
    create_tests, run = program.createTests, runner.run

    def create_tests_reported(self: Any, *arguments: Any, **options: Any) -> None:
        """Leaves a report only if importing the tests ends the program."""
        if Report.is_open:
            create_tests(self, *arguments, **options)
            return
        report = Report("unittest")
        try:
            create_tests(self, *arguments, **options)
        except BaseException as error:
            report.add("error", _message(error))
            raise
        else:
            report.withdraw()
        finally:
            report.close()

    def run_reported(self: Any, test: Any) -> Any:
        if Report.is_open:
            return run(self, test)
        report, make_result = Report("unittest"), self._makeResult
        report.hide_hooks()
        if ON_FAILURE:
            self.failfast = ON_FAILURE == "stop"
        if ONLY is not None:
            _select(test)
        self._makeResult = lambda: _watched(make_result(), report)
        is_whole = False
        try:
            result = run(self, test)
            is_whole = True
        finally:
            del self._makeResult
            report.close(is_whole)
        if report.hold_failure():
            result.failures, result.errors, result.unexpectedSuccesses = [], [], []
        if ONLY is not None:
            # Since Python 3.12, a run of no tests is a failure.
            result.testsRun = max(result.testsRun, 1)
        return result

    program.createTests, runner.run = create_tests_reported, run_reported


def _message(error: BaseException) -> str:
    return "".join(traceback.format_exception_only(type(error), error)).strip()


def _file_of(module: str) -> str | None:
    """Also for a module that failed to import."""
    loaded = getattr(sys.modules.get(module), "__file__", None)
    places = (os.path.join(folder, *module.split(".")) + ".py" for folder in sys.path)
    path = loaded or next(filter(os.path.isfile, places), None)
    return from_root(path) if path else None


def _identity(test: Any) -> dict[str, Any]:
    kind, method = type(test), getattr(test, "_testMethodName", "")
    if kind.__module__ == "unittest.loader":
        file = _file_of(method)
        return {"suite": file or method, "name": "", "function": "", "file": file}
    if kind.__name__ == "_ErrorHolder":
        # The fixture of a class or a module, as in `setUpClass (tests.test_units.Units)`.
        fixture, _, owner = test.id().rstrip(")").partition(" (")
        module, _, name = owner.rpartition(".") if fixture.endswith("Class") else (owner, "", "")
        file = _file_of(module)
        return {"suite": file or module, "name": f"{name}::{fixture}".lstrip(":"), "function": "", "file": file}
    file = _file_of(kind.__module__)
    if file is None:
        return {"suite": "", "name": test.id(), "function": method, "file": None}
    code = getattr(getattr(kind, method, None), "__code__", None)
    line = code.co_firstlineno if code and from_root(code.co_filename) == file else None
    return {"suite": file, "name": f"{kind.__name__}::{method}", "function": method, "file": file, "line": line}


def _select(test: Any) -> bool:
    """Takes what is not selected out of a suite. Says whether to keep `test`."""
    if hasattr(test, "_tests"):
        test._tests = [inner for inner in test._tests if _select(inner)]
        return True
    identity = _identity(test)
    return is_selected(identity["file"], identity["function"] or None)


def _watched(result: Any, report: Report) -> Any:
    running: dict[int, tuple[str, str]] = {}

    def note(test: Any, state: str, message: str = "") -> None:
        if type(test).__module__ == "unittest.loader":
            # The loader's own error holds the traceback of the import's.
            message = next((line for line in reversed(message.splitlines()) if line.strip()), "")
        if id(test) in running:
            if running[id(test)][0] in ("passed", "skipped"):
                running[id(test)] = (state, message)
        elif not hasattr(test, "test_case"):
            report.add(state, message, **_identity(test))

    def note_subtest(test: Any, subtest: Any, error: Any) -> None:
        if error:
            note(test, "failed", _message(error[1]) + " " + subtest.id()[len(test.id()) :].strip())

    def stop(test: Any) -> None:
        if id(test) in running:
            report.add(*running.pop(id(test)), **_identity(test))

    def watch(name: str, listener: Any) -> None:
        method = getattr(result, name, None)

        def watched(*arguments: Any, **options: Any) -> Any:
            listener(*arguments, *options.values())
            return method and method(*arguments, **options)

        if method:
            setattr(result, name, watched)

    watch("startTest", lambda test: running.update({id(test): ("passed", "")}))
    watch("addFailure", lambda test, error: note(test, "failed", _message(error[1])))
    watch("addError", lambda test, error: note(test, "error", _message(error[1])))
    watch("addSubTest", note_subtest)
    watch("addSkip", lambda test, *_: note(test, "skipped"))
    watch("addExpectedFailure", lambda test, *_: note(test, "skipped"))
    watch("addUnexpectedSuccess", lambda test, *_: note(test, "failed", "it is expected to fail, and passed"))
    watch("stopTest", stop)
    return result
