"""Plotting utilities. Pictures may use floating-point samples, and are never part of a proof."""
