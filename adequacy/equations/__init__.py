"""Every approximate method, as each set's contributions to sums with mean zero, and the one solver for them all."""
