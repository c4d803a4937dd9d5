"""Open-loop load on a policy service, judged by the referee of a race."""
