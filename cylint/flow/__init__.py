"""Ownership and initialisation facts, and the summaries behind them."""
