"""What viewers are sent, of live races and of replays."""
