"""The installed extension brings all that it needs, and keeps it to itself."""

import re
import subprocess

from restride import _core


def test_it_needs_only_the_c_and_cxx_runtimes():
    dynamic = subprocess.check_output(["readelf", "--dynamic", _core.__file__], text=True)
    needed = set(re.findall(r"\(NEEDED\).*\[(lib[^.]+)", dynamic))
    assert "libc" in needed
    assert needed <= {
        "libc",
        "libm",
        "libdl",
        "librt",
        "libpthread",
        "libgcc_s",
        "libstdc++",
        "libc++",
        "libc++abi",
    }


def test_it_exports_none_of_the_library():
    symbols = subprocess.check_output(["nm", "--dynamic", "--defined-only", "-C", _core.__file__], text=True)
    assert "PyInit__core" in symbols
    assert not re.findall(r" T (?:restride::|cuda).*", symbols)
