"""What users run, one module or package each."""
