"""What every page is made of: a store, cards and a link."""
