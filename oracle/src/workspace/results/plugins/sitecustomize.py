"""Python loads this first. It hooks the test runners, and then gives way to the sitecustomize that it hides."""

import os
import sys

import cdir_channel

cdir_channel.install()
sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
_this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize  # noqa: F401
except ImportError as error:
    sys.modules["sitecustomize"] = _this
    if error.name != "sitecustomize":
        raise
