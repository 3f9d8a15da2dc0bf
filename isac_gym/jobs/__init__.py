"""Running work: workers, progress, provenance and output directories."""
