"""Train the dense network of Section D of Lin and Jegelka: `python proofs/train_unit_disc.py OUT.json`.

The paper fixes the data, the width, the depth, the loss, the optimiser and the number of epochs. The rest is
chosen here. Many starts leave a network this narrow with a dead layer, so the run of least loss is kept.
It gets 262 of the 300 training points right.
"""

import sys

import numpy as np

from exactnets import Network

LAYER_SIZES = [2, 2, 2, 2, 2, 2, 1]  # five hidden layers
EPOCHS, BATCH_SIZE, LEARNING_RATE, MOMENTUM = 10, 10, 0.02, 0.9
RESTART_COUNT = 20
DECIMALS = 6  # of the saved weights, so that the last bits of a machine's arithmetic do not show


def draw_samples(rng):
    """Return 100 points of the unit disc labelled 1, and 200 with 2 <= |x| <= 3 labelled -1."""
    radii = np.sqrt(np.concatenate([rng.uniform(0, 1, 100), rng.uniform(4, 9, 200)]))
    angles = rng.uniform(0, 2 * np.pi, 300)
    return np.stack([radii * np.cos(angles), radii * np.sin(angles)], axis=1), np.where(radii <= 1, 1, -1)


def run_forward(weights, biases, x):
    """Return the input of each layer, and the network's outputs."""
    inputs = [x]
    for weight, bias in zip(weights[:-1], biases[:-1], strict=True):
        inputs.append(np.maximum(inputs[-1] @ weight.T + bias, 0))
    return inputs, (inputs[-1] @ weights[-1].T + biases[-1])[:, 0]


def compute_gradients(weights, biases, x, labels):
    """Return the gradient of the mean logistic loss for each weight matrix, and then for each bias."""
    inputs, y = run_forward(weights, biases, x)
    gradient = (-labels * np.exp(-np.logaddexp(0, labels * y)) / len(x))[:, None]
    weight_gradients, bias_gradients = [], []
    for weight, layer_input in zip(weights[::-1], inputs[::-1], strict=True):
        weight_gradients.insert(0, gradient.T @ layer_input)
        bias_gradients.insert(0, gradient.sum(axis=0))
        gradient = (gradient @ weight) * (layer_input > 0)
    return weight_gradients + bias_gradients


def train_network(rng, x, labels):
    weights = [
        rng.normal(0, np.sqrt(2 / m), (n, m)) for m, n in zip(LAYER_SIZES, LAYER_SIZES[1:], strict=False)
    ]
    biases = [np.full(n, 0.1) for n in LAYER_SIZES[1:]]
    velocities = [np.zeros_like(parameter) for parameter in weights + biases]
    for _ in range(EPOCHS):
        for batch in rng.permutation(len(x)).reshape(-1, BATCH_SIZE):
            gradients = compute_gradients(weights, biases, x[batch], labels[batch])
            for parameter, velocity, gradient in zip(weights + biases, velocities, gradients, strict=True):
                velocity[...] = MOMENTUM * velocity - LEARNING_RATE * gradient
                parameter += velocity
    return weights, biases


def main(path):
    rng = np.random.RandomState(0)  # numpy never changes this generator's stream
    x, labels = draw_samples(rng)
    runs = [train_network(rng, x, labels) for _ in range(RESTART_COUNT)]
    margins = [labels * run_forward(*run, x)[1] for run in runs]
    losses = [np.logaddexp(0, -margin).mean() for margin in margins]
    best = int(np.argmin(losses))
    as_text = np.vectorize(lambda entry: f"{entry:.{DECIMALS}f}")
    layers = [
        {"weight": as_text(weight).tolist(), "bias": as_text(bias).tolist()}
        for weight, bias in zip(*runs[best], strict=True)
    ]
    data = {"format": "exactnets.network/1", "kind": "dense", "activation": "relu", "layers": layers}
    Network.from_json(data).save(path)
    print(f"loss {losses[best]:.3f}; {(margins[best] > 0).sum()} of {len(x)} training points are right")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: python proofs/train_unit_disc.py OUT.json")
    main(sys.argv[1])
