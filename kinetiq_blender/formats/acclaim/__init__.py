"""Acclaim files: a skeleton in an .asf, and its motions in .amc files."""
