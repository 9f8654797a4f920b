"""The ONNX importer. It interprets a graph symbolically, on tensors of affine forms."""
