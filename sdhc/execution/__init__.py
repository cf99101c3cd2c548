"""The executor, which every caller's runs go through, with its back ends and the store."""
