"""The physical layer: samples, channels, receivers and radar."""
