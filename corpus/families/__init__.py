"""One module for each family of rules, and others for what real tools write."""
