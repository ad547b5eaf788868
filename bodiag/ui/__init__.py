"""The dashboard's navigation, shared widgets and request guard."""
