"""Data quality alerts, with the rules that detect them and the fixes that repair them."""
