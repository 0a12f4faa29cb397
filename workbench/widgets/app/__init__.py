"""The guided workflow that combines the step widgets."""
