"""Steps for the search to try. Nothing here is trusted, since the checker replays each proof."""
