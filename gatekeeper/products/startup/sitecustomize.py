"""Makes a Python that runs the base import the base's code, whatever its environment has installed.

Python imports this at start-up, from PYTHONPATH. It runs under the user's own interpreter, so it uses the standard
library alone, and as little of that as it can.
"""

# ruff: noqa: PTH100, PTH113, PTH117, PTH118, PTH120, PTH123, PTH206, PTH208

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType

WORKING = os.environ["GATEKEEPER_WORKING_TREE"]
BASE = os.environ["GATEKEEPER_BASE_TREE"]


def within(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder + os.sep)


def at_base(path: str) -> str | None:
    """Where the base keeps a source path of the working tree. None for any other path."""
    path = os.path.realpath(path)
    installed = [os.path.realpath(prefix) for prefix in (sys.prefix, sys.base_prefix)]
    if not within(path, WORKING) or within(path, BASE) or "site-packages" in path.split(os.sep):
        return None
    if any(within(path, prefix) and within(prefix, WORKING) and prefix != WORKING for prefix in installed):
        return None
    return BASE + path[len(WORKING) :]


def installed_copies() -> dict[str, str]:
    """Top-level modules that `pip install .` copied from the working tree, with their project's folder at the base."""
    copies = {}
    for site in filter(os.path.isdir, sys.path):
        for entry in os.listdir(site):
            origin = os.path.join(site, entry, "direct_url.json")
            if not entry.endswith(".dist-info") or not os.path.isfile(origin):
                continue
            import json
            from urllib.parse import unquote, urlparse

            with open(origin, encoding="utf-8") as stream:
                direct = json.load(stream)
            copied = "dir_info" in direct and not direct["dir_info"].get("editable")
            project = at_base(unquote(urlparse(direct["url"]).path)) if copied else None
            if project:
                with open(os.path.join(site, entry, "RECORD"), encoding="utf-8") as stream:
                    files = [line.split(",")[0] for line in stream]
                copies.update({file.split("/")[0].split(".")[0]: project for file in files if file.endswith(".py")})
    return copies


class BaseFinder:
    """Asks the other finders, and where they answer with today's code, answers with the base's."""

    def __init__(self) -> None:
        self.copies = installed_copies()

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        others = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is None or not spec.has_location or spec.origin is None:
            return spec
        moved = at_base(spec.origin)
        if moved:
            folder = os.path.dirname(moved)
            folders = [folder if spec.submodule_search_locations is None else os.path.dirname(folder)]
        elif name in self.copies and "site-packages" in spec.origin:
            folders = [os.path.join(self.copies[name], "src"), self.copies[name]]
        else:
            return spec
        found = PathFinder.find_spec(name, folders)
        if found is None:
            message = f"No module named {name!r} at the base; {spec.origin} is today's code"
            raise ModuleNotFoundError(message, name=name)
        return found


def install() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [(at_base(entry) if os.path.isabs(entry) else None) or entry for entry in sys.path if entry != here]
    sys.meta_path.insert(0, BaseFinder())
    # This module took the place of any sitecustomize that the environment has.
    own = PathFinder.find_spec("sitecustomize")
    if own is not None and own.loader is not None:
        from importlib.util import module_from_spec

        own.loader.exec_module(module_from_spec(own))


install()
