"""Attaches a reporter to pytest and to unittest when either is imported, and does nothing in other programs."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # Importing typing would slow down every program's start.
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

_REPORTERS = {"_pytest.config": "gitreins_pytest", "unittest.main": "gitreins_unittest"}


class _Finder:
    """Finds a runner's module as the other finders do, and hands it to its reporter once it has loaded."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        reporter = _REPORTERS.pop(name, "")
        if not reporter:
            return None
        from importlib.machinery import SourceFileLoader
        from importlib.util import find_spec

        class Loader(SourceFileLoader):
            def exec_module(self, module: ModuleType) -> None:
                super().exec_module(module)
                sys.path.append(_FOLDER)
                try:
                    __import__(reporter).attach(module)
                finally:
                    sys.path.remove(_FOLDER)

        spec = find_spec(name)
        if spec and type(spec.loader) is SourceFileLoader:
            spec.loader = Loader(name, spec.loader.path)
        return spec


def _run_the_hidden_sitecustomize() -> None:
    own_module = sys.modules.pop(__name__)
    sys.path[:] = [path for path in sys.path if path != _FOLDER]
    try:
        __import__(__name__)
    except ImportError:
        pass
    finally:
        sys.modules.setdefault(__name__, own_module)


_FOLDER = os.path.dirname(__file__)
sys.meta_path.insert(0, _Finder())
_run_the_hidden_sitecustomize()
