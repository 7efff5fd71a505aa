"""Confirms in ball arithmetic that the claim is false. Run it in the folder where the check ran."""

from omdcheck.verify import prove_false

# Each float stands for its exact binary value, and a point of the simplex is divided by its sum.
case = {
    'psi': ['Tsallis', 1.0],
    'onto': [0.5, 1.0],
    'y': [2, 1],
    'arm': 0,
}
print(prove_false('claims.py:projection_moves_nothing', case))
