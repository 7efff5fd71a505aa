"""Confirms in ball arithmetic that the claim is false. Run it in the folder where the check ran."""

from omdcheck.verify import prove_false

# Each float stands for its exact binary value, and a point of the simplex is divided by its sum.
case = {
    'u': [0.0, 1.0],
    'losses': [[0.25, 0.0]],
    'eta': 20.0,
}
print(prove_false('omdcheck.claims.errata:printed_exp3_expectation', case))
