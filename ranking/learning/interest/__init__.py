"""Which pictures a publisher's readers open, after Ciobanu, Lommatzsch and Kille (MediaEval 2018)."""
