"""Views of matrices and decisions. Nothing here judges."""
