"""Who is the host, and what a visitor may do."""
