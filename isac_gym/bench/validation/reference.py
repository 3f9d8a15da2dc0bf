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

#: Rapp's amplifier on a Gaussian signal with a flat spectrum, by numerical integration. For each
#: smoothness: the ACLR in dB, the EVM in the band in percent, and the output back-off in dB.
RAPP_INPUTS_DB = (0, 2, 4, 6, 8, 10)
RAPP = {
    2: (
        (21.34, 23.98, 27.37, 31.63, 36.85, 43.01),
        (18.166, 13.536, 9.205, 5.622, 3.058, 1.49),
        (2.69, 3.72, 5.01, 6.54, 8.26, 10.12),
    ),
    3: (
        (21.08, 24.03, 28.02, 33.38, 40.43, 49.29),
        (18.763, 13.465, 8.471, 4.492, 1.943, 0.681),
        (2.35, 3.37, 4.7, 6.3, 8.1, 10.03),
    ),
}
#: The least output back-off that meets each ACLR, simulated with 1,272 subcarriers: by smoothness,
#: waveform and bits a symbol.
RAPP_GRID = Grid(samples=2048, occupied=1272, blocks=16, cp=144, pilots=0)
RAPP_ACLRS_DB = (28, 30, 45)
RAPP_BACK_OFFS_DB = {
    2: {
        "ofdm": {4: (5.3, 6.0, 10.7)},
        "dft-s-ofdm": {2: (3.3, 4.0, 8.3), 4: (4.0, 4.6, 9.0), 6: (4.1, 4.7, 9.1)},
    },
    3: {
        "ofdm": {4: (4.7, 5.3, 9.2)},
        "dft-s-ofdm": {2: (2.7, 3.3, 6.6), 4: (3.4, 3.9, 7.3), 6: (3.5, 4.0, 7.4)},
    },
}

#: QPSK in the set-up of Thaj and Viterbo's OTFS package, 1,500 frames a point: EVA with one ray a
#: tap and delays rounded to samples, at 500 km/h and 4 GHz. "ep" makes three passes.
DETECTOR_GRID = Grid(samples=64, occupied=64, blocks=16, cp=4, pilots=0)
DETECTOR_SPACING_HZ, DETECTOR_DOPPLER_HZ = 15e3, 1853.0
DETECTOR_SNRS_DB = (5, 10, 15, 20)
#: (waveform, equaliser): the BER at each SNR, and its standard error.
DETECTOR_BER = {
    ("ofdm", "lmmse"): ((0.1076, 0.04222, 0.01374, 0.003857), (0.0013, 0.00079, 0.00034, 0.00012)),
    ("otfs", "lmmse"): (
        (0.1008, 0.02892, 0.003873, 0.0002063),
        (0.0014, 0.00079, 0.00024, 3.3e-05),
    ),
    ("otfs", "ep"): ((0.08771, 0.01474, 0.0007778, 8.333e-06), (0.0015, 0.0007, 0.00012, 3.1e-06)),
}
