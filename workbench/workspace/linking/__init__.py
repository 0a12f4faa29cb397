"""Plans, results and stored choices of the Link step."""
