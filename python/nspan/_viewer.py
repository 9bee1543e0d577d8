"""The viewer, which runs as the `nspan view` command."""
from __future__ import annotations

import atexit
import html
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence

from ._errors import Error, InputError, UsageError
from ._library import COMMAND
from ._options import pairs_of

_BAD_USAGE = 2


class Viewer:
    """Serves `url` until close(), or until Python exits."""

    url: str

    def __init__(self, paths: Sequence[str], options: Mapping[str, object]) -> None:
        flags = [f"--{key.replace('_', '-')}={value}" for key, value in pairs_of(options)]
        self._process = subprocess.Popen(
            [COMMAND, "view", *flags, "--", *paths], stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8", errors="replace")
        self._is_closed = False
        atexit.register(self.close)
        assert self._process.stdout and self._process.stderr
        with self._process.stdout as output:
            self.url = output.readline().strip()
        if not self.url:
            atexit.unregister(self.close)
            with self._process.stderr as messages:
                message = messages.read().strip().replace("nspan: ", "", 1)
            raise (UsageError if self._process.wait() == _BAD_USAGE else InputError)(message)
        threading.Thread(target=self._pass_messages_on, daemon=True).start()

    def _pass_messages_on(self) -> None:
        """A notebook shows sys.stderr, but not the descriptor that a child would inherit."""
        assert self._process.stderr
        with self._process.stderr as messages:
            for line in messages:
                if not self._is_closed:  # it would say that it was interrupted
                    sys.stderr.write(line)

    def wait(self) -> None:
        """Blocks until Ctrl-C, so that a script does not end and take the viewer with it."""
        try:
            if self._process.wait() > 0:
                raise Error("the viewer failed; its message is on stderr")
        finally:
            self.close()

    def close(self) -> None:
        atexit.unregister(self.close)
        self._is_closed = True
        self._process.terminate()
        self._process.wait()

    def __enter__(self) -> Viewer:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<nspan viewer at {self.url}>"

    def _repr_html_(self) -> str:
        return f'<a href="{html.escape(self.url)}" target="_blank">Open the nspan viewer</a>'
