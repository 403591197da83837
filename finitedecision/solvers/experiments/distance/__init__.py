"""The linear program of the deficiency, for the likelihoods A and B:

    minimise t  subject to  A·K − S + U = B,  Σ_y K(y | x) = 1,  Σ_y S(θ, y) ≤ t,  K, S, U ≥ 0.

Its dual has a prior π and weighted losses 0 ≤ L(θ, y) ≤ π(θ). The equations of the cells (θ, y) of
one outcome y form a block, and only the two sums link the blocks. Eliminating each block leaves a
Schur complement of the order of those sums (Lasdon 1970). Arrays have a row for each y.
"""
