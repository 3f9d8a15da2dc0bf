"""The base station's radar.

design.py     its tables, from a config
array.py      the circular array that receives
scan.py       echoes and noise -> a range-Doppler map for each element
sensing.py    one dwell of a cell, and the sensing metrics
cfar.py       maps -> beams -> peaks above the threshold
detection.py  peaks -> detections in range, speed and bearing, with no knowledge of the truth
matching.py   detections against the truth -> the detection metrics
"""
