"""The physical layer: samples, channels, receivers and radar.

    bits -> symbols -> samples                                  transmitter.py, waveforms/
                         |                                      pilots.py, amplifier.py
          +--------------+----------------+
          v                               v
    each user's paths, and noise     echoes, and noise          channel.py
          v                               v
    timing -> FFT -> estimate        range filter -> Doppler    receiver/, radar/
          v                               v
    equalise -> despread -> demap    map -> detections
          v                               v
    a record for each user           a record for each target   link.py, radar/sensing.py

Signals are stacks (`numerics/tiles.py`) whose rows are samples, bins or symbols and whose columns
are a frame's blocks. An occupied bin has unit mean power, so its noise power is 1 / SNR.
`tests/reference/` has the same chain in plain NumPy: read that first, and start new physics there.
"""
