"""How the benchmarks time a call."""

import statistics
import time


def median_s(call, prepare=lambda: None, budget_s=0.5):
    """The median wall time of `call`, after one warm-up. `prepare` runs untimed before each."""
    prepare()
    call()
    times, deadline = [], time.perf_counter() + budget_s
    while len(times) < 5 or time.perf_counter() < deadline:
        prepare()
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)
