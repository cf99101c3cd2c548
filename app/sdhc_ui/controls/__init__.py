"""Widgets, and the link that holds their values."""
