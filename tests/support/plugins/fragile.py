"""A reader that goes wrong in whichever way its file asks."""

import os
import time

from hebblab.plugin import Reader, hookimpl


class Fragile(Reader):
    name = "fragile"
    suffixes = ("fragile",)

    def read(self, file):
        if file.content == b"crash":
            os._exit(1)
        held = [b"x" * 100_000_000 for _ in range(20 if file.content == b"grow" else 0)]
        time.sleep(600)
        return held


@hookimpl
def hebblab_readers():
    return [Fragile]
