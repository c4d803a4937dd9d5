"""The policy protocol: its messages, its asking side and its answering side."""
