"""Numerical kernels. Floating-point methods give candidates, and exact arithmetic verifies them."""
