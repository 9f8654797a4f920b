"""The statements for all parameters in certificate format 1, which only saved certificates use."""
