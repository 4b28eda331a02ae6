"""The release gate, and its checks of the built package."""
