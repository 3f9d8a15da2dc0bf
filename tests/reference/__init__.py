"""The whole chain in plain NumPy, one equation a function. Every kernel is tested against it.

Read the files in this order: transmitter, amplifier, channel, timing, estimator, equalisers,
demapper, pilots, coding, radar.
Time is in samples and frequency in bins. The last axis of an array is the block, N is the number of
samples in a block without its prefix, and an occupied bin has unit mean power. Equation numbers are
the paper's. A `layout` (`isac_gym.phy.layout`) holds a waveform's matrices and its pilots.
"""
