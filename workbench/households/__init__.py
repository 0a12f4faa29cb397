"""Households: groups of clusters that live at one address."""
