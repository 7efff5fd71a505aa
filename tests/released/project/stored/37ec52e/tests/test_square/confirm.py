"""Confirms in ball arithmetic that the claim is false. Run it in the folder where the check ran."""

from omdcheck.verify import prove_false

# Each float stands for its exact binary value, and a point of the simplex is divided by its sum.
case = {
    't': 0.5,
}
print(prove_false('suite.py:test_square', case))
