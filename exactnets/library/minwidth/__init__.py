"""Kim, Min and Park, "Minimum width for universal approximation using ReLU networks on compact domain"."""
