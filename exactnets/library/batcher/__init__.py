"""After Batcher's bitonic sorter."""
