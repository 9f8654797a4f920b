"""The paper's definitions, shared by its statements. They are trusted, and import only trusted code."""
