"""`isac-gym validate`: the simulator measured against theory and reference figures."""
