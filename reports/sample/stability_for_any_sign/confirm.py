"""Confirms in ball arithmetic that the claim is false. Run it in the folder where the check ran."""

from omdcheck.verify import prove_false

# Each float stands for its exact binary value, and a point of the simplex is divided by its sum.
case = {
    'x': [1.0, 1.0],
    'g': [0.0, -1.0],
    'eta': 1.0,
}
print(prove_false('examples/claims.py:stability_for_any_sign', case))
