"""Confirms in ball arithmetic that the claim is false. Run it in the folder where the check ran."""

from omdcheck.verify import prove_false

# Each float stands for its exact binary value, and a point of the simplex is divided by its sum.
case = {
    'losses': [[1.0, 0.0], [1.0, 0.0], [1.0, 0.0]],
    'coins': [0.0, 0.0, 0.0],
    'eta': 1,
}
print(prove_false('claims.py:exp3_has_little_regret', case))
