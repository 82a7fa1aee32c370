"""Shows the thread pool to threadpoolctl, through which scikit-learn and others limit a process's threads."""

from __future__ import annotations

from threadpoolctl import LibController, register

from restride import _core

_MAX_THREADS = 1024


class Controller(LibController):  # type: ignore[misc]
    user_api = "restride"
    internal_api = "restride"
    filename_prefixes = ("_core.",)
    check_symbols = ("restride_python_extension",)

    def get_num_threads(self) -> int:
        return _core.info()["threads"]

    def set_num_threads(self, num_threads: int) -> None:
        # One limit goes to every library in the process, and the others take any number.
        _core.set_num_threads(min(max(num_threads, 1), _MAX_THREADS))

    def get_version(self) -> str:
        return _core.__version__


register(Controller)
