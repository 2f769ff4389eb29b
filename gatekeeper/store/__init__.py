"""Run records, calibrations and the cache."""
