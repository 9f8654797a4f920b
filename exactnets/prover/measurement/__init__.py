"""Untrusted searches behind `exactnets.measure`: bisection trees for error bounds, and local maxima."""
