"""The energy landscape with every state listed, and fates solved exactly."""
