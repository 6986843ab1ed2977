"""What a .nam model will take of the heap, and what linked firmware takes of flash and RAM."""
