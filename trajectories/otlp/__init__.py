"""Live traces over OTLP/HTTP."""
