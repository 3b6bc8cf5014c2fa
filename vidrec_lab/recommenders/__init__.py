"""Named methods, composed of the layers below."""
