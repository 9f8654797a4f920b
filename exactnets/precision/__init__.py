"""Networks in finite precision. Nothing here is part of a proof."""

from .evaluation import evaluate

__all__ = ["evaluate"]
