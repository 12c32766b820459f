"""Touches a file while modules are being imported, so that a slow start is not taken for a run that goes well."""

import os
import sys
import time


class Pulse:
    last = 0.0

    def find_spec(self, *_: object, **__: object) -> None:
        if time.monotonic() - self.last > 0.2:
            self.last = time.monotonic()
            try:
                os.utime(__file__)
            except OSError:
                pass


sys.meta_path.insert(0, Pulse())
Pulse().find_spec()
