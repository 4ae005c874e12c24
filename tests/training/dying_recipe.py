"""The recipe, killed at a chosen call: `dying_recipe.py TARGET COUNT COMMAND FLAGS...`."""

import os
import pkgutil
import signal
import sys
from unittest import mock

from mtl_subphrase.cli import main

if __name__ == "__main__":
    target, count, *flags = sys.argv[1:]
    original, calls = pkgutil.resolve_name(target), []

    def dying(*args, **kwargs):
        calls.append(1)
        if len(calls) == int(count):
            os.kill(os.getpid(), signal.SIGKILL)
        return original(*args, **kwargs)

    with mock.patch(target, dying):
        main(flags)
