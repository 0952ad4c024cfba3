"""Notes when the process ends while unittest loads its tests."""

from __future__ import annotations

import functools
import os
from typing import Any

from cdir_channel import expect


def hook(module: Any) -> None:
    def watch(load: Any) -> Any:
        @functools.wraps(load)
        def load_to_the_end(*args: Any, **kwargs: Any) -> Any:
            folder, is_cut_short = os.getcwd(), False
            expect(folder, 1)
            try:
                return load(*args, **kwargs)
            except SystemExit as ending:
                is_cut_short = not ending.code
                raise
            finally:
                if not is_cut_short:
                    expect(folder, -1)

        return load_to_the_end

    for name in ("discover", "loadTestsFromName"):
        setattr(module.TestLoader, name, watch(getattr(module.TestLoader, name)))
