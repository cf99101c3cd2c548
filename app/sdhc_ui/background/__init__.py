"""Work that pages ask for, and the queue in which visitors take turns."""
