"""The biggest night: a large home, the real site, and people using it over HTTP."""
