"""The one core that everything calls: cell + waveform + seed -> metrics."""
