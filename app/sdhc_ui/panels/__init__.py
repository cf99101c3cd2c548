"""The pieces that pages draw."""
