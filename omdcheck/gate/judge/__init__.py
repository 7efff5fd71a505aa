"""The judge: holds a trace against the law and the guarantees of a learner.

docs/contributing/judge.md gives the method. The judge knows nothing of workers, files or the names of kinds.
Read it in this order, starting in `catalog.laws`:

- `trace`: the record of a run, and `evidence`: the same as intervals.
- `law`: where each distribution must lie. Its parts are a `geometry`, one of the `rates` and one of the `estimators`.
- `arrivals`: which estimates are added between one row and the next, when losses come late.
- `allowances`: how much rounding and solver error a right learner may show.
- `guarantees`: the regret inequalities.
- `judge`: finds the first row that breaks any of these, and gives an `outcome` for each.

`functions` has the laws of a divergence and two projections, and `sampling` tests draws against probabilities. The
`oracle` modules hold a trace or a result against other code, in place of a law.
"""
