"""Programs that run among conda's libraries. Each takes a line, and fills the current folder."""
