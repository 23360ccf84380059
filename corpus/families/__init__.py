"""One module for each family of rules, and one for what real tools write."""
