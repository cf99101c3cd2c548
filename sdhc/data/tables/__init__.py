"""The user's own tables: from a file to features, a target and a nuisance."""
