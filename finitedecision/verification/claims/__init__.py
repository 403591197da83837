"""One module for each value of `claim.kind`."""
