"""From cells of text to the tables of a collection: the checks that all ways in share."""
