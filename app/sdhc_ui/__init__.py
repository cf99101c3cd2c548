"""What the pages share: links, controls, background work, and the pieces that they draw."""
