"""The numbers of `algorithms`, found quickly: kernels, bounds and indexes."""
