"""The record table: standardised, dictionary-encoded comparison fields."""
