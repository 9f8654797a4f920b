"""Lin and Jegelka, "ResNet with one-neuron hidden layers is a Universal Approximator", supplement."""
