"""Results across commits: their CSV, their store, and the rules that judge them."""
