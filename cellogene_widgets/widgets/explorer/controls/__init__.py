"""Parts that change the settings."""
