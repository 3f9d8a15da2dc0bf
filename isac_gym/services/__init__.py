"""What remembers a base station's actions: its queues, tracks, energy and waveform in use.

    arrive:  bursts join the queues -> tracks are predicted -> observe
    serve:   refill and pay -> send, earliest deadline first -> update tracks -> score

`station` joins the parts. Only `scoring` is given the users' true positions.
"""
