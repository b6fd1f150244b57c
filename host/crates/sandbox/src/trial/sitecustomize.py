"""Makes Python import a copy's code where an editable install names the working tree.

A trial by copying puts this on PYTHONPATH, so it reaches environments outside the repository too.
"""

import os
import sys


def _moved(path: str) -> str:
    origin, copy = os.environ["GITREINS_COPY_OF"], os.environ["GITREINS_COPY"]
    real = os.path.realpath(path)
    is_in_origin = os.path.isabs(path) and (real + os.sep).startswith(origin + os.sep)
    return copy + real[len(origin) :] if is_in_origin else path


def _redirect_imports() -> None:
    sys.path[:] = map(_moved, sys.path)
    # setuptools installs a module like this for a project that has no src folder.
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            packages, namespaces = getattr(module, "MAPPING", {}), getattr(module, "NAMESPACES", {})
            packages.update({package: _moved(path) for package, path in packages.items()})
            namespaces.update({package: list(map(_moved, paths)) for package, paths in namespaces.items()})


def _run_the_hidden_sitecustomize() -> None:
    own_folder, own_module = os.path.dirname(__file__), sys.modules.pop(__name__)
    sys.path[:] = [path for path in sys.path if path != own_folder]
    try:
        __import__(__name__)
    except ImportError:
        pass
    finally:
        sys.modules.setdefault(__name__, own_module)


if "GITREINS_COPY" in os.environ:
    _redirect_imports()
_run_the_hidden_sitecustomize()
