"""The training engine. Start at `loop.train`, which groups `Job`s into `Stack`s and feeds them batches."""
