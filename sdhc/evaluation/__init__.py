"""Scores of trained models and of discovered modes."""
