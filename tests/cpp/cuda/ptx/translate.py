"""Turns the first kernel in a file of PTX into C++ for the emulator: translate.py KERNEL.ptx OUT.cc

It knows only the instructions that this kernel needs, and stops at any other.
"""

import re
import sys
from collections import defaultdict
from pathlib import Path

TYPES = {"pred": "bool", "f32": "float", "f64": "double", "f16": "uint16_t", "bf16": "uint16_t"}
for bits in 8, 16, 32, 64:
    TYPES |= {f"s{bits}": f"int{bits}_t", f"u{bits}": f"uint{bits}_t", f"b{bits}": f"uint{bits}_t"}

COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}

# By the instruction without its type, or else with it.
FORMULAS = {
    "mov": "{0}",
    "cvta.to.global": "{0}",
    "add": "{0} + {1}",
    "sub": "{0} - {1}",
    "neg": "-{0}",
    "mul.lo": "{0} * {1}",
    "mad.lo": "{0} * {1} + {2}",
    "mul.wide": "wide({0}) * {1}",
    "mul.hi": "wide({0}) * {1} >> 8 * sizeof({0})",
    "min": "std::min({0}, {1})",
    "max": "std::max({0}, {1})",
    "and": "{0} & {1}",
    "or": "{0} | {1}",
    "xor": "{0} ^ {1}",
    "not.pred": "!{0}",
    "not": "~{0}",
    "clz": "std::countl_zero({0})",
    "shl": "shift_left({0}, {1})",
    "shr": "shift_right({0}, {1})",
    "shf.r.wrap": "(wide({1}) << 32 | {0}) >> {2} % 32",
    "bfi": "insert_bits({0}, {1}, {2}, {3})",
    "prmt": "permute({0}, {1}, {2})",
    "selp": "{2} ? {0} : {1}",
    "cvt.f32.f16": "from_half({0})",
    "cvt.rn.f16.f32": "to_half({0})",
    "cvt.rn.bf16.f32": "to_bfloat({0})",
    **{f"setp.{name}": "{0} " + sign + " {1}" for name, sign in COMPARISONS.items()},
}

LOADS = {
    "param": "thread.parameter",
    "global": "thread.table",
    "global.nc": "machine.load",
    "shared": "machine.shared",
}
STORES = {"global": "machine.store", "shared": "machine.share"}

REGISTER = re.compile(r"%([a-z]+)\d+\w*")


def statements_of(ptx: str) -> list[str]:
    """Labels, declarations and instructions. Registers of inner scopes get names of their own."""
    body = re.sub(r"//.*", "", re.search(r"\.entry.*?^\{$(.*?)^\}$", ptx, re.S | re.M)[1])

    def rename(scope: re.Match[str]) -> str:
        text = scope[1]
        for name in re.findall(r"\.reg \S+\s+(%\w+);", text):
            text = re.sub(rf"{name}\b", f"{name}_inner", text)
        return text

    body = re.sub(r"^\s*\{\s*$(.*?)^\s*\}\s*$", rename, body, flags=re.S | re.M)
    return [line.strip() for line in re.sub(r"^(\$\w+:)", r"\1;", body, flags=re.M).split(";")[:-1]]


def source_of(operand: str) -> str:
    if operand.startswith("_Z"):  # the parameters or shared memory, each alone in its space
        return "0"
    if re.fullmatch("0[fd][0-9A-F]+", operand):
        return f"0x{operand[2:]}U"
    return {"%tid.x": "thread.number", "%ctaid.x": "thread.block"}.get(operand, operand.lstrip("%"))


def access(parts: list[str], operands: list[str]) -> str:
    is_load = parts[0] == "ld"
    data, address = operands if is_load else reversed(operands)
    registers = [source_of(name) for name in re.split(r",\s*", data.strip("{}"))]
    base, _, offset = address.strip("[]").partition("+")
    where = f"{source_of(base)} + {offset or 0}"
    space = ".".join(part for part in parts[1:-1] if part not in ("v2", "v4"))
    element = TYPES[parts[-1].replace("f", "b")]
    vector = f"Vector<{element}, {len(registers)}>"
    if is_load:
        moves = " ".join(f"{name} = v.at[{i}];" for i, name in enumerate(registers))
        return f"const auto v = {LOADS[space]}<{vector}>({where}); {moves}"
    values = ", ".join(f"as<{element}>({name})" for name in registers)
    return f"{STORES[space]}({where}, {vector}{{{{{values}}}}});"


