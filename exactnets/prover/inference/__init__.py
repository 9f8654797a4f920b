"""Inference of loop invariants: guess candidates from traces, filter them by Houdini, and write them as text.

Nothing here is trusted. The annotated text is proved again, as if the user had written it.
"""
