"""The rules that a gene may have: catalogues, trees and filters."""
