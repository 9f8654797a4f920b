"""The implementation of `exactnets.measure`. Each module computes bounds, which a trusted statement then
checks.
"""
