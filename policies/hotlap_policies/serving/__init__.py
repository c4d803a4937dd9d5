"""A driver as a policy service, and the check of anyone's service."""
