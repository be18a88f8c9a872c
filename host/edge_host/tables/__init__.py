"""The papers' methods on whole tables."""
