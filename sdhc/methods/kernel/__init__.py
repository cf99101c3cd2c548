"""A learner for tables: kernel ridge regression, with or without our correction for a hidden correlation."""
