"""Datasets, evaluation, comparison and the running of jobs."""
