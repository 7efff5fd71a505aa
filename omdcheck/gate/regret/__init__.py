"""The gate's checks of regret: against an oracle's, and against a bound."""
