"""From the Python of a claim to the goals that imply it. This is trusted too, and `crosscheck` tests it."""
