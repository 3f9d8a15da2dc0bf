"""The base station's radar: echoes, maps and detection."""
