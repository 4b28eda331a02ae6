from tests.conformance.conftest import corpus, pristine_corpus

__all__ = ["corpus", "pristine_corpus"]
