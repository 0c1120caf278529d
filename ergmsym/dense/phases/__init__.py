"""The dense model as a problem for the tracer."""
