"""Where the time went in NVIDIA Nsight captures.

    run = nspan.open("run.nsys-rep")
    run.report("cuda_gpu_kern_sum", time="1s/2s")
    run.spans(kind="kernel").to_pandas()
"""
from ._errors import Error, InputError, NotCapturedNote, NotDecodedError, Note, UsageError
from ._library import version as _version
from ._run import Run, catalogue, diff, open
from ._tables import Table, Tables
from ._viewer import Viewer

__all__ = ["Error", "InputError", "NotCapturedNote", "NotDecodedError", "Note", "Run", "Table",
           "Tables", "UsageError", "Viewer", "catalogue", "diff", "open"]
__version__ = _version()

for _name in __all__:  # so that tracebacks and help() show the public names
    globals()[_name].__module__ = __name__
