"""From a collection to Wu et al.'s contextual network, and the methods that read it."""
