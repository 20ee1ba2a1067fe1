"""From moments to terms, errors and verdicts."""
