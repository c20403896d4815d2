"""A local stand-in for Slack's incoming webhooks. It uses the standard library alone."""
