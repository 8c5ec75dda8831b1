"""The compiled kernels. They work on bytes in memory and never open a file."""
