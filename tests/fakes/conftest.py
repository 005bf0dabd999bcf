from capdrill.testing import fake_providers, scripted_model

__all__ = ["fake_providers", "scripted_model"]
