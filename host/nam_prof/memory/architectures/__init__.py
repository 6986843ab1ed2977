"""One module per kind of model: what NeuralAmpModelerCore reads, refuses and allocates for it.

Each `read` checks a configuration and returns a `Model`, whose `heap` lists the allocations that
the library's constructor, `Reset` and `process` leave behind.
"""
