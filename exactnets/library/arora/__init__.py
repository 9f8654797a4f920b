"""After Arora, Basu, Mianjy and Mukherjee (2018)."""
