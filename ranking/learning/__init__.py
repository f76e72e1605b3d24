"""Numbers to judgements."""
