"""For gdb on x86-64: steps through a call in a fresh tick, and lists the cache lines it touches.

    gdb -batch -x bench/trace/lines.py --args build/bin/sleet-traced-call 'machine=1 registry=DIR'

A second argument, `stream` or `inline`, traces a stream's call in place of sleet_next.

The call shown is the median of several. The stack is left out. The caller's own GOT slot is listed
apart: any call into a shared library reads one, and with libsleet.a there is none. The counts of
code and instructions include the call site.

Some calls never end under single steps. The vDSO's clock_gettime, for one, starts again whenever
the kernel has updated the time. So a call that outlasts STEPS_MAX is left to finish at full speed,
and ranks as the longest.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import gdb

LINE, PAGE = 64, 4096
STEPS_MAX = 300  # the quick path takes about 100
RSEQ_CS_OFFSET = 8
WIDTHS = {"BYTE": 1, "WORD": 2, "DWORD": 4, "QWORD": 8, "XMMWORD": 16, "YMMWORD": 32, "ZMMWORD": 64}
OPERAND = re.compile(r"(\w+) PTR (\w\w:)?(?:\[([^]]+)\]|(0x[0-9a-f]+))")


@dataclass
class Trace:
    ended: bool = False
    steps: int = 0
    code: set[int] = field(default_factory=set)
    # From each line to the place that first touched it.
    data: dict[int, str] = field(default_factory=dict)
    callers: dict[int, str] = field(default_factory=dict)


def value(expression: str) -> int:
    return int(gdb.parse_and_eval(f"(unsigned long)({expression})"))


def lines_of(address: int, length: int) -> range:
    return range(address - address % LINE, address + length, LINE)


def data_lines(instruction: str, next_pc: int) -> Iterator[int]:
    """gdb gives an operand a width only where memory is meant, so lea has none."""
    if "nop" in instruction.partition("PTR")[0]:
        return
    for width, segment, terms, constant in OPERAND.findall(instruction):
        terms = re.sub(r"\br\w+", r"(long)$\g<0>", terms.replace("rip", str(next_pc)))
        address = value((terms or constant) + ("+$fs_base" if segment == "fs:" else ""))
        yield from lines_of(address, WIDTHS[width])


def step(instruction: str) -> None:
    # A step is a preemption, so the kernel would restart the sequence for ever. It does not once
    # the descriptor is cleared, and no other thread mints.
    rseq_cs = f"$fs_base + *(long *)&__rseq_offset + {RSEQ_CS_OFFSET}"
    gdb.execute(f"set var *(long *)({rseq_cs}) = 0")
    gdb.execute("stepi", to_string=True)
    if instruction.startswith("rdtsc"):
        count = value("*(long *)&count_at_call")
        gdb.execute(f"set var $rax = {count & 0xFFFFFFFF}")
        gdb.execute(f"set var $rdx = {count >> 32}")


def place_of(pc: int) -> str:
    source = gdb.find_pc_line(pc)
    if source.symtab:
        return f"{source.symtab.filename.rpartition('/')[2]}:{source.line}"
    return str(gdb.execute(f"info symbol {pc}", to_string=True)).partition(" in section")[0]


def trace_call() -> Trace:
    trace, top = Trace(), value("$sp")
    for _ in range(STEPS_MAX):
        trace.ended = value("$sp") > top
        if trace.ended:
            break
        pc = value("$pc")
        (decoded,) = gdb.selected_frame().architecture().disassemble(pc)
        enters_library = not gdb.solib_name(pc) and re.search(r"\b(call|jmp)\b", decoded["asm"])
        for line in data_lines(decoded["asm"], pc + decoded["length"]):
            if abs(line - top) > 16 * PAGE:
                lines = trace.callers if enters_library else trace.data
                lines.setdefault(line, f"{place_of(pc)}: {decoded['asm'].partition('#')[0]}")
        trace.code.update(lines_of(pc, decoded["length"]))
        trace.steps += 1
        step(decoded["asm"])
    return trace


def trace_all() -> list[Trace]:
    for setting in (
        "disassembly-flavor intel",
        "suppress-cli-notifications on",
        "print thread-events off",
        "debuginfod enabled off",
    ):
        gdb.execute(f"set {setting}")
    for call in ("next", "stream", "inline"):
        gdb.Breakpoint(f"*traced_{call}", internal=True).silent = True
    traces = []
    gdb.execute("run")
    while gdb.selected_inferior().pid:
        gdb.execute("set scheduler-locking on")
        traces.append(trace_call())
        gdb.execute("set scheduler-locking off")
        gdb.execute("continue")
    if value("$_exitcode"):
        raise RuntimeError("the traced program failed")
    return traces


def report(trace: Trace) -> None:
    if not trace.ended:
        print(f"most calls left the quick path: they took over {STEPS_MAX} instructions")
        gdb.execute("quit 1")
    for line, place in trace.callers.items():
        print(f"caller's {line:#x} {place}")
    for line, place in trace.data.items():
        print(f"data     {line:#x} {place}")
    counts = {
        "data_lines": len(trace.data),
        "data_pages": len({line // PAGE for line in trace.data}),
        "caller_lines": len(trace.callers),
        "code_lines": len(trace.code),
        "code_pages": len({line // PAGE for line in trace.code}),
        "instructions": trace.steps,
    }
    print(json.dumps(counts))


TRACES = sorted(trace_all(), key=lambda each: (not each.ended, len(each.data)))
report(TRACES[len(TRACES) // 2])
