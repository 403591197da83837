"""Cases, their claims, and claim checking."""
