"""What a run from Python costs, beside a loop that calls the same kernels on arrays that it has ready.

cd bench && python -m planner.overhead
"""

import timeit
from collections.abc import Callable

import numpy as np

import restride as rs

SHAPE = (4, 4)


def chain(length: int) -> rs.Schedule:
    graph = rs.Graph()
    x = graph.input("x", SHAPE, np.float32)
    for _ in range(length):
        x = graph.kernel("negate", np.negative, [x], rs.Output(SHAPE, np.float32))
    graph.output("y", x)
    return graph.plan()


def microseconds(call: Callable[[], object], length: int) -> float:
    number = max(1, 20_000 // length)
    return min(timeit.repeat(call, number=number, repeat=7)) / number * 1e6


def print_row(length: int) -> None:
    x, y = np.zeros((2, *SHAPE), np.float32)
    inputs, out, runner = {"x": x}, {"y": y}, chain(length).runner()

    def loop() -> None:
        for _ in range(length):
            np.negative(x, y)

    times = (microseconds(call, length) for call in (lambda: runner.run(inputs, out), loop))
    print(f"| {length:,} | {' | '.join(f'{time:,.2f}' for time in times)} |")


def main() -> None:
    print("| kernels | run, us | loop, us |\n| ---: | ---: | ---: |")
    for length in (1, 100, 10_000):
        print_row(length)


if __name__ == "__main__":
    main()
