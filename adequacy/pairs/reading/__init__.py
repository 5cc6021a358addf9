"""Files and frames to `Pairs`. Nothing here knows any statistics."""
