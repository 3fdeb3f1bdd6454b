"""Generates queries, and compares their answers on foreign tables with those on local copies."""
