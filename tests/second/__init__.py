"""An independent certificate checker, and its comparison with the kernel. Run `python -m tests.second`."""
