"""The named families, one per module. `registry.load_factories` discovers them."""
