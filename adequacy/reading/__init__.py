"""Files and frames to `Pairs`. A library makes a `Frame`, and `validation` makes that into pairs."""
