"""One link, one transmitter or one radar on a test bench, run by the environment's kernels."""
