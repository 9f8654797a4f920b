"""`python -m tests.benchmarks.convolution` loads convolutional networks of 784 inputs, as whole processes."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.importers.test_onnx import draw_weights, make_model, make_node, save_model

LOAD_SCRIPT = """import sys, exactnets
try: print(exactnets.load_network(sys.argv[1]))
except exactnets.BadInput as error: print(error)"""


def build_classifier(first_channels, second_channels):
    nodes = [
        make_node("Conv", "x,w1,b1", "c1"),
        make_node("Relu", "c1", "r1"),
        make_node("MaxPool", "r1", "p1", kernel_shape=[2, 2], strides=[2, 2]),
        make_node("Conv", "p1,w2,b2", "c2"),
        make_node("Relu", "c2", "r2"),
        make_node("MaxPool", "r2", "p2", kernel_shape=[2, 2], strides=[2, 2]),
        make_node("Flatten", "p2", "f"),
        make_node("Gemm", "f,w3", "y"),
    ]
    sizes = {
        "w1": (first_channels, 1, 5, 5),
        "b1": [first_channels],
        "w2": (second_channels, first_channels, 5, 5),
        "b2": [second_channels],
    }
    return make_model(
        [1, 1, 28, 28],
        nodes,
        w3=draw_weights(16 * second_channels, 10),
        **{k: draw_weights(*v) for k, v in sizes.items()},
    )


if __name__ == "__main__":
    for channels in ((6, 16), (32, 64)):
        with TemporaryDirectory() as directory:
            process = subprocess.Popen(
                [sys.executable, "-c", LOAD_SCRIPT, save_model(build_classifier(*channels), Path(directory))]
            )
            usage = os.wait4(process.pid, 0)[2]
        print(f"{channels} channels: {usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss // 1024} MiB")
