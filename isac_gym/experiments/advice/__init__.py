"""`isac-gym select`: which waveform to use in given scenarios."""
