"""What the commands do, as plain functions: targets, decoding and analysis put together."""
