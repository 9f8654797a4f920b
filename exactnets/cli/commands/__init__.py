"""One module for each command. A module's docstring is the help text of its command."""
