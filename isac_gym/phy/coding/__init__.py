"""5G NR's channel code for data (3GPP TS 38.212), and the choice of its rate.

    payload -> CRC -> code blocks, each with a CRC                 crc.py, transport.py
                         v
                   LDPC codewords                                  encoder.py
                         v
                   rate matching and interleaving -> coded bits    matching.py
                         :
    payload <- CRCs <- layered decoding <- soft bits               decoder.py

`plan.py` works out every size beforehand, `mapping.py` and `frames.py` join the code to the modem,
and `adaptation.py` chooses its rate. A bit takes one byte. A soft bit is a byte too:
log(P(0) / P(1)) in steps of 1 / `decoder.STEPS_PER_NAT`. `tests/reference/coding.py` has the same
chain in plain NumPy.
"""
