"""Photographs: Canine-BG, and a folder of the user's own."""
