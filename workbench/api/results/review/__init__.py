"""Review sessions on clusters and on links."""
