"""The paper's definitions, which its statements cite. They are trusted."""
