"""The physical layer: samples, channels, receivers and radar.

    random bits, or a payload in NR's LDPC code                 coding/
                         v
    symbols and pilots -> samples                               transmitter.py, waveforms/,
                         v                                      layout.py, pilots.py
    amplifier: ideal, or Rapp's and a receive filter            amplifier.py, back_off.py
          +--------------+----------------+
          v                               v
    each user's paths, and noise     echoes at each element     channel.py
          v                               v
    timing -> FFT -> estimate        range filter -> Doppler    receiver/, radar/
          v                               v
    equalise: one-tap, LMMSE or EP   beams -> detections
          v                               v
    demap, or soft bits -> decode    matched with the truth
          v                               v
    a record for each user           a record for each target   link.py, radar/sensing.py

`transceiver.py` builds a waveform's tables for all of these. `papr.py` measures its peaks, and
`costs.py` counts its latency and energy.

Signals are stacks (`numerics/tiles.py`) whose rows are samples, bins or symbols and whose columns
are a frame's blocks. An occupied bin has unit mean power, so its noise power is 1 / SNR.
`tests/reference/` has the same chain in plain NumPy: read that first, and start new physics there.
"""
