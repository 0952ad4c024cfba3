"""Puts cdir's variables back where a task runner such as tox passes on only some, the PATH among them."""

from __future__ import annotations

import functools
import os
from typing import Any

from cdir_channel import FOLDER, MARK, Log

BIN = os.path.join(os.path.dirname(FOLDER), "bin")
OWN = {name: os.environ[name] for name in ("CDIR_PLUGINS", "CDIR_RESULTS", "CDIR_NODE_OPTION") if name in os.environ}


def hook(module: Any) -> None:
    if os.environ.get(MARK):
        return
    start = module.Popen.__init__

    @functools.wraps(start)
    def start_with_variables(self: Any, *args: Any, **kwargs: Any) -> None:
        given = kwargs.get("env")
        if isinstance(given, dict) and not Log.held and "CDIR_RESULTS" not in given:
            if BIN in str(given.get("PATH")).split(":"):
                theirs = given.get("PYTHONPATH")
                kwargs["env"] = {**given, **OWN, "PYTHONPATH": f"{FOLDER}:{theirs}" if theirs else FOLDER}
        start(self, *args, **kwargs)

    module.Popen.__init__ = start_with_variables
