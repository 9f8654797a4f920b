"""The implementation of the public functions: parse the input, build, prove, and run the trusted checker."""
