"""Wall time and peak memory of any command: python benchmarks/command.py compare --full"""

import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil


def measure(*arguments, **popen_options):
    """Seconds, and the peak in bytes of the resident memory summed over all its processes."""
    command = [Path(sys.executable).with_name("isac-gym"), *map(str, arguments)]
    peak_bytes, start = 0, time.perf_counter()
    process = psutil.Popen(command, **popen_options)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak_bytes = max(peak_bytes, sum(each.memory_info().rss for each in family))
        time.sleep(0.2)
    if process.returncode:
        sys.exit(process.returncode)
    return time.perf_counter() - start, peak_bytes


if __name__ == "__main__":
    seconds, peak_bytes = measure(*sys.argv[1:])
    print(f"{seconds:.0f} s, peak memory {peak_bytes / 1e6:.0f} MB")
