"""Helper attributes, dispatch and storage slots."""
