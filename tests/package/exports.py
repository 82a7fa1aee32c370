"""Checks that an installed shared library exports what its headers declare and nothing else."""

import re
import subprocess
import sys
from pathlib import Path


def exported_symbols(library: Path) -> list[str]:
    command = ["nm", "--dynamic", "--defined-only", "--demangle", "--format=just-symbols", str(library)]
    return subprocess.check_output(command, text=True).splitlines()


def owner_of(symbol: str) -> str | None:
    """The function or class that a header would have to declare. None for anything nested deeper."""
    name = re.sub(r"^(typeinfo|typeinfo name|vtable) for |\[abi:\w+\]", "", symbol).partition("(")[0]
    match = re.fullmatch(r"(restride_\w+)|restride::(\w+|operator\W+)(::(~?\w+|operator[^:]*))?", name)
    return match and (match[1] or match[2])


def main() -> None:
    prefix = Path(sys.argv[1])
    library = prefix / "lib/librestride.so"
    headers = "".join(header.read_text() for header in prefix.glob("include/restride/*.h"))
    classes = set(re.findall(r"(?:class|struct) RESTRIDE_API (\w+)", headers))
    functions = set(
        re.findall(r"^ *(?:friend )?RESTRIDE_API [^(;]*?(\w+|operator\W+)\(", headers, re.MULTILINE)
    )

    owners = {symbol: owner_of(symbol) for symbol in exported_symbols(library)}
    faults = [
        f"exported but not public: {name}" for name in owners if owners[name] not in classes | functions
    ]
    faults += [f"public but not exported: {name}" for name in sorted(functions - set(owners.values()))]
    if "libhwy" in subprocess.check_output(["readelf", "--dynamic", str(library)], text=True):
        faults.append("it needs Highway at run time")
    if faults:
        sys.exit("\n".join(faults))
    print(f"ok: all {len(owners)} exported symbols are public")


if __name__ == "__main__":
    main()