def move_parts(bits: int, target: str, source: str) -> str:
    """A `mov` that packs or unpacks two halves."""
    low, high = (source_of(name) for name in re.findall(r"%\w+", target if "{" in target else source))
    if "{" in target:
        return f"{low} = {source_of(source)}; {high} = {source_of(source)} >> {bits // 2};"
    return f"{source_of(target)} = wide({high}) << {bits // 2} | {low};"


def compute(parts: list[str], operands: list[str]) -> str:
    if parts[0] == "mov" and "{" in "".join(operands):
        return move_parts(int(parts[1][1:]), *operands)
    formula = FORMULAS.get(".".join(parts)) or FORMULAS.get(".".join(parts[:-1]))
    if formula is None and parts[:-2] in (["cvt"], ["cvt", "rn"]):
        formula = f"static_cast<{TYPES[parts[-2]]}>({{0}})"
    if formula is None:
        sys.exit(f"translate.py: {'.'.join(parts)} is not known")
    values = [f"as<{TYPES[parts[-1]]}>({source_of(operand)})" for operand in operands[1:]]
    if parts[0] in ("shl", "shr", "selp"):  # the last operand has a type of its own
        values[-1] = source_of(operands[-1])
    return f"{source_of(operands[0])} = to_register({formula.format(*values)});"


def instruction(opcode: str, operands: list[str], number: int) -> str:
    parts = opcode.split(".")
    if parts[0] == "ret":
        return "return 0;"
    if parts[0] == "bra":
        return f"goto {operands[0][1:]};"
    if opcode == "bar.sync":
        return f"return {number}; case {number}:;"
    if opcode == "bar.red.or.pred":
        result, _, vote = map(source_of, operands)
        return f"thread.vote = {vote}; return {number}; case {number}: {result} = thread.vote;"
    return access(parts, operands) if parts[0] in ("ld", "st") else compute(parts, operands)


def translate(ptx: str) -> str:
    types, code = {}, []
    # A register that stays within one straight stretch of code need not outlast a barrier.
    stretches_of, stretch = defaultdict(set), 0
    for number, statement in enumerate(statements_of(ptx), 1):
        if declared := re.match(r"\.reg \.(\w+)\s+%([a-z]+)", statement):
            types[declared[2]] = TYPES[declared[1].replace("f", "b")]
        elif statement.endswith(":"):
            code.append(f"{statement[1:]};")
            stretch += 1
        elif not statement.startswith((".shared", ".pragma")):
            guard, opcode, rest = re.fullmatch(r"(?:@(\S+)\s+)?(\S+)\s*(.*)", statement, re.S).groups()
            text = instruction(opcode, re.findall(r"\{.*?\}|[^,\s]+", rest), number)
            code.append(f"if ({guard.replace('%', '')}) {{ {text} }}" if guard else f"{{ {text} }}")
            for register in REGISTER.finditer(statement):
                stretches_of[register[0][1:], register[1]] |= {stretch, stretch + opcode.startswith("bar")}
            stretch += opcode.startswith("bar")

    def declare(is_kept: bool) -> list[str]:
        return [
            f"{types[kind]} {name};" for (name, kind), at in stretches_of.items() if (len(at) > 1) == is_kept
        ]

    return "\n".join(
        [
            '#include "ptx/threads.h"',
            "namespace restride::cuda {",
            "struct Registers {",
            *declare(is_kept=True),
            "int resume(CheckedMachine& machine, PtxThread& thread) {",
            *declare(is_kept=False),
            "switch (thread.barrier) { default:",
            *code,
            "} return 0; } };",
            "void run_ptx(CheckedMachine& machine, const Grid& grid, uint32_t block) {",
            "run_threads<Registers>(machine, grid, block); } }\n",
        ]
    )


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(translate(Path(sys.argv[1]).read_text()))
