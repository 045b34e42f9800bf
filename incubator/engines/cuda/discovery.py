"""Finding the device, or saying what is missing."""

import os
from functools import cache

from incubator.engines.cuda.card import Card
from incubator.engines.cuda.device import Device
from incubator.errors import EngineError
from incubator.kernels.cuda.compiler import INSTALL_THE_EXTRA, compiler_version


@cache
def find_device() -> Device:
    if compiler_version() is None:
        message = f"the cuda extra is not installed; {INSTALL_THE_EXTRA}"
        try:
            Card()
        except EngineError as also:  # Say so now, and not after a long download.
            message += f". Also, {also}"
        raise EngineError(message)
    if os.environ.get("NUMBA_ENABLE_CUDASIM") == "1":
        from incubator.engines.cuda.simulator import Simulator

        return Simulator()
    return Card()
