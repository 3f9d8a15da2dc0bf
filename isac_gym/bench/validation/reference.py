"""Figures from independent simulations, which share no code with this one."""

from isac_gym.config import Grid

#: Uncoded OFDM simulated with Sionna 2.2.0, 40,000 frames a point: TDL-A at 300 ns with delays
#: rounded to whole samples, 20 sinusoids a tap, and division by the true channel averaged over the
#: FFT window. Its 64 subcarriers, 30 kHz apart, are all in use, and the prefix has 16 samples.
SIONNA_GRID = Grid(samples=64, occupied=64, blocks=16, cp=16, pilots=0)
SIONNA_SPACING_HZ, SIONNA_DELAY_SPREAD_S = 30e3, 300e-9
SIONNA_SNRS_DB = (0, 10, 20, 30)
#: (modulation, largest Doppler over the spacing): the BER at each SNR, and its standard error.
SIONNA_BER = {
    ("qpsk", 0.0): (
        (0.21084, 0.04335, 0.0049396, 0.00049873),
        (0.00046, 0.00026, 5.7e-05, 1.1e-05),
    ),
    ("16qam", 0.0): ((0.32026, 0.11976, 0.018524, 0.0019712), (0.00037, 0.00039, 0.00014, 2.7e-05)),
    ("qpsk", 0.05): (
        (0.21137, 0.044831, 0.0068435, 0.002494),
        (0.00045, 0.00025, 6.3e-05, 3.1e-05),
    ),
    ("16qam", 0.05): ((0.32059, 0.12295, 0.02534, 0.0096795), (0.00037, 0.00039, 0.00016, 8.3e-05)),
    ("qpsk", 0.2): ((0.22372, 0.068424, 0.033445, 0.029474), (0.00035, 0.00023, 0.00015, 0.00014)),
    ("16qam", 0.2): ((0.33074, 0.16235, 0.092533, 0.082201), (0.00028, 0.00029, 0.00023, 0.00022)),
}

#: The PAPR that one block in 1,000 exceeds: QPSK, 64 subcarriers by 16 blocks, oversampled 4 times.
PAPR_DB = {"ofdm": 10.7, "ocdm": 10.7, "otfs": 10.4, "sc": 5.3, "sc(rolloff=0.35)": 3.9, "fmcw": 0}

#: The mean range-Doppler sidelobe of the periodic matched filter, on that grid with no window.
#: They are 1 / NM for a spread waveform, and (kurtosis - 1) / NM for OFDM (arXiv 2407.06691).
SIDELOBE_DB = {
    ("ofdm", "16qam"): -35.1,
    ("ocdm", "qpsk"): -30.1,
    ("otfs", "qpsk"): -30.1,
    ("afdm", "qpsk"): -30.1,
    ("sc(rolloff=0)", "qpsk"): -30.1,
}
