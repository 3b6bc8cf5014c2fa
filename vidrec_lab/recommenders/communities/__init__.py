"""Ways to divide a collection's users into sub-communities, beside the paper's own."""
