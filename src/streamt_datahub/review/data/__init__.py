"""Classified data in a review: where it is, where it newly goes, and which classes are lost."""
